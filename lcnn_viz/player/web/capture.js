// Pictures of the player itself, for slides: its three layers and its readout on one canvas.
/** @import { Player } from "./player.js" */
import { css } from "./colours.js";
import { Pen } from "./pen.js";

// The frames travel to the page in one message.
const [MOST_FRAMES, WIDEST] = [48, 1400];

/** @param {Player} player */
export async function saveStill(player) {
  const [href] = await capture(player, [player.choice.index], 3);
  const download = `lcnn-${player.stage.scene.title.toLowerCase().replaceAll(/\W+/g, "-")}.png`;
  Object.assign(document.createElement("a"), { href, download }).click();
}

/** Every step, or the next few if there are many. @param {Player} player */
export function captureAnimation(player) {
  const { kind, index } = player.choice, count = player.kindNamed(kind)?.count ?? 1;
  const first = count > MOST_FRAMES ? index : 0;
  return capture(
    player,
    Array.from({ length: Math.min(count, MOST_FRAMES) }, (_, i) => (first + i) % count),
    Math.min(1, WIDEST / player.stage.width),
  );
}

/** @param {Player} player @param {number[]} indices @param {number} sharpness */
async function capture(player, indices, sharpness) {
  await player.drawing;
  const { stage, choice, playing, revealed } = player,
    { width, height } = stage,
    readout = player.find("[data-readout]");
  player.play(false);
  await player.draw(sharpness);
  const figure = new Image(), known = structuredClone([...stage.revealed.values()]);
  if (stage.hasTraces) {
    figure.src = await Plotly.toImage(stage.figure, { format: "png", width, height, scale: sharpness });
    await figure.decode();
  }
  const pen = new Pen(document.createElement("canvas"), stage.theme),
    fullHeight = height + readout.offsetHeight;
  const frames = indices.map((index) => {
    player.choose({ kind: choice.kind, index });
    if (revealed && player.predicting) player.step(1);
    pen.resize(width, fullHeight, sharpness);
    pen.fill({ x: 0, y: 0, width, height: fullHeight }, css(stage.theme.paper));
    for (
      const layer of [...figure.src ? [figure] : [], stage.base.context.canvas, stage.top.context.canvas]
    ) {
      pen.context.drawImage(layer, 0, 0, width, height);
    }
    copyText(readout, pen, height);
    return pen.context.canvas.toDataURL();
  });
  [...stage.revealed.keys()].forEach((panel, n) => stage.revealed.set(panel, known[n]));
  player.choose(choice);
  player.revealed = revealed;
  player.draw();
  player.play(playing);
  return frames;
}

/** Copy an element's words to where the browser set them. @param {HTMLElement} element @param {Pen} pen @param {number} top */
function copyText(element, pen, top) {
  const origin = element.getBoundingClientRect(), range = new Range();
  /** @param {DOMRect} box */
  const moved = ({ x, y, width, height }) => ({ x: x - origin.x, y: y - origin.y + top, width, height });
  for (const span of element.querySelectorAll("span")) {
    for (const box of span.getClientRects()) pen.fill(moved(box), getComputedStyle(span).backgroundColor);
  }
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = texts.nextNode(); node?.parentElement; node = texts.nextNode()) {
    const { fontWeight, fontSize, fontFamily, color } = getComputedStyle(node.parentElement);
    pen.context.font = `${fontWeight} ${fontSize} ${fontFamily}`;
    for (const word of node.textContent?.matchAll(/\S+/g) ?? []) {
      range.setStart(node, word.index), range.setEnd(node, word.index + word[0].length);
      const box = range.getBoundingClientRect(), { x, y, height } = moved(box);
      if (box.bottom <= origin.bottom) pen.write(word[0], x, y + height * 0.54, color);
    }
  }
}
