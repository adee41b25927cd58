// What joins the panels of a row: the curves along which maps feed one another, and the plate under a block.
/** @import { Vector } from "./types.d.ts" */
/** @import { Stage, StagePanel } from "./stage.js" */
import { grey } from "./colours.js";

const CURVE_PIECES = 12;

/**
 * Curves from one panel's right edge to the next one's left edge, unless the row has wrapped between them.
 * @param {StagePanel} from @param {Vector} tails Heights, as shares of the panel's.
 * @param {StagePanel} to @param {Vector} heads @param {Stage} stage
 */
export function paintFlow(from, tails, to, heads, { top: pen, theme }) {
  if (from.frame.y !== to.frame.y) return;
  const left = from.body.x + from.body.width + 1;
  const right = to.body.x - 1;
  const segments = Array.from(tails).flatMap((tail, n) => {
    const start = from.body.y + Number(tail) * from.body.height;
    const end = to.body.y + Number(heads[n]) * to.body.height;
    /** It leaves and arrives level. @param {number} t */
    const at = (t) => [left + (right - left) * t, start + (end - start) * t * t * (3 - 2 * t)];
    return Array.from(
      { length: CURVE_PIECES },
      (_, i) => [...at(i / CURVE_PIECES), ...at((i + 1) / CURVE_PIECES)],
    );
  });
  const few = tails.length <= 12;
  pen.lines(segments, grey(theme, few ? 0.42 : 0.27), few ? 1.2 : 0.7);
}

/** A frame around a run of panels, with its name. @param {StagePanel} first @param {StagePanel} last @param {string} name @param {Stage} stage */
export function paintGroup(first, last, name, { panels, top: pen, theme }) {
  if (first.frame.y !== last.frame.y) return;
  const { em } = theme;
  const { x, y } = first.frame;
  const right = last.frame.x + last.frame.width;
  const row = panels.filter(({ frame }) => frame.y === y);
  const bottom = Math.max(...row.map(({ frame }) => frame.y + frame.height));
  pen.trace({ x: x - 0.4 * em, y: y + 1, width: right - x + 0.8 * em, height: bottom - y + 0.1 * em }, false);
  pen.stroke(grey(theme, 0.45), 1, [4, 3]);
  const width = pen.font(0.85 * em, 600).widthOf(name) + 0.6 * em;
  const middle = bottom + 0.1 * em;
  pen.fill({ x: right - width, y: middle - 0.45 * em, width, height: 0.9 * em }, grey(theme, 0));
  pen.write(name, right - width / 2, middle, grey(theme, 0.9), "center");
}
