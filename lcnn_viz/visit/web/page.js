// Shows each view: the scene in the player, and the controls around it.
/** @import { Control, Host, Listener, Sender, View, VisitEvent } from "./types.d.ts" */
import { saveDownload } from "../../player/web/exports.js";
import { Player } from "../../player/web/player.js";
import { ignoreSecondClicks } from "./clicks.js";
import { Connection } from "./connection.js";
import { bringIntoView, keepingFocus } from "./dom.js";
import { Glossary } from "./glossary.js";
import { Guide } from "./guide.js";
import { followLink, showText } from "./text.js";
import { showControls } from "./widgets.js";

const TICK = 300; // Milliseconds.

/** Whether Back or Forward loaded this document. */
export const loadedByBack = () =>
  performance.getEntriesByType("navigation").some((entry) => Reflect.get(entry, "type") === "back_forward");

/** @param {string} name @param {Control[]} controls @returns {Control | undefined} */
function controlNamed(name, controls) {
  for (const control of controls) {
    const found = controlNamed(name, control.children ?? []) ?? (control.name === name ? control : undefined);
    if (found) return found;
  }
}

/** @implements {Sender} @implements {Listener} */
export class Page {
  /** @param {string} markup Of page.html. @param {Host} host */
  constructor(markup, host) {
    const made = document.createRange().createContextualFragment(markup);
    document.head.append(...made.querySelectorAll("style"));
    this.main = /** @type {HTMLElement} */ (made.firstElementChild);
    this.sidebar = /** @type {HTMLElement} */ (made.lastElementChild);
    this.main.onclick = (event) => followLink(this, event);
    ignoreSecondClicks([this.main, this.sidebar]);
    this.host = host;
    this.glossary = new Glossary(this.main);
    this.player = new Player(
      this.find("[data-scene]"),
      (event, replaces) =>
        this.send({ ...this.player.state, on: this.sceneOn, type: "", ...event }, replaces),
    );
    this.player.define = (text, given) => this.glossary.split(text, given);
    this.connection = new Connection(host, this);
    this.guide = new Guide(this);
    /** The page that the visit is on, or on its way to. */
    this.slug = "";
    /** @type {View | undefined} */
    this.view = undefined;
    /** What the scene on show is of. It may be older than the view. @type {View["on"] | undefined} */
    this.sceneOn = undefined;
    /** The pin that the visit is known to have, as JSON. */
    this.pin = "";
    /** The player's selection when the visit was last told of it, as JSON. */
    this.told = "";
    /** Whether the view on show is the answer to an upload. */
    this.followsUpload = false;
    this.timer = 0;
  }

  /** @param {string} selector */
  find(selector) {
    return /** @type {HTMLElement} */ (this.main.querySelector(selector) ??
      this.sidebar.querySelector(selector));
  }

  /** @param {string} slug @param {string} query @param {boolean} back Whether Back or Forward led here. */
  open(slug, query, back = false) {
    this.send({ type: "open", page: slug, link: `${slug}?${query}`, back });
  }

  /** @param {VisitEvent} event */
  send(event, replaces = false) {
    if (typeof event.page === "string") this.slug = event.page;
    if (event.type === "pin") this.tell(event);
    else if (!["tick", "open", "step"].includes(event.type)) this.tellSelection();
    this.main.dataset.waiting = "true";
    this.connection.send(event, replaces);
  }

  /** Stepping sends nothing, so the next event takes the selection along. */
  tellSelection() {
    const { player } = this;
    if (!player.stage || !this.view?.digest || this.selection === this.told) return;
    const { held, ...looks } = player.state;
    const event = {
      type: "select",
      on: this.sceneOn,
      ...looks,
      ...player.playing ? {} : { ...player.chosen, held },
    };
    this.tell(event);
    this.connection.send(event);
  }

  /** @param {VisitEvent} event */
  tell({ kind, index }) {
    this.pin = JSON.stringify(kind ? { kind, index } : null);
    this.told = this.selection;
  }

  get selection() {
    const { playing, kind, held, predicting, stage } = this.player;
    return JSON.stringify([playing || [kind, held], predicting, stage?.enlarged]);
  }

  /** The event names what the control on show acts on. @param {string} name @param {unknown} value */
  enter(name, value, replaces = false) {
    const { on, parts = {} } = this.view ?? {};
    const subject = controlNamed(name, Object.values(parts).flat())?.subject ?? "";
    this.send({ type: "control", name, value, on: on && { ...on, subject } }, replaces);
  }

  /** What is typed so far, for a reload to find. @param {string} name @param {string} value */
  draft(name, value) {
    this.send({ type: "draft", name, value, on: this.view?.on }, true);
  }

  /** @param {string} name @param {File[]} files */
  upload(name, files) {
    this.enter(name, {
      files: files.map((file) => [this.connection.keeper.add(file), file.name, file.size]),
    });
  }

  /** @param {string} name */
  isWaiting(name) {
    return this.connection.events.some((event) => event.name === name);
  }

  /** @param {View} view @param {Uint8Array<ArrayBuffer>} download @param {VisitEvent[]} handled */
  show(view, download, handled) {
    const { events } = this.connection;
    const { dataset } = this.main;
    if (view.text) showText(this, view.text);
    const lesson = view.reading?.lesson ?? view.page;
    if (view.page !== this.view?.page || lesson !== dataset.page) {
      this.pin = "";
      Object.assign(dataset, { page: lesson, blank: "true" });
      if (location.hash) document.getElementById(location.hash.slice(1))?.scrollIntoView();
    }
    this.view = view;
    this.guide.show(view);
    if (!events.some((event) => "page" in event)) this.slug = view.page;
    this.followsUpload = handled.some(({ value }) => value instanceof Object && "files" in value);
    const [share, label] = view.progress ?? [];
    this.showParts(label ? [{ kind: "progress", name: "", label, value: share }] : []);
    if (view.digest) this.showScene(view, events.some(({ type }) => type === "pin" || type === "select"));
    if (view.digest) this.guide.bringSubject();
    if (!view.scene && view.tables.length) this.player.refresh();
    dataset.waiting = String(
      Boolean(events.length || view.progress || view.digest && this.connection.wanted.length),
    );
    if (view.page === this.slug) this.host.arrive(view.page, view.query);
    if (!view.reading && handled.some(({ clicked }) => clicked)) bringIntoView(this.find(".picture"));
    this.glossary.refresh();
    if (view.download) saveDownload(view.download, new Blob([download]));
    clearTimeout(this.timer);
    if (view.ticks) this.timer = setTimeout(() => this.send({ type: "tick" }), TICK);
  }

  /** An entry that was given up leaves its box, so that what is shown is what is set. @param {string} text @param {string} tone */
  showStatus(text, tone) {
    this.showParts([{ kind: "note", name: "", label: "", value: text, tone }]);
    const isQueued = tone !== "error" && Boolean(this.view?.queued);
    this.main.dataset.waiting = String(isQueued || this.connection.events.length > 0);
  }

  /** @param {Control[]} status A job's progress, or trouble on the way. */
  showParts(status) {
    keepingFocus(() => {
      for (const [part, controls] of Object.entries({ ...this.view?.parts, status })) {
        showControls(this.find(`[data-part=${part}]`), controls, this);
      }
    });
  }

  /** The player goes to the pin only if the visit has moved it. @param {View} view @param {boolean} isPinOld */
  showScene({ scene, options, on }, isPinOld) {
    this.sceneOn = on;
    const { player } = this;
    const pin = JSON.stringify(options.pin);
    const jumps = !isPinOld && pin !== this.pin;
    const stepped = this.selection !== this.told && !jumps;
    const shown = scene ?? player.stage.scene;
    this.main.dataset.blank = String(!shown.panels.length);
    player.show(shown, { ...options, jump: (player.options.jump ?? 0) + Number(jumps) });
    if (jumps) this.pin = pin;
    if (!stepped) this.told = this.selection;
  }

  /** After the host has moved the page, or changed its theme. */
  repaint() {
    const { player, view, host } = this;
    if (player.stage && player.root.isConnected) player.show(player.stage.scene, player.options);
    this.guide.repaint();
    if (view?.page === this.slug) host.arrive(view.page, view.query);
  }
}
