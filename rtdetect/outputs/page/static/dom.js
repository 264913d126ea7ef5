// Names come from users, so they only ever become text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export const percent = (share) => `${Math.round(share * 100)}%`;

export const activityName = (activity) =>
  activity.charAt(0).toUpperCase() + activity.slice(1).replaceAll("_", " ");

export function eventName({ activity, side, repetitions }) {
  return activityName(activity) + (side ? `, ${side}` : "") + (repetitions > 1 ? ` ×${repetitions}` : "");
}

export function socketUrl(path) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return url.href;
}
