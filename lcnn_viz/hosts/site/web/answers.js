// Answers the visit's requests: from Python, or with a reply that was computed in advance.
/** @import { Memory, View, VisitEvent } from "../../../visit/web/types.d.ts" */
/** @import { Page } from "../../../visit/web/page.js" */
/** @import { Site } from "./types.d.ts" */
import { Ahead, lookedAt, withMessage } from "./ahead.js";
import { Python } from "./python.js";

/** @typedef {Memory & { events: VisitEvent[] }} Request */

const ONLY_EXAMPLES = "It shows only what was computed in advance. The lcnn-viz app does the rest.";

/** The JSON line of a request or a reply, and the file after it. @param {Uint8Array<ArrayBuffer>} bytes */
function opened(bytes) {
  const end = bytes.indexOf(10);
  return [JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), bytes.subarray(end + 1)];
}

export class Answers {
  /** @param {Site} site @param {Page} page */
  constructor(site, page) {
    this.site = site;
    this.page = page;
    this.ahead = new Ahead(site.replies);
    /** Why there is no Python, if there is none. */
    this.trouble = Object.keys(site.python).length
      ? ""
      : "This copy of the course was exported without Python.";
    /** @type {Python | undefined} */
    this.python = undefined;
    /** The last answer, if it was computed in advance. @type {View | undefined} */
    this.stored = undefined;
    /** The exported picture, on its way. @type {Promise<View | undefined> | undefined} */
    this.picture = undefined;
    this.hasAnswered = false;
    this.progress = { kind: "progress", name: "", label: "Loading Python", value: 0 };
  }

  /** Until Python has answered, a page shows its exported picture. Its events wait. @param {VisitEvent} arrival */
  async preview(arrival) {
    if (this.hasAnswered || this.resumes(arrival)) return;
    const view = await (this.picture = this.ahead.after(undefined, arrival, false).catch(() => undefined));
    if (!view || this.hasAnswered || this.page.slug !== arrival.page) return;
    this.page.show({ ...view, ticks: false }, new Uint8Array(), []);
    this.showProgress();
  }

  /** Whether it leads to the tab's own settings, which no exported picture shows. @param {VisitEvent} arrival */
  resumes({ type, back }) {
    const { groups = {} } = /** @type {{ groups?: object }} */ (this.page.connection.keeper.tab);
    return (type === "go" || Boolean(back)) && Object.keys(groups).length > 0;
  }

  /** @param {Blob | string} message @param {AbortSignal} signal Says that its reply was taken for lost. */
  async post(message, signal) {
    signal.addEventListener("abort", () => this.stop());
    const [request, file] = opened(
      message instanceof Blob
        ? new Uint8Array(await message.arrayBuffer())
        : new TextEncoder().encode(message),
    );
    try {
      await this.picture; // Python's megabytes would crowd it out on a slow link.
      if (!this.trouble) this.python ??= this.start();
      const reply = await this.fromAhead(request) ?? await this.fromPython(request, file);
      this.hasAnswered = true;
      return new Response(reply);
    } catch (error) {
      console.error(error);
      this.stop();
      return new Response(null, { status: 500 });
    }
  }

  /** Python keeps nothing, so the next request simply starts another. */
  stop() {
    this.python?.worker.terminate();
    this.python = undefined;
  }

  showProgress() {
    if (!this.stored && !this.trouble) this.page.showParts([this.progress]);
  }

  start() {
    const python = new Python(this.site.worker, this.site.python, (label, value) => {
      Object.assign(this.progress, { label, value });
      this.showProgress();
    });
    python.ready.catch((error) => this.trouble = `Python did not start in this browser. ${error.message}`);
    return python;
  }

  /** @param {Request} request @param {Uint8Array<ArrayBuffer>} file */
  async fromPython(request, file) {
    const { python, stored } = this;
    if (!await python?.ready.catch(() => {}) || !python) return this.fromAhead(request);
    if (stored) { // The visit's memory has yet to hear where those replies have led.
      const events = [{ type: "open", link: `${stored.page}?${stored.query}` }];
      request = {
        ...request,
        tab: opened(await python.reply({ ...request, events }, file))[0].tab ?? request.tab,
      };
    }
    const reply = await python.reply(request, file);
    if (stored && !opened(reply)[0].needs) this.stored = undefined;
    return reply;
  }

  /** One event at a time. A selection that comes before another event is passed over. @param {Request} request */
  async fromAhead({ events, tab, browser }) {
    const handled = events[0]?.type === "select" && events.length > 1 ? 2 : 1;
    const event = events[handled - 1];
    const stored = this.stored && handled > 1 ? lookedAt(this.stored, events[0]) : this.stored;
    if (!event) return;
    const view = await this.ahead.after(stored ?? this.page.view, event, !this.trouble) ??
      (stored && lookedAt(stored, event)) ?? (this.trouble ? await this.refusal(stored, event) : undefined);
    if (!view) return;
    this.stored = { ...view, scene: null };
    return `${JSON.stringify({ ...view, tab, browser, handled, ticks: false })}\n`;
  }

  /** @param {View | undefined} stored @param {VisitEvent} event */
  async refusal(stored, { page }) {
    const view = page === undefined ? stored : await this.ahead.after(undefined, { type: "go", page }, false);
    return view && withMessage(view, `${this.trouble} ${ONLY_EXAMPLES}`);
  }
}
