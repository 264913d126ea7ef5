// Sends this device's camera to rtdetect, for `rtdetect live browser`.

import { socketUrl } from "./dom.js";

const RETRY_MS = 2000;
const MAX_SIDE = 1920; // the server refuses more
const VIDEO = { width: { ideal: 640, max: MAX_SIDE }, height: { ideal: 480, max: MAX_SIDE }, frameRate: 30 };
const TROUBLES = {
  NotAllowedError: ["The camera is blocked", "Allow it in the address bar, then reload."],
  NotFoundError: ["No camera found", "Plug one in, and it will be picked up."],
  NotReadableError: ["The camera is busy", "Close the other program that is using it."],
};

export class BrowserCamera {
  constructor() {
    this.trouble = null; // a title and what to do
    this.wanted = false;
    this.running = false;
  }

  // The camera's light is on only while there is an rtdetect to send to.
  want(wanted) {
    this.wanted = wanted;
    if (wanted && !this.running) this.run();
    if (!wanted) this.finish?.();
  }

  async run() {
    if (!navigator.mediaDevices) {
      this.trouble = ["No camera at this address", "Browsers allow one only on localhost or over HTTPS."];
      return;
    }
    this.running = true;
    while (this.wanted) {
      try {
        await this.stream();
      } catch (error) {
        this.trouble = TROUBLES[error.name] ?? ["The camera failed", error.message];
        if (error.name === "NotAllowedError") return;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.running = false;
  }

  async stream() {
    this.trouble ??= ["Waiting for your camera", "Allow it when the browser asks."];
    const media = await navigator.mediaDevices.getUserMedia({ video: VIDEO });
    // A hidden tab's timers and encoder slow to a crawl, and a worker's do not.
    const uploader = new Worker(new URL("uploader.js", import.meta.url));
    try {
      const video = Object.assign(document.createElement("video"), { srcObject: media, muted: true, playsInline: true });
      await video.play();
      this.trouble = null;
      await new Promise((resolve, reject) => {
        this.finish = media.getVideoTracks()[0].onended = resolve;
        if (!this.wanted) resolve();
        uploader.onmessage = () =>
          createImageBitmap(video).then((bitmap) => uploader.postMessage(bitmap, [bitmap]), reject);
        uploader.postMessage(socketUrl("camera"));
      });
    } finally {
      uploader.terminate();
      media.getTracks().forEach((track) => track.stop());
    }
  }
}
