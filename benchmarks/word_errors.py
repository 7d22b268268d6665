"""Word errors through the whole listening path: resampler, detector, gain control, Whisper and turn-taking.

It runs on a virtual clock, so the result does not depend on the machine.
"""

import jiwer

from benchmarks.report import arguments, progress, publish, require_recordings
from tests.support.data import folded, manifest, recording
from tests.support.probe import Probe
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.audio import peak
from voice_npc.transports.rp1.avatar import Avatar

# The peak that clips are scaled to, and the transport's fixed gain.
CONDITIONS = {"as_recorded": (None, 1.0), "peak_0.05": (0.05, 1.0), "peak_0.05_in_world": (0.05, Avatar.input_gain)}


async def error_rate(stt, scaled_peak, input_gain):
    items, transcripts, probe = manifest("speech"), [], Probe()
    probe.input_gain = input_gain
    async with SmartNPC("shopkeeper_ada", stt=stt, llm=ScriptedModel(), tts=ToneSpeaker(), memory=False) as npc:
        await npc.join(probe)
        for item in items:
            clip = recording("speech", item)
            probe.events.clear()
            await probe.say(clip * (scaled_peak / peak(clip)) if scaled_peak else clip)
            await probe.settle()
            transcripts.append(folded(" ".join(probe.texts("heard"))))
            if transcripts[-1] != folded(item["transcript"]):
                progress(f"{folded(item['transcript'])} -> {probe.texts('heard')}")
    return round(100 * jiwer.wer([folded(item["transcript"]) for item in items], transcripts), 1)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--stt", default="local")
    options = parser.parse_args()
    require_recordings()
    rates = {f"{name}_percent": run_virtual(error_rate(options.stt, *how)) for name, how in CONDITIONS.items()}
    publish(rates, options.json)
