// A socket to the server that comes back by itself.

const MAX_UNSENT_BYTES = 200000;
const FINAL = 4000;

export class Link {
  /** `on` has a function for each type of message, and for `open`, `lost`, `ended` and `audio`. */
  constructor(path, on) {
    this.connect = () => {
      this.socket = new WebSocket(new URL(path, location.href.replace(/^http/, "ws")));
      this.socket.binaryType = "arraybuffer";
      this.socket.onopen = () => on.open?.();
      this.socket.onmessage = ({ data }) => {
        if (typeof data !== "string") return on.audio?.(data);
        const message = JSON.parse(data);
        on[message.type]?.(message);
      };
      this.socket.onclose = ({ code, reason }) => {
        if (code === FINAL) return on.ended?.(reason);
        on.lost?.();
        setTimeout(this.connect, 1500);
      };
    };
  }

  send(message) {
    if (this.socket?.readyState !== WebSocket.OPEN || this.socket.bufferedAmount > MAX_UNSENT_BYTES) return false;
    this.socket.send(ArrayBuffer.isView(message) ? message : JSON.stringify(message));
    return true;
  }
}
