// Takes events to the visit in order. Each stays in the queue until a reply says that it was acted on.
/** @import { Host, Listener, Memory, View, VisitEvent } from "./types.d.ts" */
import { Table } from "../../player/web/tables.js";
import { Keeper, randomName } from "./storage.js";

const RETRY = 1000; // Milliseconds between tries.
const PATIENCE = 15_000; // Then a request is sent again, and given twice as long.
const SLOWEST_UPLOAD = 100; // Bytes per millisecond.
const LARGE_MESSAGE = 500_000; // Bytes. A larger message waits its turn, and is announced.
const RENEWAL = 5000; // While it is on its way, the server is reminded to keep room for it.
const MOST_SENDS = 6; // Of one file for one change. Each replica may need it once.
const OFFLINE = "The server does not answer. Your changes are kept, and will be made when it does.";
const NO_PYTHON = "Python is busy, or does not answer. Your changes are kept, and will be made when it does.";
const NOT_KEPT = `That was sent ${MOST_SENDS} times, but the server did not take it. Try a smaller file.`;
const UNREADABLE = "The browser could not read that file. Choose it again.";
/** The statuses that another try would not mend. @type {Record<number, string>} */
const REFUSALS = {
  413: "That was too large for the server.",
  421: "This server does not answer to the name in the address. Whoever runs it can add that name to " +
    "server.allowedHosts.",
  500: "Something went wrong in lcnn-viz, and that change was not made.",
};

/**
 * A reply to an offer has only `wait` and `place`. It is empty if no whole reply came.
 * @typedef {{ view?: View & { place?: string }, bytes?: Uint8Array<ArrayBuffer>, refusal?: string }} Reply
 */

/** A line of JSON, and after it the bytes of tables and of a download. @param {Response} response */
async function readReply(response) {
  const bytes = new Uint8Array(await response.arrayBuffer());
  const end = bytes.indexOf("\n".charCodeAt(0));
  const view = /** @type {View} */ (JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))));
  return { view, bytes: bytes.subarray(end + 1) };
}

/** @param {Blob | string} message */
const sizeOf = (message) => message instanceof Blob ? message.size : message.length;

/** @param {View} view @param {string} warning */
function withWarning(view, warning) {
  if (!warning) return view;
  const note = { kind: "note", name: "", label: "", value: warning, tone: "error" };
  return { ...view, parts: { ...view.parts, messages: [...view.parts.messages, note] } };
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
    /** The controls that it has, and their digests. @type {Pick<View, "parts" | "partNames">} */
    this.controls = { parts: {}, partNames: {} };
    /** The scene's long tables, by their digests. @type {Map<string, Table>} */
    this.tables = new Map();
    this.patience = PATIENCE;
    this.busy = false;
    /** Its name in the server's queue. */
    this.visitor = randomName();
    /** How often each file has been sent since the page was last at rest. @type {Map<string, number>} */
    this.sends = new Map();
    /** Ends a pause. */
    this.wake = () => {};
  }

  /** @param {VisitEvent} event @param {boolean} replaces Whether a later entry makes a waiting one needless. */
  async send(event, replaces = false) {
    const last = this.events.length > this.sent ? this.events.at(-1) : undefined;
    if (replaces && last?.type === event.type && last.name === event.name) this.events.pop();
    this.events.push(event);
    await this.ask();
  }

  /** The pages of tables that the player is waiting for. */
  get wanted() {
    return [...this.tables].flatMap(([name, { wanted }]) => wanted.size ? [[name, [...wanted]]] : []);
  }

  async ask() {
    if (this.busy) return this.wake();
    this.busy = true;
    try {
      let again = true;
      while (again || this.events.length) again = await this.exchange();
    } finally {
      this.busy = false;
      this.sends.clear();
    }
  }

  /** @param {number} milliseconds @returns {Promise<void>} */
  pause(milliseconds) {
    return new Promise((resolve) => {
      this.wake = resolve;
      setTimeout(resolve, milliseconds);
    });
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
      if (!content) return await this.keeper.lose(file) || this.giveUp(UNREADABLE, file);
      contents.push(content);
    }
    if ((files.length ? files : [""]).some((file) => this.sends.get(file) === MOST_SENDS)) {
      return this.giveUp(NOT_KEPT, files.at(-1));
    }
    const memory = this.keeper.recall();
    const message = this.message(memory, files, contents);
    const isLarge = this.host.isRemote && sizeOf(message) > LARGE_MESSAGE;
    if (isLarge && !await this.waitToSend(sizeOf(message))) return this.waitToRetry();
    const { view, bytes, refusal } = await (isLarge ? this.postLarge(message) : this.post(message));
    for (const file of isLarge && !view && !files.length ? [""] : files) {
      this.sends.set(file, (this.sends.get(file) ?? 0) + 1);
    }
    if (refusal) return this.giveUp(refusal, files.at(-1));
    if (!view) return this.waitToRetry();
    // If another tab got there first, the same events are acted on again, with what that tab has stored.
    if (!view.needs) return this.keeper.clashes(view, memory) || this.accept(view, memory, bytes);
    // Replicas that take turns could each ask for the file that the other has, so then all go together.
    if (asked.includes(view.needs)) return this.exchange(asked, asked);
    return this.exchange([view.needs], [...asked, view.needs]);
  }

  /**
   * A Blob takes a detour through the browser's own process, so only files get one.
   * @param {Memory} memory @param {string[]} names @param {Blob[]} contents
   */
  message(memory, names, contents) {
    const { visitor, host, events, digest, textName } = this;
    const files = names.map((name, n) => [name, contents[n].size]);
    const head = JSON.stringify({
      ...memory,
      visitor,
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

  /** Ask only for a place in the queue: to send so many bytes, or with none, for the job. @param {number} offer */
  askForPlace(offer) {
    return this.post(`${JSON.stringify({ visitor: this.visitor, offer })}\n`);
  }

  /** Large messages are admitted in turn. The result is false if the server does not answer. @param {number} size */
  async waitToSend(size) {
    const sending = `Sending ${(size / 1e6).toFixed(1)} MB to the server…`;
    this.listener.showStatus(sending, "plain");
    while (true) {
      const { view } = await this.askForPlace(size);
      if (!view) return false;
      this.listener.showStatus(view.place ?? sending, "plain");
      if (!view.place) return true;
      await this.pause(1000 * view.wait);
    }
  }

  /** Until the job may go on, or there is something else to ask. @param {View} view */
  async waitForTurn({ wait, queued, digest }) {
    const hasNews = () => this.events.length > this.sent || digest && this.wanted.length;
    while (wait && !hasNews()) {
      await this.pause(1000 * wait);
      const { view } = queued && !hasNews() ? await this.askForPlace(0) : {};
      if (!view?.place) return;
      this.listener.showStatus(view.place, "plain");
      wait = view.wait;
    }
  }

  /** @param {Blob | string} message */
  async postLarge(message) {
    const timer = setInterval(() => this.askForPlace(sizeOf(message)), RENEWAL);
    const reply = await this.post(message);
    clearInterval(timer);
    return reply;
  }

  /** It ends in time, whatever the host does. @param {Blob | string} message @returns {Promise<Reply>} */
  async post(message) {
    const request = new AbortController();
    const { host } = this;
    let isExcused = host.isStarting?.(); // It then has a whole wait after its start.
    const timer = setInterval(() => {
      if (isExcused) return isExcused = host.isStarting?.();
      request.abort();
      this.patience *= 2;
    }, this.patience + sizeOf(message) / SLOWEST_UPLOAD);
    const lost = new Promise((resolve) => request.signal.onabort = () => resolve({}));
    const reply = host.post(message, request.signal)
      .then(async (response) =>
        response.ok ? await readReply(response) : { refusal: REFUSALS[response.status] }
      )
      .catch(() => ({}));
    try {
      return await Promise.race([reply, lost]);
    } finally {
      clearInterval(timer);
    }
  }

  /** The view is shown once it would survive a reload. @param {View} view @param {Memory} memory The request's. */
  async accept(view, memory, bytes = new Uint8Array()) {
    await this.keeper.remember(view, memory);
    const handled = this.events.splice(0, view.handled);
    // Events that wait for a job count as sent, so that they do not cut its pauses short.
    this.sent = view.progress && !view.download ? this.sent - handled.length : 0;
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
    this.listener.show(withWarning(view, this.keeper.warning), bytes, handled);
    if (view.progress) await this.waitForTurn(view);
    return Boolean(view.progress || view.digest && this.wanted.length);
  }

  /** Put a Table in each node that names one, and let go of those that no node names. @param {NonNullable<View["scene"]>} scene */
  nameTables({ nodes }) {
    const before = this.tables;
    this.tables = new Map();
    for (const node of nodes.filter(([operation]) => operation === "table")) {
      const [, type, name, length] = node;
      const table = before.get(name) ?? new Table(type, length, () => this.ask());
      this.tables.set(name, table);
      node[1] = table;
    }
  }

  async waitToRetry() {
    this.listener.showStatus(this.host.isRemote ? OFFLINE : NO_PYTHON, "error");
    await this.pause(RETRY);
    return true;
  }

  /** Drop the event with this file, or else all that were sent. @param {string} why @param {string} [file] */
  giveUp(why, file) {
    const upload = file ? this.events.findIndex((event) => JSON.stringify(event).includes(file)) : -1;
    if (upload < 0) this.events.splice(0, this.sent);
    else this.events.splice(upload, 1);
    this.sent = 0;
    this.sends.clear();
    this.listener.showStatus(why, "error");
    return false;
  }
}
