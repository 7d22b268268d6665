// A perspective view on a 2D canvas, painted from far to near. Metres: x is east, y north, z up.
// A thing is {x, y, parts}; a part is a face {points, colour}, a ball {at, radius, colour} or a sign {at, text}.

const NEAR = 0.15;
const SUN = [-0.55, 0.6, 0.58];
export const radians = (degrees) => (degrees * Math.PI) / 180;

export function shade(colour, light) {
  const channel = (at) => Math.min(255, Math.round(parseInt(colour.slice(at, at + 2), 16) * light));
  return `rgb(${channel(1)} ${channel(3)} ${channel(5)})`;
}

/** Corners go anticlockwise, seen from the side that shows. */
export function face(points, colour) {
  const [a, b, c] = points;
  const u = b.map((value, i) => value - a[i]);
  const v = c.map((value, i) => value - a[i]);
  const normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
  const lit = normal.reduce((sum, value, i) => sum + value * SUN[i], 0) / Math.hypot(...normal);
  return { points, normal, colour: shade(colour, 0.85 + 0.2 * lit) };
}

export function ring(x, y, radius, corners = 24, start = 0) {
  const angle = (i) => start + (2 * Math.PI * i) / corners;
  return Array.from({ length: corners }, (_, i) => [x + radius * Math.cos(angle(i)), y + radius * Math.sin(angle(i))]);
}

export const rectangle = (x, y, width, depth) =>
  [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([i, j]) => [x + (i * width) / 2, y + (j * depth) / 2]);

export const flat = (outline, colour, z = 0) => ({ points: outline.map((point) => [...point, z]), colour });

/** The top is `taper` times the size of the outline, so 0 makes a roof or a cone. */
export function prism(outline, bottom, top, colour, taper = 1) {
  const middle = [0, 1].map((axis) => outline.reduce((sum, point) => sum + point[axis], 0) / outline.length);
  const upper = outline.map((point) => [...point.map((value, i) => middle[i] + (value - middle[i]) * taper), top]);
  const sides = outline.map((point, i) => {
    const next = (i + 1) % outline.length;
    return face([[...point, bottom], [...outline[next], bottom], upper[next], upper[i]], colour);
  });
  return taper ? [...sides, face(upper, colour)] : sides;
}

export class View {
  constructor(canvas, fieldOfView) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.fieldOfView = fieldOfView;
  }

  /** Matches the canvas's pixels to its size on the page. */
  fit() {
    const scale = Math.min(devicePixelRatio, 2);
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight].map((size) => Math.round(size * scale));
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.scale = scale;
  }

  draw(camera, { sky, ground, floor, things }) {
    const { pen } = this;
    const { width, height } = this.canvas;
    this.camera = camera;
    [this.sin, this.cos] = [Math.sin(radians(camera.heading)), Math.cos(radians(camera.heading))];
    this.focus = Math.max(width, height) / 2 / Math.tan(radians(this.fieldOfView / 2));
    this.horizon = height / 2 + this.focus * Math.tan(radians(camera.pitch ?? 0));

    const above = pen.createLinearGradient(0, this.horizon - this.focus / 2, 0, this.horizon);
    sky.forEach((colour, i) => above.addColorStop(i / (sky.length - 1), colour));
    pen.fillStyle = above;
    pen.fillRect(0, 0, width, height);
    pen.fillStyle = ground;
    pen.fillRect(0, this.horizon, width, Math.max(0, height - this.horizon));
    floor.forEach((part) => this.paint(part));
    const distance = (thing) => Math.hypot(thing.x - camera.x, thing.y - camera.y);
    for (const thing of [...things].sort((a, b) => distance(b) - distance(a))) {
      thing.parts.forEach((part) => this.paint(part));
    }
  }

  /** Right, up and ahead of the eye. */
  relative([x, y, z]) {
    const [east, north] = [x - this.camera.x, y - this.camera.y];
    return [east * this.cos - north * this.sin, z - this.camera.z, east * this.sin + north * this.cos];
  }

  onScreen([right, up, ahead]) {
    return [this.canvas.width / 2 + (right * this.focus) / ahead, this.horizon - (up * this.focus) / ahead];
  }

  paint(part) {
    const { pen, camera } = this;
    pen.fillStyle = pen.strokeStyle = part.colour;
    pen.beginPath();
    if (part.points) {
      const eye = [camera.x, camera.y, camera.z];
      if (part.normal?.reduce((sum, value, i) => sum + value * (eye[i] - part.points[0][i]), 0) <= 0) return;
      for (const point of clipped(part.points.map((each) => this.relative(each)))) pen.lineTo(...this.onScreen(point));
      pen.fill();
      pen.lineWidth = 0.7; // hides the seams between faces
      if (part.normal) pen.stroke();
      return;
    }
    const at = this.relative(part.at);
    if (at[2] < 3 * NEAR) return;
    const [left, top] = this.onScreen(at);
    if (part.text) return this.sign(part, left, top, at[2]);
    pen.arc(left, top, (part.radius * this.focus) / at[2], 0, 2 * Math.PI);
    pen.fill();
  }

  sign({ text, colour, ink = "#fff" }, left, top, distance) {
    const { pen } = this;
    const size = Math.max(11, Math.min(17, 20 - distance * 0.6)) * (this.scale ?? 1);
    pen.font = `600 ${size}px system-ui, sans-serif`;
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    const width = pen.measureText(text).width + 1.3 * size;
    pen.roundRect(left - width / 2, top - 1.8 * size, width, 1.8 * size, size);
    pen.fillStyle = colour;
    pen.fill();
    pen.fillStyle = ink;
    pen.fillText(text, left, top - 0.86 * size);
  }
}

/** The part of a polygon that is in front of the eye. */
function clipped(points) {
  return points.flatMap((point, i) => {
    const next = points[(i + 1) % points.length];
    const kept = point[2] >= NEAR ? [point] : [];
    if (point[2] >= NEAR === next[2] >= NEAR) return kept;
    const share = (NEAR - point[2]) / (next[2] - point[2]);
    return [...kept, point.map((value, axis) => value + (next[axis] - value) * share)];
  });
}
