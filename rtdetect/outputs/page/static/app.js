// Holds the page's state, and passes each message to the part that draws it.

import { advice } from "./advice.js";
import { BrowserCamera } from "./camera.js";
import { byId, element, percent, setText } from "./dom.js";
import { Link } from "./link.js";
import { ModelView } from "./models.js";
import { decode, drawPicture } from "./picture.js";
import { Timeline } from "./timeline.js";

const RENDER_MS = 125;
const SLIDER_HOLD_MS = 1500; // statuses already under way must not pull the slider back

const [slider, mirror] = [byId("sensitivity"), byId("mirror")];
const browserCamera = new BrowserCamera();
let timeline = new Timeline();
let modelView = null;
let setup = { cameras: [], remote: [], in_turn: false, browser: null };
let statuses = new Map();
let thumbnails = new Map();
let connected = false;
let current = null;
let pictureTime = null;
let tunedAt = -Infinity;

const link = new Link({
  hello(hello) {
    [setup, connected] = [hello, true];
    statuses = new Map(hello.statuses.map((status) => [status.source, status]));
    timeline = new Timeline(); // the history is sent again
    modelView = new ModelView(hello.models);
    listCameras();
    const playing = hello.in_turn ? hello.statuses.at(-1)?.source : null;
    choose(playing ?? (hello.cameras.includes(current) ? current : hello.cameras[0]));
    browserCamera.want(hello.browser !== null);
  },
  closed() {
    connected = false;
    browserCamera.want(false);
  },
  status({ status }) {
    statuses.set(status.source, status);
    if (setup.in_turn && status.source !== current && status.state !== "ended") choose(status.source);
  },
  events: ({ events }) => events.forEach((event) => timeline.add(event)),
  async picture(header, jpeg) {
    const bitmap = await decode(jpeg); // first, since another camera may be chosen meanwhile
    if (header.source !== current) return bitmap.close();
    pictureTime = header.time;
    drawPicture(byId("picture"), header, bitmap, viewOf(header));
  },
  async thumbnail(header, jpeg) {
    const canvas = thumbnails.get(header.source)?.querySelector("canvas");
    if (canvas) drawPicture(canvas, header, await decode(jpeg), { ...viewOf(header), small: true });
  },
  templates: (header, images) => header.source === current && modelView.show(header, images),
});

function viewOf({ source, time }) {
  return { mirrored: mirror.checked, doing: (track) => timeline.doing(source, track, time) };
}

function listCameras() {
  const button = (name) =>
    element(
      "button",
      { onclick: () => choose(name) },
      element("canvas"),
      element("span", { className: "pill" }, element("span", {}, name)),
    );
  const names = setup.cameras.length > 1 ? setup.cameras : [];
  thumbnails = new Map(names.map((name) => [name, button(name)]));
  byId("cameras").replaceChildren(...thumbnails.values());
  byId("cameras").hidden = !names.length;
}

function choose(source) {
  const canvas = byId("picture");
  if (source !== current) canvas.getContext("2d", { alpha: false }).clearRect(0, 0, canvas.width, canvas.height);
  [current, pictureTime] = [source, null];
  timeline.filter((name) => setup.in_turn || name === source);
  modelView.clear();
  watch();
  render();
}

// Pictures are encoded only for tabs that ask for them.
function watch() {
  const small = [...thumbnails.keys()].map((name) => ["thumbnail", name]);
  const feeds = [["picture", current], ["templates", current], ...small];
  link.send({ type: "watch", feeds: document.hidden ? [] : feeds });
}

function render() {
  const status = statuses.get(current);
  const state = connected || status?.state === "ended" ? (status?.state ?? "starting") : "disconnected";
  byId("state").dataset.state = state;
  setText("source", current ?? "");
  setText("state-name", state);
  for (const [name, button] of thumbnails) {
    button.dataset.state = statuses.get(name)?.state ?? "starting";
    button.ariaPressed = name === current;
    button.ariaLabel = `${name}, ${button.dataset.state}`;
  }

  const cameraTrouble = current === setup.browser ? browserCamera.trouble : null;
  const told = advice({ connected, status, cameraTrouble, remote: setup.remote.includes(current) });
  byId("advice").hidden = !told;
  setText("advice-title", told?.title ?? "");
  setText("advice-text", told?.text ?? "");
  document.body.classList.toggle("stale", Boolean(told?.stale));
  if (told?.stale) modelView?.clear();

  const running = status && !told?.stale;
  setText("fps", running ? `${status.fps.toFixed(0)} fps` : "–");
  setText("delay", running ? `${status.delay_ms.toFixed(1)} ms` : "–");
  setText("dropped", status ? String(status.dropped) : "–");
  slider.disabled = !connected;
  if (status && performance.now() - tunedAt > SLIDER_HOLD_MS) slider.value = status.sensitivity;
  setText("sensitivity-value", percent(slider.value));
  timeline.render(current, Math.max(pictureTime ?? 0, status?.time ?? 0));
}

slider.oninput = () => {
  tunedAt = performance.now();
  link.send({ type: "tune", source: setup.in_turn ? null : current, sensitivity: Number(slider.value) });
};

mirror.checked = localStorage.getItem("mirror") === "true";
mirror.onchange = () => {
  document.body.classList.toggle("mirrored", mirror.checked);
  localStorage.setItem("mirror", mirror.checked);
};
mirror.onchange();

document.addEventListener("visibilitychange", watch);
setInterval(() => document.hidden || render(), RENDER_MS);
