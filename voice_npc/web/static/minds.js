// The arena's side panel: scores, what each NPC sees and is told, and how long its frames take.

import { $, element, fill, setText } from "./dom.js";

const KEPT_CALLS = 48;
const BY = { model: "the model's choice", repeat: "repeated, as the view is much the same", rule: "by rule", command: "as you said" };

export class Minds {
  cards = {};
  latencies = [];

  card(name) {
    if (!this.cards[name]) {
      const parts = { eye: element("canvas", { ariaLabel: `What ${name} sees` }), title: element("b", {}, name), state: element("i") };
      for (const part of ["order", "scene", "move"]) parts[part] = element("p", { className: part });
      const words = element("div", {}, element("p", {}, parts.title, " ", parts.state), parts.order, parts.scene, parts.move);
      $("minds").append(element("li", { id: name }, parts.eye, words));
      this.cards[name] = parts;
    }
    return this.cards[name];
  }

  eyeOf(name, side) {
    return Object.assign(this.card(name).eye, { width: side, height: side });
  }

  showState({ scores, orders }, colours) {
    fill($("scores"), Object.entries(scores), ([name, score]) =>
      element("div", {}, element("dt", {}, name === "player" ? "you" : name), element("dd", {}, String(score))));
    for (const [name, { state, sentence, priority }] of Object.entries(orders)) {
      const card = this.card(name);
      card.eye.style.borderColor = colours[name];
      setText(card.state, priority ? `${state} · priority ${priority}` : state);
      setText(card.order, sentence);
    }
  }

  showScene(name, text) {
    setText(this.card(name).scene, text);
  }

  showStep({ npc, move, by, latency }) {
    setText(this.card(npc).move, `${move.replace("_", " ")}: ${BY[by]}`);
    if (latency === null) return;
    this.latencies = [...this.latencies, latency].slice(-KEPT_CALLS);
    const longest = Math.max(...this.latencies);
    setText($("latency"), `Time for a frame: last ${latency.toFixed(1)} s, longest ${longest.toFixed(1)} s`);
    const { width, height } = $("chart");
    const pen = $("chart").getContext("2d");
    pen.clearRect(0, 0, width, height);
    pen.fillStyle = getComputedStyle($("chart")).color;
    this.latencies.forEach((each, i) => pen.fillRect((i * width) / KEPT_CALLS, height, width / KEPT_CALLS - 2, (-height * each) / longest));
  }
}
