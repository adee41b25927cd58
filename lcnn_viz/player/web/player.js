// The player's state: which scene, what is selected, and whether it is pinned or playing.
/** @import { Choice, Definer, Options, Part, SceneData, Send } from "./types.d.ts" */
/** @import { StagePanel } from "./stage.js" */
import { readTheme } from "./colours.js";
import { labelActions, listen, refreshControls, setUpControls } from "./controls.js";
import { describe } from "./description.js";
import { writeReadout } from "./readout.js";
import { Stage } from "./stage.js";
import { followScene } from "./turning.js";

const SAVED_ALONE = "A saved page has the numbers of one selection. The lcnn-viz app shows the others.";
/** The share of the window's height that the picture gives up for a long readout. A longer one is scrolled to. */
const READOUT_SHARE = { page: 0.27, presented: 0.45 };
const LONG_READOUT = 500; // Characters. Unless it is presented, a longer one is set smaller.

export class Player {
  /** @param {HTMLElement} root The markup of player.html. @param {Send} [send] */
  constructor(root, send) {
    this.root = root;
    this.send = send;
    /** @type {Stage} */
    this.stage;
    /** @type {Options} */
    this.options = { pin: null };
    /** The last index chosen of each kind, and the kind that the transport steps through. */
    this.held = /** @type {Record<string, number>} */ ({});
    this.kind = "";
    /** @type {Choice | undefined} */
    this.hover = undefined;
    /** @type {StagePanel | undefined} */
    this.pointedAt = undefined;
    this.pinned = this.playing = false;
    this.predicting = this.revealed = false;
    /** It stands in the readout until the student selects something. */
    this.complaint = "";
    /** The page's glossary. @type {Definer | undefined} */
    this.define = undefined;
    /** Whether the selection is still the one that the scene opened on. */
    this.isUntouched = true;
    /** The tallest that the readout has been, in pixels, when the picture was laid out. */
    this.readoutHeight = 0;
    this.speed = 1;
    this.timer = this.gliding = this.zooming = 0;
    /** The places of the Unroll slider that were sent to the page. @type {Set<number>} */
    this.ownUnrolls = new Set();
    this.drawnFor = this.reported = "";
    this.drawing = Promise.resolve();
    this.observer = new ResizeObserver(() => requestAnimationFrame(() => this.stage && this.draw()));
    this.observer.observe(this.find(".room"));
    this.listening = new AbortController();
    listen(this);
    Object.assign(root, { player: this }); // For other scripts of the page.
  }

  /** @param {string} selector */
  find(selector) {
    return /** @type {HTMLInputElement} */ (this.root.querySelector(selector));
  }

  /** Show a scene. The selection stays where it is if the new scene still has it. @param {SceneData} scene @param {Options} options */
  show(scene, options) {
    const before = this.stage;
    const last = this.options;
    this.options = options;
    this.root.classList.toggle("present", Boolean(options.present));
    const theme = readTheme(this.root);
    if (scene !== before?.scene || JSON.stringify(theme) !== JSON.stringify(before.theme)) {
      this.stage = new Stage(this.find(".stage"), scene, theme);
      this.stage.images = before?.images.slice(0, scene.panels.length) ?? [];
      this.stage.zoom.carryOn(before?.zoom);
      if (before?.space) this.stage.camera = before.camera;
      this.stage.panels.forEach((panel, n) => {
        const old = before?.panels[n];
        const { shape, view } = panel.data;
        if (old && String([old.data.shape, old.data.view]) === String([shape, view])) {
          panel.origin = old.origin;
        }
      });
      if (before?.scene.title === scene.title && before.panels.length === scene.panels.length) {
        this.stage.enlarged = before.enlarged;
      }
      this.drawnFor = "";
    }
    const isNew = scene !== before?.scene;
    const isOther = isNew && (scene.slide !== before?.scene.slide || !this.carriesOver(before?.scene));
    if (options.jump !== last.jump || isOther) this.open();
    for (const { name, restsOn } of isNew && scene.asks.length ? scene.kinds : []) {
      if (name !== this.kind) this.held[name] = restsOn;
    }
    if (options.predict !== last.predict) this.predicting = Boolean(options.predict);
    if (this.predicting) this.playing = false;
    const { panel = 0 } = options;
    const isRebuilt = options.jump !== last.jump || scene.panels.length !== before?.panels.length;
    if (panel !== (last.panel ?? 0) || panel && isRebuilt) {
      this.stage.enlarged = panel <= scene.panels.length ? panel - 1 : -1;
      this.drawnFor = "";
    }
    const omitted = (options.hide ?? []).map((number) => number - 1);
    if (String(omitted) !== String(this.stage.omitted)) this.drawnFor = "";
    this.stage.omitted = omitted;
    this.stage.isPresented = Boolean(options.present);
    if (options.present !== last.present || scene.title !== before?.scene.title) this.readoutHeight = 0;
    setUpControls(this);
    followScene(this, before?.space?.data.unrolled);
    if (options.present && !last.present) this.root.focus({ preventScroll: true });
    this.draw() ?? this.render();
    this.describe();
    this.schedule();
  }

  /** Whether the selection outlives the last scene. Where steps are pins, it may be ahead of the page. @param {SceneData} [old] */
  carriesOver(old) {
    const { scene } = this.stage;
    const counts = (/** @type {SceneData} */ s) => String(s.kinds.map((k) => [k.name, k.count]));
    if (!old || !scene.asks.length || !old.asks.length) return old && counts(old) === counts(scene);
    return (this.pinned || this.playing) && this.held[this.kind] < (this.kindNamed(this.kind)?.count ?? 0);
  }

  open() {
    const { kinds, plays, opensOn } = this.stage.scene;
    const { pin } = this.options;
    this.held = Object.fromEntries(kinds.map(({ name }, n) => [name, n ? 0 : opensOn]));
    this.kind = pin?.kind ?? kinds[0]?.name ?? "";
    if (pin) this.held[pin.kind] = pin.index;
    this.hover = undefined;
    this.pinned = Boolean(pin);
    this.isUntouched = true;
    this.complaint = "";
    this.readoutHeight = 0;
    this.revealed = false;
    this.playing = plays && !pin && !matchMedia("(prefers-reduced-motion: reduce)").matches;
  }

  /** Redraw everything if the room has changed. The scene is aria-busy until it is whole. @returns {Promise<void> | undefined} */
  draw(sharpness = devicePixelRatio) {
    this.root.style.setProperty("--bar-height", `${this.find(".bar").offsetHeight}px`);
    this.makeRoomForReadout();
    const { clientWidth, clientHeight } = this.find(".room");
    const size = String([clientWidth, clientHeight, sharpness]);
    if (size === this.drawnFor || !clientWidth) return void this.writeReadout();
    this.drawnFor = size;
    this.stage.expressions.select(this.held);
    this.root.ariaBusy = "true";
    const drawing = this.drawing = this.stage.draw(clientWidth, clientHeight, sharpness).then(() => {
      if (drawing === this.drawing) this.root.ariaBusy = "false";
    });
    this.render();
    this.describe();
    return this.drawing;
  }

  /** It is measured with its result, so that the picture stays still when Predict reveals that. */
  makeRoomForReadout() {
    const { offsetHeight } = this.writeReadout(false);
    const share = this.options.present ? READOUT_SHARE.presented : READOUT_SHARE.page;
    if (offsetHeight <= share * innerHeight) this.readoutHeight = Math.max(this.readoutHeight, offsetHeight);
    this.root.style.setProperty("--readout-needs", `${this.readoutHeight}px`);
  }

  writeReadout(hidden = this.predict === "hidden") {
    const { stage, choice, complaint, define } = this;
    const readout = this.find("[data-readout]");
    stage.expressions.select({ ...this.held, [choice.kind]: choice.index });
    writeReadout(readout, this.part, stage, hidden, { complaint, define });
    readout.classList.toggle("long", String(readout.textContent).length > LONG_READOUT);
    return readout;
  }

  describe() {
    if (this.drawnFor) this.find(".stage").ariaLabel = describe(this.stage);
  }

  /** Show one panel alone, or with −1 all of them. @param {number} panel */
  enlarge(panel) {
    this.stage.enlarged = panel;
    this.drawnFor = "";
    this.draw();
  }

  /** What buttons act on. Pointing is only a preview, and never changes it. @returns {Choice} */
  get chosen() {
    return { kind: this.kind, index: this.held[this.kind] };
  }

  /** What is lit: the thing under the pointer, or else the one chosen. @returns {Choice} */
  get choice() {
    return this.hover ?? this.chosen;
  }

  /** What every event tells the page, so that the link follows. */
  get state() {
    return { held: { ...this.held }, predict: this.predicting, panel: this.stage.enlarged + 1 };
  }

  /** @param {string} name */
  kindNamed(name) {
    return this.stage.scene.kinds.find((kind) => kind.name === name);
  }

  /** @returns {Part | undefined} */
  get part() {
    const { kind, index } = this.choice;
    return this.kindNamed(kind)?.parts.find((part) => index < part.first + part.count);
  }

  get predict() {
    return !this.predicting ? "off" : this.revealed ? "revealed" : "hidden";
  }

  render() {
    if (!this.drawnFor) return;
    const { stage, part, choice, predict } = this;
    const readout = this.find("[data-readout]");
    labelActions(this);
    stage.expressions.select({ ...this.held, [choice.kind]: choice.index });
    stage.paint(part?.marks ?? [], this.pointedAt, predict);
    // Screen readers hear what was chosen, but not every frame of play or every cell passed over.
    readout.ariaLive = this.playing || this.hover ? "off" : "polite";
    this.writeReadout();
    readout.classList.toggle("waiting", stage.expressions.isWaiting);
    refreshControls(this);
    if (!this.hover) readout.classList.toggle("folded", readout.scrollHeight > readout.clientHeight + 2);
    const step = `${stage.scene.slide} ${choice.index}`;
    if (stage.scene.slide && step !== this.reported) this.report(0);
    this.reported = step;
  }

  /** @param {string} complaint */
  complain(complaint) {
    this.complaint = complaint;
    this.render();
  }

  /** Whether only a page could give this selection's numbers, and there is none. @param {Choice} choice */
  lacks({ kind, index }) {
    const { pin } = this.options;
    const isSaved = kind === pin?.kind && index === pin.index;
    return !this.send && this.stage.scene.asks.includes(kind) && !isSaved;
  }

  /** Tell the page which step of a slide is on show. @param {number} beyond 1 or −1 to go past an end. */
  report(beyond) {
    this.send?.({ type: "step", slide: this.stage.scene.slide, index: this.choice.index, beyond });
  }

  /** The host has filled in more of the scene's tables. */
  refresh() {
    this.stage.expressions.constants.clear();
    this.stage.lettered.clear();
    // The opening readout may have been measured before its numbers came.
    if (this.isUntouched && !this.hover && !this.playing) this.draw();
    this.render();
  }

  /** @param {Choice | undefined} choice @param {StagePanel | undefined} panel */
  point(choice, panel) {
    if (choice && this.options.pin && this.lacks(choice)) choice = undefined;
    const same = choice?.kind === this.hover?.kind && choice?.index === this.hover?.index &&
      panel === this.pointedAt;
    if (same) return;
    [this.hover, this.pointedAt] = [choice, panel];
    this.revealed = false;
    this.render();
  }

  /** Go to this selection. @param {Choice} choice */
  choose(choice) {
    this.ask(choice);
    this.stopAt(choice);
  }

  /** Pin a step, if the page has more to show of it. @param {Choice} choice */
  ask(choice) {
    if (!this.send || !this.stage.scene.asks.includes(choice.kind)) return;
    this.pinned = true;
    this.send({ type: "pin", name: "step", ...choice }, true);
  }

  /** @param {Choice} choice */
  stopAt({ kind, index }) {
    if (this.lacks({ kind, index })) return this.complain(SAVED_ALONE);
    this.complaint = "";
    this.kind = kind;
    this.held[kind] = index;
    this.isUntouched = false;
    this.hover = undefined;
    this.playing = this.revealed = false;
    this.render();
    if (this.options.present && this.find("[data-readout]").offsetHeight > this.readoutHeight) this.draw();
  }

  /** Pin a selection, or none, and tell the page so that the link follows. @param {Choice | undefined} choice */
  pin(choice) {
    if (choice || this.pinned) this.send?.({ type: "pin", ...choice });
    if (choice) this.root.dispatchEvent(new CustomEvent("pin", { detail: choice, bubbles: true }));
    this.pinned = Boolean(choice);
    this.stopAt(choice ?? this.chosen);
  }

  /** While predicting, a step forward first reveals the result. @param {number} by */
  step(by) {
    const { kind, index } = this.choice;
    const count = this.kindNamed(kind)?.count;
    if (!count) return;
    this.pointedAt = undefined;
    if (this.predicting && !this.revealed && by > 0) {
      this.revealed = true;
      this.render();
    } else if (this.stage.scene.slide && (index + by < 0 || index + by >= count)) this.report(Math.sign(by));
    else this.choose({ kind, index: (index + by % count + count) % count });
  }

  /** @param {boolean} playing */
  play(playing) {
    if (playing && this.lacks({ kind: this.kind, index: -1 })) return this.complain(SAVED_ALONE);
    this.playing = playing;
    if (playing) {
      this.pinned = this.predicting = false;
      this.hover = this.pointedAt = undefined;
    }
    this.render();
    this.schedule();
  }

  schedule() {
    clearTimeout(this.timer);
    const count = this.kindNamed(this.kind)?.count;
    if (!this.playing || !count) return;
    this.timer = setTimeout(() => {
      if (this.playing && !this.hover && !this.pointedAt) {
        this.held[this.kind] = (this.held[this.kind] + 1) % count;
        this.render();
        this.ask(this.chosen);
      }
      if (this.root.isConnected) this.schedule();
    }, this.stage.scene.pace / this.speed);
  }

  async close() {
    clearTimeout(this.timer);
    cancelAnimationFrame(this.gliding);
    cancelAnimationFrame(this.zooming);
    this.observer.disconnect();
    this.listening.abort();
    await this.drawing;
    if (this.stage?.hasTraces) globalThis.Plotly?.purge(this.stage.figure);
  }
}
