// The connection to rtdetect, which mends itself.

import { socketUrl } from "./dom.js";

const RETRY_MS = 1000;

export class Link {
  // `handlers` has a function for each type of message, and `closed`.
  constructor(handlers) {
    this.handlers = handlers;
    this.connect();
  }

  connect() {
    this.socket = new WebSocket(socketUrl("live"));
    this.socket.binaryType = "arraybuffer";
    let drawing = Promise.resolve();
    this.socket.onmessage = ({ data }) => {
      if (typeof data === "string") {
        const message = JSON.parse(data);
        this.handlers[message.type](message);
      } else {
        drawing = drawing.then(() => this.draw(data)).catch(console.error);
      }
    };
    this.socket.onclose = () => {
      this.handlers.closed();
      setTimeout(() => this.connect(), RETRY_MS);
    };
  }

  // The server sends only a few pictures ahead of those that have been drawn.
  async draw(buffer) {
    try {
      const end = 4 + new DataView(buffer).getUint32(0, true);
      const header = JSON.parse(new TextDecoder().decode(buffer.slice(4, end)));
      await this.handlers[header.type](header, new Uint8Array(buffer, end));
    } finally {
      this.send({ type: "drawn" });
    }
  }

  send(message) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }
}
