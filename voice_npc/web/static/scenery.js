// The plaza, around the landmarks that world/services.py lists, and the open field that stands in for anywhere else.

import { face, flat, prism, rectangle, ring } from "./renderer.js";

const SKY = ["#4f8fd6", "#9cc7ec", "#fbe6c8"];

function house(x, y, width, depth, height, colour, name) {
  const outline = rectangle(x, y, width, depth);
  const parts = prism(outline, 0, height, colour);
  outline.forEach((from, side) => {
    const to = outline[(side + 1) % 4];
    const bays = Math.floor(Math.hypot(to[0] - from[0], to[1] - from[1]) / 2.2);
    const at = (bay, z) => [...from.map((value, axis) => value + ((to[axis] - value) * bay) / bays), z];
    const opening = (bay, low, high, paint) =>
      parts.push(face([at(bay + 0.28, low), at(bay + 0.72, low), at(bay + 0.72, high), at(bay + 0.28, high)], paint));
    for (let bay = 0; bay < bays; bay++) {
      if (bay === bays >> 1) opening(bay, 0, 2.3, "#5a3a2a");
      else opening(bay, 1, 2.2, "#ffe2a0");
      if (height > 5) opening(bay, 3.4, 4.6, "#46607f");
    }
  });
  parts.push(...prism(rectangle(x, y, width + 0.8, depth + 0.8), height, height + 2.2, "#a8513c", 0.25));
  if (name) parts.push({ at: [x, y, height + 2.4], text: name, colour: "#3a2a20cc" });
  return { x, y, parts, solid: [width / 2, depth / 2] };
}

function tree(x, y) {
  const crown = [[-0.7, 3, 1.15, "#3f7d4e"], [0.7, 3.1, 1.1, "#468a55"], [0, 3.9, 1.25, "#58a062"]];
  const leaves = crown.map(([aside, z, radius, colour]) => ({ at: [x + aside, y + aside / 2, z], radius, colour }));
  const parts = [flat(ring(x, y, 1.5), "#00000022"), ...prism(ring(x, y, 0.2, 6), 0, 2.6, "#6b4a33"), ...leaves];
  return { x, y, parts, solid: [0.2, 0.2] };
}

function tower(x, y, radius, height, roof, name) {
  const parts = [...prism(ring(x, y, radius, 12), 0, height, "#cfc6b8"), ...prism(ring(x, y, radius + 0.3, 12), height, height + 2, roof, 0)];
  if (name) parts.push({ at: [x, y, height + 2.2], text: name, colour: "#3a2a20cc" });
  return { x, y, parts, solid: [radius * 0.8, radius * 0.8] };
}

const fountain = {
  x: 0,
  y: 0,
  solid: [1.5, 1.5],
  parts: [
    ...prism(ring(0, 0, 1.8, 16), 0, 0.5, "#d8d2c6"),
    flat(ring(0, 0, 1.55, 16), "#62b4dc", 0.5),
    ...prism(ring(0, 0, 0.3, 8), 0.5, 1.5, "#d8d2c6", 0.6),
    ...prism(ring(0, 0, 0.2, 12), 1.5, 1.8, "#d8d2c6", 4),
    ...prism(ring(0, 0, 0.12, 8), 1.8, 2.7, "#bfe6fa", 0.2),
  ],
};

const gate = {
  x: 3.5,
  y: -17,
  parts: [
    ...prism(rectangle(3.5, -17, 5, 1.2), 3.8, 5, "#c4bbad"),
    { at: [3.5, -17, 5.3], text: "South Gate", colour: "#3a2a20cc" },
  ],
};

const paving = Array.from({ length: 8 }, (_, i) => flat(ring(0, 0, 17 - 2 * i, 40), i % 2 ? "#d5c6ad" : "#cbbba1"));
const hills = ring(0, 0, 160, 14).map(([x, y], i) => ({ x, y, parts: prism(ring(x, y, 55, 7, i), 0, 12 + ((i * 7) % 11), "#8fb3a8", 0.15) }));

export const PLAZA = {
  sky: SKY,
  ground: "#86ab6c",
  floor: [flat(rectangle(3.5, -40, 4, 60), "#cbbba1"), ...paving],
  things: [
    ...hills,
    fountain,
    gate,
    tower(0, -17, 1.3, 5.6, "#4d6484"),
    tower(7, -17, 1.3, 5.6, "#4d6484"),
    tower(0, 19.5, 3, 8, "#3f8f86", "Observatory"),
    house(17, 0, 6, 9, 5.4, "#e8b87a", "Brass Lantern"),
    house(-17, 0, 6, 11, 5.8, "#e9e0cf", "Heron Inn"),
    house(-9, -17, 9, 6, 5.2, "#d99a84"),
    house(14.5, -13, 7, 7, 4, "#a9c0cf"),
    house(-13, 15, 7, 6, 4, "#c9cf9e"),
    house(13, 15, 7, 6, 5.2, "#d9b3c0"),
    ...[[-10, -8], [10, -6], [-10, 8], [10, 8], [-16, -11], [-4, -25], [11, -24]].map(([x, y]) => tree(x, y)),
  ],
};

export const FIELD = {
  sky: SKY,
  ground: "#86ab6c",
  floor: paving.slice(4),
  things: [...hills, ...ring(0, 0, 18, 9).map(([x, y]) => tree(x, y))],
};

export const isBlocked = (scenery, x, y) =>
  scenery.things.some(({ solid, ...at }) => solid && Math.abs(x - at.x) < solid[0] + 0.4 && Math.abs(y - at.y) < solid[1] + 0.4);
