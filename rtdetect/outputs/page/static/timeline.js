// The events so far: a strip of the last seconds, a list, and the counters.

import { activityName, byId, element, eventName, percent, setText } from "./dom.js";

const STRIP_S = 30;
const LINGER_S = 1.2; // a person keeps their label this long after the event has ended
const LISTED = 50;
const KEPT = 2000;

export class Timeline {
  constructor() {
    this.events = new Map(); // the latest message of each, oldest event first
    this.latest = new Map(); // by source and track
    this.counts = new Map(); // by source, then activity
    this.shows = () => false;
    this.changed = true;
    byId("reset").onclick = () => {
      for (const source of [...this.counts.keys()].filter(this.shows)) this.counts.delete(source);
      this.changed = true;
    };
  }

  add(event) {
    const before = this.events.get(event.id);
    this.events.set(event.id, event);
    if (this.events.size > KEPT) this.forget(this.events.values().next().value);
    this.latest.set(`${event.track} ${event.source}`, event);
    if (!this.counts.has(event.source)) this.counts.set(event.source, new Map());
    const counts = this.counts.get(event.source);
    const more = event.repetitions - (before?.repetitions ?? 0);
    if (more) counts.set(event.activity, (counts.get(event.activity) ?? 0) + more);
    this.changed = true;
  }

  forget(event) {
    this.events.delete(event.id);
    const key = `${event.track} ${event.source}`;
    if (this.latest.get(key) === event) this.latest.delete(key);
  }

  // `shows(source)` says whose events are listed and counted.
  filter(shows) {
    this.shows = shows;
    this.changed = true;
  }

  doing(source, track, time) {
    const event = this.latest.get(`${track} ${source}`);
    if (!event || event.start > time) return null;
    return event.phase !== "end" || time - event.time < LINGER_S ? event : null;
  }

  render(source, time) {
    const events = [...this.events.values()].filter((event) => this.shows(event.source));
    this.renderStrip(events.filter((event) => event.source === source), time);
    if (!this.changed) return;
    this.changed = false;
    const several = events.some((event) => event.source !== source);
    byId("events").replaceChildren(...events.slice(-LISTED).reverse().map((event) => row(event, several)));
    setText("spoken", events.length ? eventName(events.at(-1)) : "");
    this.renderCounters(events.at(-1)?.activity);
  }

  renderStrip(events, time) {
    // The journal can hold earlier runs, whose clocks also began at 0. An id's prefix names its run.
    const run = events.at(-1)?.id.split("-")[0];
    const isRecent = ({ id, end, wall_time: wall }) =>
      id.startsWith(run) && end > time - STRIP_S && end < time + 2 && Date.now() - Date.parse(wall) < 2000 * STRIP_S;
    const recent = events.filter(isRecent);
    const lanes = [...new Set(recent.map((event) => event.track))];
    const blocks = recent.map((event) => {
      const block = element("div", { className: event.phase === "end" ? "" : "open", title: eventName(event) });
      Object.assign(block.style, {
        left: `${(1 + (event.start - time) / STRIP_S) * 100}%`,
        width: `calc(${((event.end - event.start) / STRIP_S) * 100}% - 1px)`,
        top: `${15 + (lanes.indexOf(event.track) * 70) / lanes.length}%`,
        height: `calc(${70 / lanes.length}% - 1px)`,
      });
      return block;
    });
    byId("strip").replaceChildren(...blocks);
  }

  renderCounters(latest) {
    const totals = new Map();
    for (const [source, counts] of this.counts) {
      if (!this.shows(source)) continue;
      for (const [activity, count] of counts) totals.set(activity, (totals.get(activity) ?? 0) + count);
    }
    const tile = ([activity, count]) =>
      element("li", { className: activity === latest ? "latest" : "" }, element("b", {}, String(count)), activityName(activity));
    byId("counters").replaceChildren(...[...totals].map(tile));
  }
}

function row(event, namingSource) {
  const who = [...(namingSource ? [event.source] : []), `person ${event.track}`, ...event.zones].join(" · ");
  return element(
    "li",
    { className: event.phase === "end" ? "" : "open" },
    element("span", {}, when(event)),
    element("b", {}, eventName(event)),
    element("span", {}, who),
    element("span", {}, percent(event.score)),
  );
}

function when(event) {
  if (!event.live) return `${Math.floor(event.start / 60)}:${(event.start % 60).toFixed(1).padStart(4, "0")}`;
  const began = new Date(Date.parse(event.wall_time) - (event.time - event.start) * 1000);
  const today = began.toDateString() === new Date().toDateString();
  const day = today ? "" : `${began.toLocaleDateString([], { day: "numeric", month: "short" })} `;
  return day + began.toLocaleTimeString([], { hourCycle: "h23" });
}
