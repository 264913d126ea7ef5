// Draws a camera's picture, with its zones and its people.

import { eventName } from "./dom.js";

const styles = getComputedStyle(document.documentElement);
const [IDLE, ACTIVE, WARN, INK] = ["--idle", "--active", "--warn", "--back"].map((name) =>
  styles.getPropertyValue(name),
);
const MIN_WIDTH = 640; // a small picture is enlarged, so that its labels stay sharp

export const decode = (jpeg) => createImageBitmap(new Blob([jpeg], { type: "image/jpeg" }));

// `doing(track)` gives a person's current event, if any.
export function drawPicture(canvas, header, bitmap, { mirrored, doing, small = false }) {
  const width = small ? bitmap.width : Math.max(bitmap.width, MIN_WIDTH);
  const height = Math.round((bitmap.height * width) / bitmap.width);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d", { alpha: false });
  pen.setTransform(mirrored ? -1 : 1, 0, 0, 1, mirrored ? width : 0, 0);
  pen.drawImage(bitmap, 0, 0, width, height);
  pen.resetTransform();
  bitmap.close();

  // Labels keep a readable size on a phone, where the canvas is shown shrunk.
  const shown = Math.min(canvas.clientWidth / width, canvas.clientHeight / height) || 1;
  const unit = Math.max(1 / shown, 0.8);
  const place = ([x, y]) => [(mirrored ? 1 - x : x) * width, y * height];
  const trace = (polygons) => {
    pen.beginPath();
    for (const polygon of polygons) {
      polygon.forEach((point, index) => pen[index ? "lineTo" : "moveTo"](...place(point)));
      pen.closePath();
    }
  };
  pen.lineJoin = "round";

  for (const polygon of header.ignore) {
    trace([polygon]);
    paint(pen, INK, { fill: 0.6 });
  }
  for (const [name, polygon] of small ? [] : Object.entries(header.zones)) {
    trace([polygon]);
    paint(pen, WARN, { fill: 0.08, line: unit });
    const [x, y] = polygon.map(place).reduce((a, b) => (a[0] + a[1] <= b[0] + b[1] ? a : b));
    tag(pen, name, x, y, WARN, unit * 0.75);
  }
  for (const person of header.people) {
    const event = doing(person.track);
    const colour = event ? ACTIVE : IDLE;
    trace(person.contours);
    paint(pen, colour, { fill: 0.1, line: (small ? 1 : 2) * unit });
    if (small) continue;
    const [x, y, boxWidth, boxHeight] = person.box;
    const [left, top] = place([mirrored ? x + boxWidth : x, y]);
    const margin = 6 * unit;
    pen.beginPath();
    pen.roundRect(left - margin, top - margin, boxWidth * width + 2 * margin, boxHeight * height + 2 * margin, margin);
    paint(pen, colour, { line: unit });
    const idle = person.overlapped ? "People overlap" : `Person ${person.track}`;
    tag(pen, event ? eventName(event) : idle, left - margin, top - 1.5 * margin, colour, unit);
  }
}

function paint(pen, colour, { fill = 0, line = 0 }) {
  pen.fillStyle = colour;
  pen.globalAlpha = fill;
  if (fill) pen.fill();
  if (line) {
    // A dark edge keeps a light line visible against a light wall.
    Object.assign(pen, { strokeStyle: INK, globalAlpha: 0.35, lineWidth: line + 2 }).stroke();
    Object.assign(pen, { strokeStyle: colour, globalAlpha: 1, lineWidth: line }).stroke();
  }
  pen.globalAlpha = 1;
}

function tag(pen, text, left, bottom, colour, unit) {
  pen.font = `600 ${16 * unit}px system-ui, sans-serif`;
  pen.textBaseline = "middle";
  const [width, height] = [pen.measureText(text).width + 18 * unit, 28 * unit];
  const x = Math.max(0, Math.min(left, pen.canvas.width - width));
  const y = Math.max(0, bottom - height);
  pen.beginPath();
  pen.roundRect(x, y, width, height, 6 * unit);
  paint(pen, colour, { fill: 1 });
  pen.fillStyle = INK;
  pen.fillText(text, x + 9 * unit, y + height / 2 + unit);
}
