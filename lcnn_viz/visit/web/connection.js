// Takes events to the visit in order. Each stays in the queue until a reply says that it was acted on.
/** @import { Host, Listener, View, VisitEvent } from "./types.d.ts" */
import { Keeper } from "./storage.js";

const RETRY = 1000; // Milliseconds between tries.
const PATIENCE = 15_000; // Then a request is sent again, and given twice as long.
const SLOWEST_UPLOAD = 100; // Bytes per millisecond.
const OFFLINE = "The server does not answer. Your changes are kept, and will be made when it does.";
const UNREADABLE = "The browser could not read that file. Choose it again.";
/** The statuses that another try would not mend. @type {Record<number, string>} */
const REFUSALS = {
  413: "That was too large for the server.",
  500: "Something went wrong in lcnn-viz, and that change was not made.",
};

/** A line of JSON, and after it the bytes of a download. @param {Response} response */
async function readReply(response) {
  const bytes = new Uint8Array(await response.arrayBuffer()), end = bytes.indexOf("\n".charCodeAt(0));
  const view = /** @type {View} */ (JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))));
  return { view, download: new Blob([bytes.subarray(end + 1)]) };
}

export class Connection {
  /** @param {Host} host @param {Listener} listener */
  constructor(host, listener) {
    this.host = host;
    this.listener = listener;
    this.keeper = new Keeper();
    /** @type {VisitEvent[]} */
    this.events = [];
    /** How many of them are on their way. */
    this.sent = 0;
    /** Of the scene that the page has. */
    this.digest = "";
    /** Of the text that it has. */
    this.textName = "";
    this.patience = PATIENCE;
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
      let again = true;
      while (again || this.events.length) again = await this.exchange();
    } finally {
      this.busy = false;
    }
  }

  /**
   * One request. The result says whether to ask again.
   * @param {string[]} files The ones to send. @param {string[]} asked All that the server has asked for.
   * @returns {Promise<boolean>}
   */
  async exchange(files = [], asked = []) {
    const contents = [];
    for (const file of files) {
      const content = await this.keeper.file(file);
      if (!content) return this.keeper.lose(file) || this.giveUp(UNREADABLE, file);
      contents.push(content);
    }
    const { view, download, refusal } = await this.post(this.message(files, contents));
    if (refusal) return this.giveUp(refusal, files.at(-1));
    if (!view) return this.waitToRetry();
    if (!view.needs) return this.accept(view, download);
    // Replicas that take turns could each ask for the file that the other has, so then all go together.
    if (asked.includes(view.needs)) return this.exchange(asked, asked);
    return this.exchange([view.needs], [...asked, view.needs]);
  }

  /** @param {string[]} names @param {Blob[]} contents */
  message(names, contents) {
    const { keeper, host, events, digest, textName } = this;
    const files = names.map((name, n) => [name, contents[n].size]);
    const head = JSON.stringify({
      ...keeper.recall(),
      address: host.address,
      events,
      digest,
      textName,
      files,
    });
    this.sent = events.length;
    return new Blob([head, "\n", ...contents]);
  }

  /** The result is empty if no whole reply came. @param {Blob} message @returns {Promise<{ view?: View, download?: Blob, refusal?: string }>} */
  async post(message) {
    const request = new AbortController();
    const timer = setTimeout(() => {
      request.abort();
      this.patience *= 2;
    }, this.patience + message.size / SLOWEST_UPLOAD);
    try {
      const response = await this.host.post(message, request.signal);
      return response.ok ? await readReply(response) : { refusal: REFUSALS[response.status] };
    } catch {
      return {};
    } finally {
      clearTimeout(timer);
    }
  }

  /** The view is shown once it would survive a reload. @param {View} view */
  async accept(view, download = new Blob()) {
    await this.keeper.remember(view);
    const handled = this.events.splice(0, view.handled);
    this.sent = 0;
    this.patience = PATIENCE;
    if (view.scene) this.digest = view.digest ?? "";
    this.textName = view.textName;
    this.listener.show(view, download, handled);
    return Boolean(view.progress);
  }

  async waitToRetry() {
    this.listener.showTrouble(OFFLINE);
    await new Promise((resolve) => setTimeout(resolve, RETRY));
    return true;
  }

  /** Drop the event with this file, or else all that were sent. @param {string} why @param {string} [file] */
  giveUp(why, file) {
    const upload = file ? this.events.findIndex((event) => JSON.stringify(event).includes(file)) : -1;
    if (upload < 0) this.events.splice(0, this.sent);
    else this.events.splice(upload, 1);
    this.sent = 0;
    this.listener.showTrouble(why);
    return false;
  }
}
