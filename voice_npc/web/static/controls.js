// Keys, dragging and the on-screen pad, as one set of held controls.

import { radians } from "./renderer.js";

const KEYS = {
  KeyW: "ahead", ArrowUp: "ahead", KeyS: "back", ArrowDown: "back", KeyA: "left", KeyD: "right",
  ArrowLeft: "turnLeft", ArrowRight: "turnRight", PageUp: "lookUp", PageDown: "lookDown",
  ShiftLeft: "sprint", ShiftRight: "sprint", Space: "jump", KeyE: "use",
};
const TURN_DEGREES_PER_S = 110;

export class Controls {
  held = new Set();
  tapped = new Set(); // until whoever acts on a tap deletes it

  constructor(canvas, camera) {
    this.camera = camera;
    canvas.addEventListener("keydown", (event) => {
      if (!KEYS[event.code] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.press(KEYS[event.code]);
    });
    addEventListener("keyup", (event) => this.held.delete(KEYS[event.code]));
    canvas.addEventListener("blur", () => this.held.clear());

    let last;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      last = event;
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      this.look((event.clientX - last.clientX) / 4, (last.clientY - event.clientY) / 6);
      last = event;
    });
    for (const button of document.querySelectorAll("[data-hold]")) {
      button.addEventListener("pointerdown", () => this.press(button.dataset.hold));
      button.addEventListener("contextmenu", (event) => event.preventDefault());
      for (const end of ["pointerup", "pointerleave", "pointercancel"]) {
        button.addEventListener(end, () => this.held.delete(button.dataset.hold));
      }
    }
  }

  press(control) {
    this.held.add(control);
    this.tapped.add(control);
  }

  look(right, up) {
    this.camera.heading = (this.camera.heading + right + 360) % 360;
    this.camera.pitch = Math.max(-30, Math.min(30, this.camera.pitch + up));
  }

  /** Turns the camera, and returns the direction to walk in, as east and north. */
  steer(seconds) {
    const axis = (plus, minus) => this.held.has(plus) - this.held.has(minus);
    const turn = TURN_DEGREES_PER_S * seconds;
    this.look(axis("turnRight", "turnLeft") * turn, (axis("lookUp", "lookDown") * turn) / 2);
    const [ahead, right] = [axis("ahead", "back"), axis("right", "left")];
    const [sin, cos] = [Math.sin(radians(this.camera.heading)), Math.cos(radians(this.camera.heading))];
    const length = Math.hypot(ahead, right) || 1;
    return [(ahead * sin + right * cos) / length, (ahead * cos - right * sin) / length];
  }
}
