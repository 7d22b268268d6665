// Records a canvas with the loudspeakers' sound, and hands the film over as a download.

import { element } from "./dom.js";

const MAX_MS = 30 * 60000;

export function recordOn(button, canvas, speakersOf) {
  let recorder, limit;
  button.addEventListener("click", () => {
    if (recorder?.state === "recording") return recorder.stop();
    const { context, output } = speakersOf();
    const sound = context.createMediaStreamDestination();
    const silence = new ConstantSourceNode(context, { offset: 0 }); // a track without samples would stall the film
    [output, silence].forEach((node) => node.connect(sound));
    silence.start();
    recorder = new MediaRecorder(new MediaStream([...canvas.captureStream().getTracks(), ...sound.stream.getTracks()]));
    recorder.ondataavailable = ({ data }) => {
      const href = URL.createObjectURL(data);
      element("a", { href, download: `arena.${data.type.includes("mp4") ? "mp4" : "webm"}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    };
    recorder.onstop = () => {
      clearTimeout(limit);
      silence.stop();
      output.disconnect(sound);
      button.setAttribute("aria-pressed", false);
    };
    recorder.start();
    limit = setTimeout(() => recorder.stop(), MAX_MS);
    button.setAttribute("aria-pressed", true);
  });
}
