// The pointer, the keys and the bar of buttons.
/** @import { Player } from "./player.js" */
import { isDark } from "./colours.js";
import { drawnAxis, listenForCoordinates, moveAlong, selectedCell } from "./coordinates.js";
import { listenForStrokes, openEditor } from "./editing.js";
import { drawnPages, listPanels, paintedSteps, saveStill } from "./exports.js";
import { listenForTurning, toggleUnrolled, turnBy } from "./turning.js";
import { listenForZooming, panBy, zoomBy } from "./zooming.js";

/** What each button does, by its `data-do`. @type {Record<string, (player: Player) => void>} */
const COMMANDS = {
  back: (player) => player.step(-1),
  next: (player) => player.step(1),
  play: (player) => player.play(!player.playing),
  first: (player) => player.choose({ kind: player.choice.kind, index: 0 }),
  last: (player) => player.choose({ kind: player.choice.kind, index: Number(player.find(".scrub").max) - 1 }),
  nextKind: (player) => switchKind(player, 1),
  previousKind: (player) => switchKind(player, -1),
  up: (player) => moveAlong(player, drawnAxis(player, 0), -1),
  down: (player) => moveAlong(player, drawnAxis(player, 0), 1),
  left: (player) => moveAlong(player, drawnAxis(player, 1), -1),
  right: (player) => moveAlong(player, drawnAxis(player, 1), 1),
  unroll: toggleUnrolled,
  turnLeft: (player) => player.stage.space ? turnBy(player, 0.15, 0) : panBy(player, -0.25),
  turnRight: (player) => player.stage.space ? turnBy(player, -0.15, 0) : panBy(player, 0.25),
  zoomIn: (player) => zoomBy(player, 2),
  zoomOut: (player) => zoomBy(player, 0.5),
  zoomAll: (player) => zoomBy(player, 0),
  go: (player) => player.find(".go input").focus(),
  keys: (player) => player.find("#lcnn-keys").togglePopover(),
  pin: (player) => player.pin(player.choice),
  enlarge: (player) => {
    const { panels, enlarged } = player.stage;
    player.enlarge(panels.findIndex(({ data }, n) => n > enlarged && !data.titleBeside && !data.solids));
  },
  release: (player) => {
    if (player.stage.enlarged >= 0) player.enlarge(-1);
    else if (player.options.present) COMMANDS.present(player);
    else player.pin(undefined);
  },
  edit: (player) => openEditor(player),
  predict: (player) => {
    player.predicting = !player.predicting;
    player.stage.revealed.forEach((cells) => cells.clear());
    player.choose(player.choice);
    player.describe();
  },
  present: (player) => {
    if (player.send) act(player, "present");
    else player.show(player.stage.scene, { ...player.options, present: !player.options.present });
  },
  share: (player) => act(player, "share"),
  html: (player) => act(player, "html"),
  export: (player) => {
    listPanels(player);
    player.find("#lcnn-export").showPopover();
  },
  png: (player) => saveStill(player, "png"),
  svg: (player) => saveStill(player, "svg"),
  pdf: async (player) => act(player, "pdf", await drawnPages(player, true)),
  beamer: async (player) => act(player, "beamer", await drawnPages(player, false)),
  gif: async (player) => act(player, "gif", { ...await paintedSteps(player), speed: player.speed }),
};

/** Clickers send Page Up and Page Down. @type {Record<string, string>} */
const KEYS = {
  ArrowLeft: "back",
  PageUp: "back",
  ArrowRight: "next",
  PageDown: "next",
  " ": "play",
  Home: "first",
  End: "last",
  ArrowDown: "nextKind",
  ArrowUp: "previousKind",
  Enter: "pin",
  Escape: "release",
  e: "edit",
  p: "predict",
  g: "go",
  z: "enlarge",
  u: "unroll",
  "[": "turnLeft",
  "]": "turnRight",
  "+": "zoomIn",
  "=": "zoomIn",
  "-": "zoomOut",
  _: "zoomOut",
  a: "zoomAll",
  "?": "keys",
};
/** @type {Record<string, string>} */
const SHIFTED_KEYS = { ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };
const USES_ARROWS =
  "input:not([type=checkbox], [type=file]), textarea, select, [contenteditable], [role=slider], [role=tab]";
const TAKES_KEYS = "a, button, input, select, summary, textarea, [data-scene]";

/** A clicker's keys work anywhere on the page. The others would scroll it, so they need the focus. @param {Player} player @param {KeyboardEvent} event */
function hears({ root, stage, options }, event) {
  const target = /** @type {Element} */ (event.composedPath()[0]);
  const { key } = event;
  if (!stage || !root.isConnected || event.ctrlKey || event.metaKey || event.altKey) return false;
  if (target.closest("dialog:modal") || key === "Escape" && root.querySelector(":popover-open")) return false;
  if (key === "PageUp" || key === "PageDown") return stage.scene.kinds.length > 0;
  if (target.matches(USES_ARROWS)) return false;
  if (key === "ArrowLeft" || key === "ArrowRight") return stage.scene.kinds.length > 0;
  if (target.matches("button, a, summary, input") && (key === " " || key === "Enter")) return false;
  return options.present || root.contains(target) && !target.matches("[data-readout]");
}

/** @param {Player} player @param {string} name */
function act(player, name, more = {}) {
  player.send?.({
    type: "action",
    name,
    ...player.chosen,
    ...more,
  });
}

/** @param {Player} player @param {number} by */
function switchKind(player, by) {
  const names = player.stage.scene.kinds.map(({ name }) => name);
  const kind = names.at((names.indexOf(player.choice.kind) + by) % names.length);
  if (kind) player.choose({ kind, index: player.held[kind] });
}

/** @param {Player} player */
export function listen(player) {
  const stage = player.find(".stage");
  /** @param {MouseEvent} event @returns {[number, number]} */
  const place = (event) => {
    const { left, top } = stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  stage.onpointermove = (event) => {
    if (!player.stage || event.pointerType === "touch") return;
    const choice = player.stage.choiceAt(...place(event));
    const panel = player.stage.panelAt(...place(event));
    stage.style.cursor = panel?.data.brush ? "crosshair" : choice ? "pointer" : "";
    if (player.stage.titleAt(...place(event)) >= 0) {
      stage.style.cursor = player.stage.enlarged < 0 ? "zoom-in" : "zoom-out";
    }
    player.point(choice, panel);
  };
  stage.onpointerleave = () => player.stage && player.point(undefined, undefined);
  stage.onclick = (event) => {
    if (
      !player.stage || event.detail > 1 || player.stage.panelAt(...place(event))?.data.brush && player.send
    ) return;
    const titled = player.stage.titleAt(...place(event));
    if (titled < 0) player.pin(player.stage.choiceAt(...place(event)));
    else player.enlarge(player.stage.enlarged < 0 ? titled : -1);
  };
  stage.ondblclick = () => openEditor(player);
  listenForStrokes(player, stage, place);
  listenForTurning(player, stage);
  listenForZooming(player, stage, place);

  listenForCoordinates(player);

  document.addEventListener("keydown", (event) => {
    if (!hears(player, event)) return;
    const command = event.shiftKey && SHIFTED_KEYS[event.key] || KEYS[event.key];
    if (/^[-\d.]$/.test(event.key) && player.part?.editor) openEditor(player, event.key);
    else if (command) COMMANDS[command](player);
    else return;
    event.preventDefault();
    // Whoever steps with the arrows means the picture by Enter and Esc too.
    if (event.key.startsWith("Arrow") && !document.activeElement?.closest(TAKES_KEYS)) {
      player.root.focus({ preventScroll: true });
    }
  }, { capture: true, signal: player.listening.signal });
  player.find(".bar").onclick = ({ target }) => {
    const button = /** @type {Element} */ (target).closest("button");
    const { do: command, action } = button?.dataset ?? {};
    /** @type {HTMLElement | null | undefined} */ (button?.closest("[popover]"))?.hidePopover();
    if (command) COMMANDS[command](player);
    if (action) act(player, action);
  };
  const [scrub, kinds, speed] = [".scrub", ".kinds", ".speed"].map((name) => player.find(name));
  scrub.oninput = () => player.choose({ kind: player.choice.kind, index: Number(scrub.value) - 1 });
  kinds.onchange = () => player.choose({ kind: kinds.value, index: player.held[kinds.value] });
  speed.onchange = () => {
    player.speed = Number(speed.value);
    player.schedule();
  };
}

/** Fit the bar to a new scene. @param {Player} player */
export function setUpControls(player) {
  const { root, stage: { scene } } = player;
  const live = Boolean(player.send);
  root.ariaLabel =
    `${scene.title}. Left and right arrows step, up and down pick what to step through, space plays, ? lists the keys.`;
  root.classList.toggle("offline", !live);
  player.find(".bar").style.colorScheme = isDark(player.stage.theme.paper) ? "dark" : "light";
  root.classList.toggle("still", !scene.kinds.length);
  player.find(".zoom").hidden = !player.stage.zoom.isPossible;
  root.classList.toggle("acting", Object.keys(scene.actions).length > 0);
  refill(player.find(".kinds"), scene.kinds.map(({ name, plural }) => new Option(plural, name)));
  player.find(".kinds").hidden = scene.kinds.length < 2;
  player.find("[data-do=edit]").hidden = !scene.kinds.some(({ parts }) => parts.some((part) => part.editor));
  refill(player.find("[data-do=present]"), [new Text(player.options.present ? "Leave" : "Present")]);
  refill(
    player.find(".actions"),
    Object.keys(scene.actions).map((name) => {
      const made = Object.assign(document.createElement("button"), { type: "button", className: "primary" });
      made.dataset.action = name;
      return root.querySelector(`[data-action="${name}"]`) ?? made;
    }),
  );
  labelActions(player);
}

/** A label may name what was chosen, as "Save epoch 12" does. @param {Player} player */
export function labelActions({ root, held, stage: { scene, expressions } }) {
  for (const [name, label] of Object.entries(scene.actions)) {
    if (typeof label === "number") expressions.select(held);
    const text = typeof label === "number" ? String(expressions.value(label)[0]) : label;
    const button = root.querySelector(`[data-action="${name}"]`);
    if (button && button.textContent !== text) button.textContent = text;
  }
}

/** Equal children stay, with the focus and their layout. @param {Element} parent @param {Node[]} children */
function refill(parent, children) {
  const old = parent.childNodes;
  if (old.length !== children.length || children.some((each, n) => !each.isEqualNode(old[n]))) {
    parent.replaceChildren(...children);
  }
}

/** Fit the bar to the selection. @param {Player} player */
export function refreshControls(player) {
  const { kind, index } = player.choice;
  Object.assign(player.find(".scrub"), { max: player.kindNamed(kind)?.count ?? 1, value: index + 1 });
  player.find(".kinds").value = kind;
  const box = player.find(".go input");
  if (!box.matches(":focus") && !player.complaint) box.value = selectedCell(player);
  player.find("[data-do=play]").ariaPressed = String(player.playing);
  player.find("[data-do=predict]").ariaPressed = String(player.predicting);
  player.find("[data-do=enlarge]").ariaPressed = String(player.stage.enlarged >= 0);
  const { width, narrowest } = player.stage.zoom;
  player.find("[data-do=zoomIn]").ariaDisabled = String(width <= narrowest);
  for (const name of ["zoomOut", "zoomAll"]) {
    player.find(`[data-do=${name}]`).ariaDisabled = String(width === 1);
  }
  player.find("[data-do=edit]").disabled = !player.part?.editor;
}
