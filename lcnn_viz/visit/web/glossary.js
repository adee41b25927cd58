// Marks the glossary's terms in a page's words, and shows a definition beside the term that is pointed at,
// touched or reached with Tab.
import { element } from "./dom.js";

const UNMARKED = "a, button, code, pre, math, h1, h2, h3, th, .term";
const GAP = 6; // Pixels.

export class Glossary {
  /** @param {HTMLElement} page It has the entries, and the element that shows one. */
  constructor(page) {
    /** @type {[string[], string][]} */
    const entries = JSON.parse(String(page.querySelector("script.glossary")?.textContent));
    this.definitions = new Map(
      entries.flatMap(([names, definition]) => names.map((name) => [name.toLowerCase(), definition])),
    );
    const longestFirst = [...this.definitions.keys()].sort((a, b) => b.length - a.length);
    this.pattern = new RegExp(`(?<![\\w.-])(${longestFirst.join("|")})(?:e?s)?(?![\\w-])`, "gi");
    this.tip = /** @type {HTMLElement} */ (page.querySelector("#lcnn-definition"));
    /** The term whose definition is on show. @type {Element | null} */
    this.term = null;
    this.listen(page);
  }

  /** @param {HTMLElement} page */
  listen(page) {
    const follow = (/** @type {Event} */ { target }) => {
      if (target !== this.tip) this.show(/** @type {Element} */ (target).closest(".term"));
    };
    page.addEventListener("pointerover", (event) => event.pointerType === "touch" || follow(event));
    page.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.show(null));
    page.addEventListener("click", (event) => event.target === this.tip ? this.show(null) : follow(event));
    page.addEventListener("focusin", follow);
    page.addEventListener("focusout", () => this.show(null));
    addEventListener("scroll", () => this.place(), { capture: true, passive: true });
    addEventListener("keydown", (event) => {
      if (!this.term || event.key !== "Escape") return;
      event.stopPropagation(); // Or the player would leave the presentation too.
      this.show(null);
    }, { capture: true });
  }

  /** A text in pieces. A term has its definition, unless that has been `given` already. @param {string} text @param {Set<string>} given */
  split(text, given) {
    const pieces = [];
    let end = 0;
    for (const { 0: term, 1: name, index } of text.matchAll(this.pattern)) {
      const definition = String(this.definitions.get(name.toLowerCase()));
      if (given.has(definition)) continue;
      given.add(definition);
      pieces.push({ text: text.slice(end, index), definition: "" }, { text: term, definition });
      end = index + term.length;
    }
    return [...pieces, { text: text.slice(end), definition: "" }].filter((piece) => piece.text);
  }

  /** Marks the first use of each term. @param {Element} passage */
  mark(passage) {
    const walker = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT);
    const texts = [];
    const given = new Set();
    while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
    for (const node of texts.filter(({ parentElement }) => !parentElement?.closest(UNMARKED))) {
      const pieces = this.split(node.data, given).map(({ text, definition }) => {
        if (!definition) return text;
        const term = element("span", { className: "term", tabIndex: 0 }, text);
        term.dataset.definition = definition;
        return term;
      });
      node.replaceWith(...pieces);
    }
  }

  /** @param {Element | null} term */
  show(term) {
    if (term === this.term) return;
    this.term?.removeAttribute("aria-describedby");
    this.term = term;
    this.tip.textContent = term?.getAttribute("data-definition") ?? "";
    if (this.tip.isConnected) this.tip.togglePopover(Boolean(term));
    if (!term) return;
    term.setAttribute("aria-describedby", this.tip.id);
    this.tip.style.fontSize = getComputedStyle(term).fontSize;
    this.place();
  }

  /** A definition goes when its term has gone, or has become another. */
  refresh() {
    const { term, tip } = this;
    if (!term?.checkVisibility() || term.getAttribute("data-definition") !== tip.textContent) this.show(null);
  }

  /** Above the term if there is room, so that no finger covers it. */
  place() {
    const line = this.term?.getClientRects()[0];
    const { offsetWidth, offsetHeight, style } = this.tip;
    if (!line) return;
    const above = line.top - offsetHeight - GAP;
    const room = document.documentElement.clientWidth;
    style.left = `${Math.max(GAP, Math.min(line.left, room - offsetWidth - GAP))}px`;
    style.top = `${above >= 0 ? above : line.bottom + GAP}px`;
  }
}
