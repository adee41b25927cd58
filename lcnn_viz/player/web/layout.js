// Fits the rows of panels into the stage, with the largest cells that leave everything on screen.
/** @import { Panel } from "./panels.js" */

/** @typedef {{ left: number, top: number, bottom: number, least: number }} Margins Room for titles and ticks. */
/** @typedef {(string | Panel[])[][]} Rows Each item of a row is a sign, or a stack of panels. */
/** @typedef {{ margins: Map<Panel, Margins>, width: number, height: number, em: number, alone: boolean, presented: boolean, scrolling: number }} Room */

// Sizes, in ems.
const CELL = { largest: 4.2, comfortable: 0.9, presented: 1.6, smallest: 0.7, touched: 1.3 };
const GAP = { across: 1.3, down: 0.7, stacked: 0.3 };
/** The width of an arrow. It takes little more room than the one gap that it stands in. */
const ARROW = -0.8;
/** The sign of a gap that curves cross, and the most that it grows by to fill its line. */
const FLOW = { sign: " ", growth: 4 };
/** How much larger its cells must be for a later arrangement to win. */
const WORTHWHILE = 1.15;

/** @param {number} width @param {number} em */
export const isPhone = (width, em) => width < 30 * em;

/** @param {number[]} sizes @param {number} gap */
const total = (sizes, gap) => sizes.reduce((sum, size) => sum + size + gap, -gap);

/**
 * Sets each panel's boxes. The result is taller than the room only if nothing smaller can be read.
 * @param {Rows[]} arrangements
 * @param {Room} room
 */
export function arrange(arrangements, room) {
  const { em } = room;
  const phone = isPhone(room.width, em);
  /** @type {ReturnType<typeof plan> | undefined} */
  let best;
  // A phone scrolls rather than show cells that are too small to read or to touch.
  const smallest = phone ? Math.min(room.scrolling, CELL.touched) : CELL.smallest;
  // On a projector, rows wrap to make their numbers larger, unless that would cut the curves of a flow.
  const hasFlow = arrangements[0].flat().includes(FLOW.sign);
  const enough = room.presented && !hasFlow ? CELL.presented : CELL.comfortable;
  for (const wrap of [false, true]) {
    if (best && best.unit >= enough * em) break;
    for (const rows of arrangements) {
      const least = best ? best.unit * WORTHWHILE : smallest * em;
      for (let unit = Math.round(CELL.largest * em); unit >= least; unit--) {
        const candidate = plan(rows, unit, wrap, room);
        if (!candidate.narrow || candidate.height > room.height) continue;
        best = candidate;
        break;
      }
    }
  }
  const tall = plan(arrangements[0], Math.ceil(CELL.smallest * em), false, room);
  best ??= tall.narrow && !phone ? tall : plan(arrangements[0], room.scrolling * em, true, room);
  return { signs: settle(best, room), height: Math.max(room.height, best.height) };
}

/** @param {Panel} panel @param {number} unit @param {Room} room */
function measure(panel, unit, { margins, width, height, em, alone }) {
  const { data } = panel;
  const { left, top, bottom, least } = /** @type {Margins} */ (margins.get(panel));
  // A panel on its own starts from the size that fills the room's height.
  const aspect = data.aspect ?? 1;
  const natural = alone
    ? unit * Math.min(1.5, height / data.height / (CELL.largest * em))
    : Math.min(unit * data.zoom, (data.largest ?? Infinity) * em);
  const wanted = data.stretch ? natural : Math.min(natural, (width - left) / data.width / aspect);
  // A graph that is squeezed keeps some of its height, so that its edges can still be told apart.
  const tall = data.grid && !data.timeline ? wanted : Math.min(natural, 2 * wanted);
  const [unitX, unitY] = [wanted * aspect, tall].map((size) => size >= 5 ? Math.floor(size) : size);
  const across = data.stretch ? Math.min(width - left, 3 * unitX * data.width) : unitX * data.width;
  // Lines have no proportions to keep, so alone they fill the room.
  const fills = alone && data.timeline;
  const body = fills
    ? { width: width - left, height: height - top - bottom }
    : { width: across, height: unitY * data.height };
  const frame = {
    width: Math.max(left + body.width, Math.min(least, width)),
    height: top + body.height + bottom,
  };
  return { panel, left, top, body, squeezed: wanted < natural && !data.shrinks && !alone, ...frame };
}

/** The lines that these rows make with cells of this size. @param {Rows} rows @param {number} unit @param {boolean} wrap @param {Room} room */
function plan(rows, unit, wrap, room) {
  const { em } = room;
  /** At either end of a line, an arrow has no gap to stand in. @param {{ width: number }[]} items */
  const widthOf = (items) =>
    total(items.map((item) => item.width), GAP.across * em) +
    (items.some((item, n) => item.width < 0 && (!n || n === items.length - 1)) ? 2 * em : 0);
  const lines = rows.flatMap((row) => {
    const items = row.map((item) => {
      const stack = typeof item === "string" ? [] : item.map((panel) => measure(panel, unit, room));
      const least = /^[→←∗ ]$/.test(String(item)) ? ARROW : 0.6;
      const width = Math.max(least * em, ...stack.map((each) => each.width));
      const height = total(stack.map((each) => each.height), GAP.stacked * em);
      return { sign: typeof item === "string" ? item : "", stack, width, height };
    });
    /** @type {(typeof items)[]} */
    const wrapped = [];
    for (const item of items) {
      const line = wrapped.at(-1);
      if (!line || wrap && widthOf([...line, item]) > room.width) wrapped.push([item]);
      else line.push(item);
    }
    return wrapped.map((items) => ({
      items,
      width: widthOf(items),
      height: Math.max(0, ...items.map((i) => i.height)),
    }));
  });
  const squeezed = !wrap &&
    lines.some(({ items }) => items.some(({ stack }) => stack.some((each) => each.squeezed)));
  const narrow = !squeezed && lines.every((line) => line.width <= room.width);
  return { lines, unit, narrow, height: total(lines.map((line) => line.height), GAP.down * em) };
}

/** Put the panels where the plan has them, centred. Returns the signs' places. @param {ReturnType<typeof plan>} plan @param {Room} room */
function settle({ lines, height }, room) {
  const { em } = room;
  const signs = [];
  let y = Math.max(0, (room.height - height) / 2);
  for (const line of lines) {
    const gaps = line.items.filter(({ sign }) => sign === FLOW.sign);
    const growth = Math.min(Math.max(room.width - line.width, 0) / gaps.length, FLOW.growth * em);
    for (const gap of gaps) gap.width += growth;
    let x = (room.width - total(line.items.map((item) => item.width), GAP.across * em)) / 2;
    const dropOf = (/** @type {(typeof line.items)[0]} */ { stack, height }) =>
      stack[0]?.panel.data.centred ? (line.height - height) / 2 : 0;
    const middles = line.items.filter(({ stack }) => stack.length).map((item) =>
      dropOf(item) +
      (item.stack[1] && item.stack[0].panel.data.centred
        ? line.height
        : item.stack[0].top + item.stack[0].body.height / 2)
    );
    for (const item of line.items) {
      const { sign, stack, width } = item;
      const drop = stack[1] ? 0 : dropOf(item);
      if (sign && middles.length) {
        signs.push({ text: sign, x: x + width / 2, y: y + Math.max(Math.min(...middles), 3 * em) });
      }
      let top = y;
      for (const each of stack) {
        each.panel.frame = { x: Math.round(x), y: Math.round(top), width, height: each.height + drop };
        each.panel.body = {
          x: Math.round(x + each.left),
          y: Math.round(top + drop + each.top),
          ...each.body,
        };
        top += each.height + GAP.stacked * em;
      }
      x += width + GAP.across * em;
    }
    y += line.height + GAP.down * em;
  }
  return signs;
}
