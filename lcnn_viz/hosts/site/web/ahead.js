// Plays back the replies of ahead.py.
/** @import { View, VisitEvent } from "../../../visit/web/types.d.ts" */
import { loadStored } from "./store.js";

/** @typedef {{ from: string | null, event: VisitEvent, view: Omit<View, "article"> & { article?: string }, scene: string | null, chosen: boolean }} Step */

/** Equal for links that differ only in order and spelling. @param {string} link */
const plain = (link) => String([link.split("?")[0], ...[...new URLSearchParams(link.split("?")[1])].sort()]);

/** @param {VisitEvent} event */
function keyOf({ type, page, link = `${page}?`, name, value, kind, index }) {
  return type === "open" || type === "go"
    ? plain(String(link))
    : JSON.stringify([type, name, value, kind, index]);
}

export class Ahead {
  /** @param {Record<string, string>} addresses Of each page's steps. */
  constructor(addresses) {
    this.addresses = addresses;
    /** @type {Record<string, Promise<Step[]>>} */
    this.steps = {};
  }

  /** The view that follows an event, if there is one. @param {View | undefined} now @param {VisitEvent} event @param {boolean} onlyChosen */
  async after(now, event, onlyChosen) {
    const arrives = typeof event.page === "string";
    if (arrives && onlyChosen && now?.reading && now.options.present) return; // Python goes on presenting.
    const page = String(arrives ? event.page : now?.page);
    const steps = await (this.steps[page] ??= loadStored(this.addresses[page]));
    // A scene that Python has made here may differ in a last digit, so its link also finds it.
    const digests = [now?.digest, steps.find(({ view }) => view.query === now?.query)?.view.digest];
    const step = steps.find(({ from, event: known, chosen }) =>
      (chosen || !onlyChosen) && (arrives ? !from : digests.includes(from)) &&
      keyOf(known) === keyOf(event) && (known.type !== "go" || event.type === "go")
    );
    if (!step) return;
    const { scene, view: { article } } = step;
    return {
      ...step.view,
      scene: scene && await loadStored(scene),
      article: article && await loadStored(article),
    };
  }
}

/** The same picture, after an event that only looks at it. @param {View} view @param {VisitEvent} event @returns {View | undefined} */
export function lookedAt(view, { type, name, kind, index, predict = view.options.predict }) {
  const pin = kind ? { kind: String(kind), index: Number(index) } : null;
  const { options } = view;
  if (type === "select" || type === "pin") {
    return { ...view, scene: null, options: { ...options, pin, predict: Boolean(predict) } };
  }
  if ((name ?? type) === "present") {
    return { ...view, scene: null, options: { ...options, present: !options.present } };
  }
}

/** @param {View} view @param {string} value @returns {View} */
export function withMessage(view, value) {
  const messages = [{ kind: "note", label: "", name: "", tone: "error", value }];
  return { ...view, parts: { ...view.parts, messages } };
}
