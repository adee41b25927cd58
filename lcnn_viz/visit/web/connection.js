// Takes events to the visit in order. Each stays in the queue until a reply says that it was acted on.
/** @import { Host, View, VisitEvent } from "./types.d.ts" */
import { Keeper } from "./storage.js";

const RETRY = 1000; // Milliseconds.
const OFFLINE = "The server does not answer. Your changes are kept, and will be made when it does.";
const TOO_LARGE = "That was too large for the server.";
const FAULT = "Something went wrong in lcnn-viz, and that change was not made.";
const UNREADABLE = "The browser could not read that file. Choose it again.";

export class Connection {
  /** @param {Host} host @param {(view: View, file: Blob) => void} onView @param {(text: string) => void} onTrouble */
  constructor(host, onView, onTrouble) {
    this.host = host;
    this.onView = onView;
    this.onTrouble = onTrouble;
    this.keeper = new Keeper();
    /** @type {VisitEvent[]} */
    this.events = [];
    /** How many of them are on their way. */
    this.sent = 0;
    /** Of the scene that the page has. */
    this.digest = "";
    this.busy = false;
  }

  /** @param {VisitEvent} event @param {boolean} replaces Whether a later entry makes a waiting one needless. */
  async send(event, replaces = false) {
    if (replaces && this.events.length > this.sent && this.events.at(-1)?.name === event.name) {
      this.events.pop();
    }
    this.events.push(event);
    if (this.busy) return;
    this.busy = true;
    try {
      for (let working = false; working || this.events.length;) working = await this.exchange();
    } finally {
      this.busy = false;
    }
  }

  /** One request. The result says whether to ask again. @param {string} [file] @returns {Promise<boolean>} */
  async exchange(file) {
    const { keeper, host, events, digest } = this, content = file ? await keeper.file(file) : "";
    if (file && !content) return keeper.lose(file) || this.giveUp(UNREADABLE, file);
    this.sent = events.length;
    const head = JSON.stringify({ ...keeper.recall(), address: host.address, events, digest, file });
    const response = await host.post(new Blob([head, "\n", content ?? ""])).catch(() => {});
    if (response && !response.ok && response.status <= 500) {
      return this.giveUp(response.status === 413 ? TOO_LARGE : FAULT, file);
    }
    const reply = response?.ok &&
      await response.arrayBuffer().then((bytes) => new Uint8Array(bytes), () => {});
    if (!reply) {
      this.onTrouble(OFFLINE);
      return new Promise((resolve) => setTimeout(resolve, RETRY, true));
    }
    const end = reply.indexOf(10),
      view = /** @type {View} */ (JSON.parse(new TextDecoder().decode(reply.subarray(0, end))));
    if (view.needs) return this.exchange(view.needs);
    events.splice(0, view.handled);
    this.sent = 0;
    keeper.remember(view);
    if (view.scene) this.digest = view.digest ?? "";
    this.onView(view, new Blob([reply.subarray(end + 1)]));
    return Boolean(view.progress);
  }

  /** Drop the event with this file, or else all that were sent. @param {string} why @param {string} [file] */
  giveUp(why, file) {
    const guilty = file ? this.events.findIndex((event) => JSON.stringify(event).includes(file)) : -1;
    this.events.splice(Math.max(guilty, 0), guilty < 0 ? this.sent : 1);
    this.sent = 0;
    this.onTrouble(why);
    return false;
  }
}
