// Takes events to the visit in order. Each stays in the queue until a reply says that it was acted on.
/** @import { Host, Listener, View, VisitEvent } from "./types.d.ts" */
import { Table } from "../../player/web/tables.js";
import { Keeper } from "./storage.js";

const RETRY = 1000; // Milliseconds between tries.
const PATIENCE = 15_000; // Then a request is sent again, and given twice as long.
const SLOWEST_UPLOAD = 100; // Bytes per millisecond.
const LARGE_MESSAGE = 500_000; // Bytes. Sending more may take long enough to need a word.
const OFFLINE = "The server does not answer. Your changes are kept, and will be made when it does.";
const UNREADABLE = "The browser could not read that file. Choose it again.";
/** The statuses that another try would not mend. @type {Record<number, string>} */
const REFUSALS = {
  413: "That was too large for the server.",
  500: "Something went wrong in lcnn-viz, and that change was not made.",
};

/** A line of JSON, and after it the bytes of tables and of a download. @param {Response} response */
async function readReply(response) {
  const bytes = new Uint8Array(await response.arrayBuffer()), end = bytes.indexOf("\n".charCodeAt(0));
  const view = /** @type {View} */ (JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))));
  return { view, bytes: bytes.subarray(end + 1) };
}

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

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
    /** The controls that it has, and their digests. @type {Pick<View, "parts" | "partNames">} */
    this.controls = { parts: {}, partNames: {} };
    /** The scene's long tables, by their digests. @type {Map<string, Table>} */
    this.tables = new Map();
    this.patience = PATIENCE;
    this.busy = false;
  }

  /** @param {VisitEvent} event @param {boolean} replaces Whether a later entry makes a waiting one needless. */
  async send(event, replaces = false) {
    if (replaces && this.events.length > this.sent && this.events.at(-1)?.name === event.name) {
      this.events.pop();
    }
    this.events.push(event);
    await this.ask();
  }

  /** The pages of tables that the player is waiting for. */
  get wanted() {
    return [...this.tables].flatMap(([name, { wanted }]) => wanted.size ? [[name, [...wanted]]] : []);
  }

  async ask() {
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
    const { view, bytes, refusal } = await this.post(this.message(files, contents));
    if (refusal) return this.giveUp(refusal, files.at(-1));
    if (!view) return this.waitToRetry();
    if (!view.needs) return this.accept(view, bytes);
    // Replicas that take turns could each ask for the file that the other has, so then all go together.
    if (asked.includes(view.needs)) return this.exchange(asked, asked);
    return this.exchange([view.needs], [...asked, view.needs]);
  }

  /** A Blob takes a detour through the browser's own process, so only files get one. @param {string[]} names @param {Blob[]} contents */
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
      tables: [...this.tables.keys()].filter((name) => !this.tables.get(name)?.missing.size),
      isLocal: !host.isRemote,
      partNames: host.isRemote ? this.controls.partNames : undefined,
      wanted: Object.fromEntries(this.wanted),
    });
    this.sent = events.length;
    return names.length ? new Blob([head, "\n", ...contents]) : `${head}\n`;
  }

  /** The result is empty if no whole reply came. @param {Blob | string} message @returns {Promise<{ view?: View, bytes?: Uint8Array<ArrayBuffer>, refusal?: string }>} */
  async post(message) {
    const size = message instanceof Blob ? message.size : message.length;
    if (this.host.isRemote && size > LARGE_MESSAGE) {
      this.listener.showStatus(`Sending ${(size / 1e6).toFixed(1)} MB to the server…`, "plain");
    }
    const request = new AbortController();
    const timer = setTimeout(() => {
      request.abort();
      this.patience *= 2;
    }, this.patience + size / SLOWEST_UPLOAD);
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
  async accept(view, bytes = new Uint8Array()) {
    await this.keeper.remember(view);
    const handled = this.events.splice(0, view.handled);
    this.sent = 0;
    this.patience = PATIENCE;
    if (view.scene) this.digest = view.digest ?? "";
    this.textName = view.textName;
    view.parts = { ...this.controls.parts, ...view.parts };
    this.controls = view;
    if (view.scene) this.nameTables(view.scene);
    for (const [name, pages, size] of view.tables) {
      this.tables.get(name)?.fill(bytes.subarray(0, size), pages);
      bytes = bytes.subarray(size);
    }
    this.listener.show(view, bytes, handled);
    if (view.progress && view.wait && !this.events.length) await pause(1000 * view.wait);
    return Boolean(view.progress || view.digest && this.wanted.length);
  }

  /** Put a Table in each node that names one, and let go of those that no node names. @param {NonNullable<View["scene"]>} scene */
  nameTables({ nodes }) {
    const before = this.tables;
    this.tables = new Map();
    for (const node of nodes.filter(([operation]) => operation === "table")) {
      const [, type, name, length] = node,
        table = before.get(name) ?? new Table(type, length, () => this.ask());
      this.tables.set(name, table);
      node[1] = table;
    }
  }

  async waitToRetry() {
    this.listener.showStatus(OFFLINE, "error");
    await pause(RETRY);
    return true;
  }

  /** Drop the event with this file, or else all that were sent. @param {string} why @param {string} [file] */
  giveUp(why, file) {
    const upload = file ? this.events.findIndex((event) => JSON.stringify(event).includes(file)) : -1;
    if (upload < 0) this.events.splice(0, this.sent);
    else this.events.splice(upload, 1);
    this.sent = 0;
    this.listener.showStatus(why, "error");
    return false;
  }
}
