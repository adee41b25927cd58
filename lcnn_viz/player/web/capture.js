// Frames for export. A twin of the stage draws them out of sight, so nothing on the screen moves or shows.
/** @import { Player } from "./player.js" */
/** @import { Frames, Wanted } from "./types.d.ts" */
import { Pen } from "./pen.js";
import { writeReadout } from "./readout.js";
import { boxAround, Recording } from "./recording.js";
import { Stage } from "./stage.js";

const MOST_FRAMES = 48; // They travel to the page in one message.

/** @typedef {{ index: number, predict: "off" | "hidden" | "revealed" }} Moment */

/** What is on screen. @param {Player} player @param {Wanted} wanted */
export const captureStill = (player, wanted) =>
  capture(player, wanted, [{ index: player.choice.index, predict: player.predict }], true);

/** What → would show: every step, or the next few if there are many. @param {Player} player @param {Wanted} wanted */
export function captureSteps(player, wanted) {
  const { kind, index } = player.choice;
  const count = player.kindNamed(kind)?.count ?? 1;
  /** @type {Moment["predict"][]} */
  const phases = player.predicting ? ["hidden", "revealed"] : ["off"];
  const length = Math.min(count, MOST_FRAMES / phases.length);
  const first = length < count ? index : 0;
  const steps = Array.from(
    { length },
    (_, i) => phases.map((predict) => ({ index: (first + i) % count, predict })),
  );
  const isAsked = player.stage.scene.asks.includes(kind);
  return isAsked ? captureAsked(player, wanted, steps) : capture(player, wanted, steps.flat(), false);
}

/** Each step has a scene of its own, so the player goes through them. @param {Player} player @param {Wanted} wanted @param {Moment[][]} steps */
async function captureAsked(player, wanted, steps) {
  const start = player.chosen;
  const captured = [];
  const goTo = async (/** @type {number} */ index) => {
    player.choose({ kind: start.kind, index });
    while (player.root.closest("[data-waiting=true]")) await new Promise(requestAnimationFrame);
  };
  for (const moments of steps) {
    await goTo(moments[0].index);
    captured.push(await capture(player, wanted, moments, false));
  }
  await goTo(start.index);
  const boxes = captured.map(({ box }) => box);
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  const height = Math.max(...boxes.map((box) => box.y + box.height)) - y;
  return { ...captured[0], frames: captured.flatMap(({ frames }) => frames), box: { x, y, width, height } };
}

/**
 * Of a large tensor, the values are fetched as they are looked up. Then the frames are drawn again.
 * @param {Player} player @param {Wanted} wanted @param {Moment[]} moments @param {boolean} isStill @returns {Promise<Frames>}
 */
async function capture(player, wanted, moments, isStill) {
  const frames = await record(player, wanted, moments, isStill);
  if (!player.stage.expressions.isWaiting) return frames;
  while (player.stage.expressions.isWaiting) await new Promise(requestAnimationFrame);
  return capture(player, wanted, moments, isStill);
}

/** @param {Player} player @param {Wanted} wanted @param {Moment[]} moments @param {boolean} isStill @returns {Promise<Frames>} */
async function record(player, wanted, moments, isStill) {
  const { stage, choice: { kind } } = player;
  const held = { ...player.held };
  const room = player.find(".room");
  const parts = player.kindNamed(kind)?.parts ?? [];
  const offscreen = document.createElement("div");
  offscreen.className = "offscreen";
  offscreen.style.width = `${room.clientWidth}px`;
  offscreen.innerHTML = player.find("template").innerHTML;
  player.root.append(offscreen);
  const [caption, picture, readout] = /** @type {HTMLElement[]} */ ([...offscreen.children]);
  const twin = twinOf(stage, picture, wanted, isStill);
  const { scene, theme } = twin;
  const pointedAt = twin.panels.find((_, n) => isStill && stage.panels[n] === player.pointedAt);
  const [base, top] = [new Recording(), new Recording()];
  [twin.base, twin.top] = [base, top].map((each) => new Pen(/** @type {any} */ (each), theme));
  const [heading, ...details] = scene.caption.split(/(?=\n)/);
  caption.append(Object.assign(document.createElement("b"), { textContent: heading }), ...details);
  try {
    twin.expressions.select(held);
    await twin.draw(room.clientWidth, room.clientHeight);
    if (twin.enlarged < 0 && (wanted.omitted.length || !wanted.readout)) {
      // The panels are centred in the room. Take away what is spare, so that the legend comes close.
      const spare = 2 *
        Math.min(...twin.panels.filter((each) => twin.shows(each)).map(({ frame }) => frame.y));
      base.take();
      await twin.draw(room.clientWidth, room.clientHeight - Math.max(0, spare - theme.em));
    }
    const legend = base.take();
    copyLines(twin.figure, base);
    const edges = base.take();
    const hasReadout = wanted.readout && parts.length > 0;
    let height = twin.height;
    const frames = moments.map(({ index, predict }) => {
      const part = parts.find((part) => index < part.first + part.count);
      twin.expressions.select({ ...held, [kind]: index });
      twin.lettered.clear();
      twin.paint(part?.marks ?? [], pointedAt, predict);
      if (hasReadout) writeReadout(readout, part, twin, predict === "hidden");
      caption.hidden = Boolean(readout.textContent?.includes(scene.caption));
      for (const words of [caption, readout]) copyText(words, picture, twin.top);
      if (hasReadout) height = Math.max(height, twin.height + readout.offsetHeight);
      return [...edges, ...legend, ...base.take(), ...top.take()];
    });
    if (!hasReadout) return { frames, box: boxAround(frames.flat(), theme.em / 2), paper: theme.paper };
    const [width, above] = [twin.width, caption.offsetHeight];
    const wash = getComputedStyle(readout).backgroundColor;
    twin.base.fill({ x: 0, y: twin.height, width, height: height - twin.height }, wash);
    const box = { x: 0, y: -above, width, height: above + height };
    return { frames: frames.map((drawn) => [...base.drawn, ...drawn]), box, paper: theme.paper };
  } finally {
    if (twin.hasTraces) globalThis.Plotly?.purge(twin.figure);
    offscreen.remove();
  }
}

/** The same scene, scrolled to the same cells. @param {Stage} stage @param {HTMLElement} element @param {Wanted} wanted @param {boolean} isStill */
function twinOf(stage, element, { omitted, legend }, isStill) {
  const twin = new Stage(
    element,
    { ...stage.scene, ...legend ? {} : { legend: [], scales: [] } },
    stage.theme,
  );
  Object.assign(twin, {
    enlarged: stage.enlarged,
    omitted,
    camera: stage.camera,
    isPresented: stage.isPresented,
  });
  twin.zoom.carryOn(stage.zoom);
  stage.panels.forEach((panel, n) => {
    twin.panels[n].origin = panel.origin;
    const revealed = stage.revealed.get(panel);
    if (revealed && isStill) twin.revealed.set(twin.panels[n], new Set(revealed));
  });
  return twin;
}

/** Copy the straight lines that Plotly drew. @param {HTMLElement} figure @param {Recording} recording */
function copyLines(figure, recording) {
  for (const line of figure.querySelectorAll("path[d^=M]")) {
    const style = getComputedStyle(line);
    const group = line.closest(".trace") ?? line;
    const opacity = Number(getComputedStyle(group).opacity);
    recording.path = line.getAttribute("d") ?? "";
    recording.lineWidth = parseFloat(style.strokeWidth);
    recording.setLineDash((style.strokeDasharray.match(/[\d.]+/g) ?? []).map(Number));
    Object.assign(recording, { fillStyle: style.fill, globalAlpha: opacity * Number(style.fillOpacity) });
    if (style.fill !== "none") recording.fill();
    Object.assign(recording, {
      strokeStyle: style.stroke,
      globalAlpha: opacity * Number(style.strokeOpacity),
    });
    if (style.stroke !== "none" && recording.lineWidth) recording.stroke();
  }
  recording.globalAlpha = 1;
}

/** Copy an element's words to where the browser set them. @param {HTMLElement} element @param {HTMLElement} picture @param {Pen} pen */
function copyText(element, picture, pen) {
  const origin = picture.getBoundingClientRect();
  /** @param {DOMRect} box */
  const moved = ({ x, y, width, height }) => ({ x: x - origin.x, y: y - origin.y, width, height });
  for (const span of element.querySelectorAll("span")) {
    for (const box of span.getClientRects()) pen.fill(moved(box), getComputedStyle(span).backgroundColor);
  }
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = texts.nextNode(); node?.parentElement; node = texts.nextNode()) {
    const { fontWeight, fontSize, fontFamily, color } = getComputedStyle(node.parentElement);
    pen.context.font = pen.currentFont = `${fontWeight} ${fontSize} ${fontFamily}`;
    for (const line of linesOf(node)) {
      const { x, y, width, height } = moved(line.getBoundingClientRect());
      pen.write(String(line).replaceAll(/\s+/g, " "), x, y + height * 0.54, color, "left", width);
    }
  }
}

/** The stretches of a text that each stay on one line, without the spaces at their ends. @param {Node} node */
function linesOf(node) {
  /** @type {Range[]} */
  const lines = [];
  let level = NaN;
  for (const { index, 0: character } of node.textContent?.matchAll(/\S/gu) ?? []) {
    const range = new Range();
    range.setStart(node, index);
    range.setEnd(node, index + character.length);
    const { top } = range.getBoundingClientRect();
    if (top === level) lines.at(-1)?.setEnd(node, range.endOffset);
    else lines.push(range);
    level = top;
  }
  return lines;
}
