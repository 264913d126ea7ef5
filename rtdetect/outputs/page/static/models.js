// One person's silhouette and templates, and each model's score for them.

import { activityName, byId, element, percent } from "./dom.js";

const HIGH_SCORE = 0.5;
// Each template's colours, from its faintest value to its strongest.
const PALETTES = {
  silhouette: palette([232, 238, 245], [232, 238, 245]),
  mhi: palette([30, 60, 150], [60, 200, 235], [214, 250, 110]),
  mei: palette([110, 214, 255], [110, 214, 255]),
};

function palette(...stops) {
  const bytes = new Uint8ClampedArray(256 * 4);
  for (let value = 1; value < 256; value++) {
    const position = (value / 256) * (stops.length - 1);
    const [from, to] = stops.slice(Math.floor(position));
    bytes.set([...from.map((level, index) => level + (to[index] - level) * (position % 1)), 255], value * 4);
  }
  return new Uint32Array(bytes.buffer);
}

export class ModelView {
  constructor(models) {
    this.chosen = null;
    this.listed = null;
    const rows = new Map();
    this.meters = models.map(({ activity, side }) => {
      if (!rows.has(activity)) {
        rows.set(activity, element("div", { className: "score" }, element("span", {}, activityName(activity))));
      }
      const meter = element("div", { className: "meter" }, element("i"));
      meter.dataset.side = side ?? "both";
      meter.setAttribute("role", "meter");
      meter.setAttribute("aria-label", `${activityName(activity)} ${side ?? ""}`.trim());
      rows.get(activity).append(meter);
      return meter;
    });
    this.rows = [...rows.values()];
    byId("scores").replaceChildren(...this.rows);
    this.clear();
  }

  async show({ tracks }, compressed) {
    if (!tracks.length) return this.clear();
    const index = Math.max(0, tracks.findIndex(({ track }) => track === this.chosen));
    const { track, side_px: side, scores } = tracks[index];
    const stream = new Response(compressed).body.pipeThrough(new DecompressionStream("deflate"));
    const values = new Uint8Array(await new Response(stream).arrayBuffer());
    Object.entries(PALETTES).forEach(([id, colours], which) => {
      const start = (index * 3 + which) * side * side;
      const image = new ImageData(side, side);
      const pixels = new Uint32Array(image.data.buffer);
      for (let pixel = 0; pixel < pixels.length; pixel++) pixels[pixel] = colours[values[start + pixel]];
      const canvas = byId(id);
      if (canvas.width !== side) canvas.width = canvas.height = side;
      canvas.getContext("2d").putImageData(image, 0, 0);
    });
    this.showScores(scores);
    this.listTracks(tracks.map((each) => each.track), track);
  }

  clear() {
    for (const canvas of Object.keys(PALETTES).map(byId)) {
      canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    }
    this.showScores(this.meters.map(() => 0));
    this.listTracks([], null);
  }

  showScores(scores) {
    this.meters.forEach((meter, index) => {
      const now = String(Math.round(scores[index] * 100));
      if (meter.getAttribute("aria-valuenow") === now) return;
      meter.setAttribute("aria-valuenow", now);
      meter.title = percent(scores[index]);
      meter.firstChild.style.scale = `${scores[index]} 1`;
      meter.classList.toggle("high", scores[index] >= HIGH_SCORE);
    });
    for (const row of this.rows) row.classList.toggle("high", row.querySelector(".high") !== null);
  }

  listTracks(tracks, shown) {
    const choices = tracks.length > 1 ? tracks : [];
    if (this.listed !== choices.join()) {
      this.listed = choices.join();
      const button = (track) =>
        element("button", { ariaLabel: `Person ${track}`, onclick: () => (this.chosen = track) }, String(track));
      byId("tracks").replaceChildren(...choices.map(button));
    }
    choices.forEach((track, index) => (byId("tracks").children[index].ariaPressed = track === shown));
  }
}
