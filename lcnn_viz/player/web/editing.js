// Typing over a cell and drawing on a panel. The page works out what either means.
/** @import { Player } from "./player.js" */
/** @import { StagePanel } from "./stage.js" */
import { css } from "./colours.js";

/** @param {Player} player @param {string} [typed] The key that opened the editor. */
export function openEditor(player, typed) {
  const { part, choice, stage, send } = player;
  if (!part?.editor || !send) return;
  player.choose(choice);
  const { name, panel, cell, value, item } = part.editor;
  const [index] = Array.from(stage.expressions.value(item));
  const box = stage.panels[panel].boxOf(stage.expressions.value(cell)[0]);
  if (!box?.width) return;
  const input = player.find(".editor");
  const width = Math.max(box.width, 56);
  const height = Math.max(box.height, 28);
  let wasTyped = Boolean(typed); // Even the number on show is then kept, whatever else changes.
  Object.assign(input, { hidden: false, value: typed ?? String(stage.expressions.value(value)[0]) });
  Object.assign(input.style, {
    left: `${Math.max(0, box.x + (box.width - width) / 2)}px`,
    top: `${box.y + (box.height - height) / 2}px`,
    width: `${width}px`,
    height: `${height}px`,
  });
  input.focus();
  if (!typed) input.select();
  input.oninput = () => wasTyped = true;
  input.onkeydown = (event) => {
    if (event.key === "Escape") wasTyped = false;
    if (["Escape", "Enter", "PageUp", "PageDown"].includes(event.key)) player.root.focus();
  };
  input.onblur = () => {
    input.hidden = true;
    if (wasTyped) send({ type: "edit", name, index, text: input.value });
  };
}

/** @param {Player} player @param {HTMLElement} element @param {(event: MouseEvent) => [number, number]} place */
export function listenForStrokes(player, element, place) {
  /** The panel's number, since each stroke brings a new scene. */
  let drawingOn = -1;
  let last = [0, 0];
  /** @param {PointerEvent} event @param {StagePanel} panel */
  const inCells = (event, { body, unitX, unitY }) => {
    const [x, y] = place(event);
    return [(x - body.x) / unitX, (y - body.y) / unitY];
  };
  /** @param {PointerEvent} event @param {number} least How far the pen must have moved, as a share of the panel. */
  const extend = (event, least) => {
    const panel = player.stage?.panels[drawingOn];
    if (!panel) return;
    const point = inCells(event, panel);
    if (Math.hypot(point[0] - last[0], point[1] - last[1]) < least * panel.data.width) return;
    const [from, to] = [last, point].map(([x, y]) => panel.box(x, y));
    player.stage.top.lines(
      [[from.x, from.y, to.x, to.y]],
      css(player.stage.theme.ink),
      panel.body.width / 16,
    );
    player.send?.({ type: "stroke", name: panel.data.brush, start: last, end: point });
    last = point;
  };
  element.addEventListener("pointerdown", (event) => {
    const panel = player.stage?.panelAt(...place(event));
    if (!panel?.data.brush || !player.send) return;
    drawingOn = player.stage.panels.indexOf(panel);
    last = inCells(event, panel);
    element.setPointerCapture(event.pointerId);
    extend(event, 0);
  });
  // A finger on the pad draws. Beside it, the page still scrolls.
  element.addEventListener("touchstart", (event) => drawingOn < 0 || event.preventDefault(), {
    passive: false,
  });
  element.addEventListener("pointermove", (event) => extend(event, 0.07));
  element.addEventListener("pointerup", (event) => extend(event, 0.01));
  element.addEventListener("lostpointercapture", () => drawingOn = -1);
}
