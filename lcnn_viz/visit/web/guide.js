// A guide's words, beside the figure. Scrolling, a phrase or a clicker tells the visit where the reader is.
/** @import { Page } from "./page.js" */
/** @import { Article, Reading, View } from "./types.d.ts" */
import { element } from "./dom.js";

const READING_LINE = 0.35; // The step that crosses this share of the column's height is the one on show.
const MARGIN = 12; // Pixels.
const MENU = 62; // Pixels that a host's menu may cover, at the top of the window.
const REST = 120; // Milliseconds without scrolling, so that steps which fly past are not built.
/** @type {Record<string, number>} */
const CLICKER = { PageUp: -1, PageDown: 1 };

export class Guide {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.words = page.find(".lcnn-guide article");
    /** @type {HTMLElement[]} */
    this.steps = [];
    /** @type {Reading | undefined} */
    this.reading = undefined;
    /** The step whose words are marked. The visit may not have answered yet. */
    this.marked = -1;
    /** Where the last scroll of our own has left the words. */
    this.rests = 0;
    /** Whether the picture has yet to be scrolled to what the words are about. */
    this.hasMoved = false;
    /** The words' width when they last flowed. */
    this.width = 0;
    this.timer = 0;
    this.listen();
  }

  listen() {
    const { page, words } = this;
    words.onscroll = () => {
      this.dimNext();
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.followScroll(), REST);
    };
    new ResizeObserver(() => this.keepPlace()).observe(words);
    words.onpointerover = ({ target }) => this.light(target);
    words.onpointerleave = () => this.light(null);
    words.addEventListener("focusin", ({ target }) => this.light(target));
    words.addEventListener("focusout", () => this.light(null));
    words.onclick = (event) => this.click(event);
    page.find(".lcnn-guide [data-by='-1']").onclick = () => this.turn(-1);
    page.find(".lcnn-guide [data-by='1']").onclick = () => this.turn(1);
    page.find(".lcnn-guide [data-do=present]").onclick = () => page.send({ type: "action", name: "present" });
    page.find(".lcnn-guide [data-do=reset]").onclick = () => page.send({ type: "reset" });
    page.find(".picture").addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    addEventListener("keydown", (event) => this.press(event), { capture: true }); // Before the player.
  }

  /** @param {Article} article Python has rendered it, and has kept the teacher's text as text. */
  write({ opening, steps, following }) {
    this.steps = steps.map(({ title, words, question, choices }, n) => {
      const step = element("section", { innerHTML: `<h2>${title}</h2>${words}` });
      if (question !== null) step.append(this.form(n, question, choices));
      return step;
    });
    if (following) {
      const link = element("a", { href: following[0] }, following[1]);
      this.steps.at(-1)?.append(element("p", {}, "Next guide: ", link));
    }
    this.words.replaceChildren(element("header", { innerHTML: opening }), ...this.steps);
    for (const passage of this.words.children) this.page.glossary.mark(passage);
    this.marked = -1;
  }

  /** @param {number} step @param {string} question @param {string[]} choices */
  form(step, question, choices) {
    const box = element("input", { autocomplete: "off", maxLength: 200, ariaLabel: "Your answer" });
    const buttons = choices.map((innerHTML, value) => element("button", { innerHTML, value }));
    const entries = element("div", {}, ...choices.length ? buttons : [box, element("button", {}, "Check")]);
    const answer = (/** @type {string | null} */ given) => this.page.send({ type: "answer", step, given });
    const reveal = element("button", { type: "button", onclick: () => answer(null) }, "Show the answer");
    const form = element(
      "form",
      {},
      element("p", { innerHTML: question }),
      entries,
      element("output"),
      reveal,
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      answer(choices.length ? /** @type {HTMLButtonElement} */ (event.submitter).value : box.value);
    };
    return form;
  }

  /** @param {View} view */
  show({ reading, article, options }) {
    const { page } = this;
    const before = this.reading;
    const { dataset } = page.main;
    const look = !reading ? "" : options.present ? "presented" : "read";
    const resized = dataset.guide !== look;
    dataset.guide = look;
    this.reading = reading;
    if (!reading) return;
    if (article) this.write(article);
    page.find(".lcnn-guide [data-do=reset]").hidden = !reading.strayed;
    const moved = reading.step !== before?.step || reading.beat !== before.beat || Boolean(article);
    const isAnswer = reading.beat > reading.lights.length;
    if (moved && !isAnswer) page.pin = ""; // The player starts afresh, even on the same scene.
    this.hasMoved ||= moved;
    const isLatest = !page.connection.events.some(({ type }) => type === "open");
    if (isLatest && (reading.step !== this.marked || resized)) this.scrollTo(reading.step);
    for (const each of this.words.querySelectorAll("[data-phrase][aria-current]")) each.ariaCurrent = null;
    const phrase = this.steps[reading.step].querySelector(`[data-phrase="${reading.beat}"]`);
    if (phrase) phrase.ariaCurrent = "true";
    if (phrase && moved) this.bring(phrase);
    this.steps.forEach((step, n) => this.showVerdict(step, reading.verdicts[n], !article));
    if (moved && reading.ends && options.present) this.scrollBy(Math.max(0, this.unseen + MARGIN));
    this.dimNext();
  }

  /** How far the marked step reaches below the words' room, in pixels. */
  get unseen() {
    const last = this.steps[this.marked]?.lastElementChild ?? this.words;
    return last.getBoundingClientRect().bottom - this.words.getBoundingClientRect().bottom;
  }

  dimNext() {
    const isPresented = this.page.main.dataset.guide === "presented";
    const ends = isPresented ? this.reading?.ends : this.marked === this.steps.length - 1 && this.unseen <= 1;
    this.page.find(".lcnn-guide [data-by='1']").ariaDisabled = String(Boolean(ends));
  }

  /** Where the picture is taller than its room, as on a phone, a step opens on its subject. */
  bringSubject() {
    const { player, view, main } = this.page;
    if (!this.reading || !this.hasMoved || !player.drawnFor || view?.progress) return;
    this.hasMoved = false;
    const { element } = player.stage;
    const phrases = this.steps[this.reading.step].querySelectorAll("[data-panel]");
    const named = Array.from(phrases, (phrase) => Number(phrase.getAttribute("data-panel")));
    const lines = player.stage.subjectOf(named, player.part?.marks ?? []).map(({ frame }) => frame.y);
    const frames = player.stage.panels.map(({ frame }) => frame).filter(({ y }) => lines.includes(y));
    const top = Math.min(...frames.map(({ y }) => y));
    const foot = Math.max(...frames.map(({ y, height }) => y + height));
    const sheet = this.words.getBoundingClientRect();
    const isBelow = sheet.width > main.clientWidth / 2;
    const above = player.options.present ? 0 : MENU;
    const room = (isBelow ? sheet.top - player.find("[data-readout]").offsetHeight : innerHeight) - above;
    if (!isBelow && element.getBoundingClientRect().top + foot < innerHeight) return;
    const centred = Math.min(top, (top + foot - room) / 2, element.offsetHeight - room);
    element.style.scrollMarginTop = `${above - (foot > room ? Math.max(0, centred) : 0)}px`;
    element.scrollIntoView({ block: "start" });
  }

  /** @param {HTMLElement} step @param {Reading["verdicts"][number] | undefined} verdict @param {boolean} isNews */
  showVerdict(step, verdict, isNews) {
    const form = step.querySelector("form");
    const output = form?.querySelector("output");
    if (!form || !output || form.dataset.shown === JSON.stringify(verdict ?? null)) return;
    Object.assign(form.dataset, { shown: JSON.stringify(verdict ?? null), verdict: verdict?.kind ?? "" });
    output.innerHTML = verdict?.message ?? "";
    this.page.glossary.mark(output);
    for (const box of form.querySelectorAll("input")) box.value ||= verdict?.given ?? "";
    for (const choice of form.querySelectorAll("button[value]")) {
      choice.ariaPressed = String(choice.getAttribute("value") === verdict?.given);
    }
    form.classList.remove("crowded"); // A presented answer that has no room takes that of the choices.
    form.classList.toggle("crowded", verdict?.given === null && step.offsetHeight > this.words.clientHeight);
    if (verdict && isNews) this.bring(output);
  }

  /** @param {number} step */
  mark(step) {
    this.marked = step;
    this.steps.forEach((each, n) => each.ariaCurrent = n === step ? "step" : null);
    this.page.find(".lcnn-guide .turner span").textContent = `${step + 1} / ${this.steps.length}`;
  }

  /** @param {number} step */
  scrollTo(step) {
    this.mark(step);
    this.scrollBy((step && this.steps[step].offsetTop) - this.words.scrollTop);
  }

  /** On a turned phone the words flow anew, and the same scroll would show another step. */
  keepPlace() {
    const { offsetWidth } = this.words;
    if (this.reading && this.width && offsetWidth !== this.width) this.scrollTo(this.marked);
    this.width = offsetWidth;
  }

  /** An element that a host moves loses its scroll. */
  repaint() {
    if (this.reading && !this.words.scrollTop) this.scrollTo(this.marked);
    this.bringSubject();
  }

  /** @param {number} pixels */
  scrollBy(pixels) {
    this.words.scrollTop += pixels;
    this.rests = this.words.scrollTop;
  }

  /** @param {Element} target */
  bring(target) {
    const { top, bottom } = target.getBoundingClientRect();
    const room = this.words.getBoundingClientRect();
    this.scrollBy(Math.max(0, bottom + MARGIN - room.bottom) + Math.min(0, top - room.top));
  }

  followScroll() {
    const { scrollTop, clientHeight } = this.words;
    if (!this.reading || scrollTop === this.rests || this.page.player.options.present) return;
    this.rests = -1;
    const line = scrollTop && scrollTop + READING_LINE * clientHeight;
    this.open(Math.max(0, this.steps.findLastIndex(({ offsetTop }) => offsetTop <= line)));
  }

  /** @param {number} step */
  open(step) {
    if (step === this.marked) return;
    this.mark(step);
    this.page.open(this.page.slug, step ? `step=${step + 1}` : "");
  }

  /** The rest of a long step comes before the next one. @param {number} by */
  turn(by) {
    const { words, unseen } = this;
    const step = this.marked + by;
    if (this.page.player.options.present) this.advance(by);
    else if (by > 0 && unseen > 1) this.scrollBy(Math.min(unseen + MARGIN, 0.8 * words.clientHeight));
    else if (this.steps[step]) {
      this.open(step);
      this.scrollTo(step);
    }
  }

  /** While predicting, a press first reveals the result. @param {number} by */
  advance(by) {
    const { player, connection } = this.page;
    if (by > 0 && player.predicting && !player.revealed && !connection.events.length) player.step(1);
    else this.page.send({ type: "advance", by });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const by = CLICKER[event.key];
    const isCovered = document.querySelector("dialog:modal");
    if (!by || !this.reading || event.ctrlKey || event.metaKey || isCovered) return;
    event.preventDefault();
    event.stopPropagation();
    this.advance(by);
  }

  /** Over a picture that is all in view, the wheel moves the words. @param {WheelEvent} event */
  wheel(event) {
    const { top, bottom } = this.page.find(".picture").getBoundingClientRect();
    if (!this.reading || event.ctrlKey || top < 0 || bottom > innerHeight) return;
    event.preventDefault();
    this.words.scrollTop += event.deltaY;
  }

  /** The step and the phrase that an element is in; −1 and 0 for none. @param {EventTarget | null} target */
  placeOf(target) {
    const inside = /** @type {Element | null} */ (target);
    const phrase = Number(inside?.closest("[data-phrase]")?.getAttribute("data-phrase") ?? 0);
    return { step: this.steps.findIndex((each) => each.contains(inside)), phrase };
  }

  /** @param {EventTarget | null} target */
  light(target) {
    const { step, phrase } = this.placeOf(target);
    const { reading, page: { player } } = this;
    const choice = step === reading?.step ? reading.lights[phrase - 1] : null;
    if (player.stage) player.point(choice ?? undefined, undefined);
  }

  /** @param {MouseEvent} event */
  click(event) {
    const { step, phrase } = this.placeOf(event.target);
    if (phrase) {
      event.preventDefault();
      this.mark(step);
      this.page.send({ type: "phrase", step, phrase });
    } else if (step >= 0 && !(/** @type {Element} */ (event.target).closest("a, .term"))) this.open(step);
  }
}
