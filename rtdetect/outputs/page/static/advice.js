// What to tell the user when things are not right. The first that applies is shown.

// Returns a title, what to do, and whether the picture has stopped; or null if all is well.
export function advice({ connected, status, cameraTrouble, remote }) {
  const stopped = (title, text) => ({ title, text, stale: true });
  const hint = (title, text) => ({ title, text, stale: false });
  if (status?.state === "ended") return stopped("Finished", status.detail || "The recording has ended.");
  if (!connected) return stopped("Not connected", "Is rtdetect running? This page reconnects by itself.");
  if (!status || ["starting", "offline"].includes(status.state)) {
    if (cameraTrouble) return stopped(...cameraTrouble);
    if (status?.state === "offline") return stopped("Camera lost", `${status.detail} Trying again.`);
    return stopped("Starting", "Waiting for the first picture.");
  }
  if (status.dark) return hint("Too dark", "Switch on a light, or face a window.");
  if (remote) return hint("No picture from the cluster", "Pictures stay on the node. Its events are listed here.");
  if (status.state === "learning") return hint("Learning the background", "Keep the camera still.");
  if (status.state === "relearning") return hint("Learning the background again", "The light changed or the camera moved.");
  if (!status.people) return hint("Nobody in view", status.live ? "Step into the picture, or move a little." : "");
  if (status.legs_hidden && status.live) return hint("Step back to show your legs", "Hand movements work from here.");
  return null;
}
