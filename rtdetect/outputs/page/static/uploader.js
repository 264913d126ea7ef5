// A worker. It is given a URL, then asks the page for one picture at a time and sends it as JPEG.

const INTERVAL_MS = 1000 / 30;
const RETRY_MS = 1000; // the server takes one tab's pictures at a time
const canvas = new OffscreenCanvas(1, 1);
let socket;
let busy = false;

function connect(url) {
  socket = new WebSocket(url);
  socket.onclose = () => setTimeout(connect, RETRY_MS, url);
}

async function send(bitmap) {
  if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  }
  canvas.getContext("2d", { alpha: false }).drawImage(bitmap, 0, 0);
  bitmap.close();
  const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
  socket.send(await jpeg.arrayBuffer());
}

onmessage = ({ data }) => {
  if (typeof data === "string") connect(data);
  else send(data).finally(() => (busy = false));
};

setInterval(() => {
  if (busy || socket?.readyState !== WebSocket.OPEN || socket.bufferedAmount) return;
  busy = true;
  postMessage("next");
}, INTERVAL_MS);
