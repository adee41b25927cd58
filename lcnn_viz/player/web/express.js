// The newest update from the server, by whichever way it came: Streamlit, or the line of ui/express.py.
/** @import { Options, SceneData } from "./types.d.ts" */

/**
 * @typedef {object} Update
 * @property {string} line The visitor's token. It changes if the server restarts.
 * @property {number} number
 * @property {Options} options
 * @property {string} scene A SceneData as JSON, or nothing if the last one still holds.
 */

export class Inbox {
  /** @param {() => void} onNews The line has brought an update. @param {() => void} onLost It has closed. */
  constructor(onNews, onLost) {
    this.onNews = onNews;
    this.onLost = onLost;
    this.line = this.json = "";
    this.number = 0;
    /** @type {SceneData} */
    this.scene;
    /** @type {Options} */
    this.options;
    /** @type {WebSocket | undefined} */
    this.socket = undefined;
  }

  /** Keep an update, unless a newer one has overtaken it. @param {Update} update */
  take({ line, number, options, scene }) {
    if (line === this.line && number <= this.number) return false;
    if (line !== this.line) this.socket?.close();
    Object.assign(this, { line, number, options });
    if (scene && scene !== this.json) [this.json, this.scene] = [scene, JSON.parse(scene)];
    return true;
  }

  /** Open the line, or open it again if it was lost. @param {string} path */
  connect(path) {
    if (this.socket && this.socket.readyState <= WebSocket.OPEN) return;
    const socket = this.socket = new WebSocket(new URL(path, location.href.replace("http", "ws")), this.line);
    socket.onopen = () => socket.onclose = this.onLost;
    socket.onmessage = ({ data }) => {
      const [update, scene] = data.split("\n");
      try {
        if (this.take({ ...JSON.parse(update), scene })) this.onNews();
      } finally {
        socket.send("received");
      }
    };
  }
}
