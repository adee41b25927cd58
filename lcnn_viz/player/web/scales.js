// A colour scale as a bar, between the numbers at its ends.
/** @import { Pen } from "./pen.js" */
/** @import { Scale } from "./types.d.ts" */
import { colourScale, grey } from "./colours.js";

/** In ems. */
export const BAR = { text: 0.8, gap: 0.25, height: 0.55, shortest: 1.2, longest: 5, line: 1.2 };

/** Two significant digits, or a whole number in full. @param {number} end */
function endText(end) {
  const size = Math.abs(end);
  const isPlain = !size || size >= 0.001 && size < 1e5;
  const rounded = size >= 10 ? Math.round(end) : Number(end.toPrecision(2));
  return (isPlain ? String(rounded) : Number(end.toPrecision(2)).toExponential().replace("+", ""))
    .replaceAll("-", "−");
}

/** What the numbers and their gaps take. @param {Scale} scale @param {Pen} pen */
export function endsWidth({ low, high }, pen) {
  const { em } = pen.theme;
  return pen.font(BAR.text * em).widthOf(endText(low) + endText(high)) + 2 * BAR.gap * em;
}

/** @param {Scale} scale @param {Pen} pen @param {number} x @param {number} y Its middle. @param {number} length Of the bar alone. */
export function drawScale(scale, pen, x, y, length) {
  const { theme } = pen;
  const { em } = theme;
  const muted = grey(theme, 0.72);
  const low = endText(scale.low);
  pen.font(BAR.text * em).write(low, x, y, muted);
  const left = x + pen.widthOf(low) + BAR.gap * em;
  const height = BAR.height * em;
  const bar = { x: left, y: y - height / 2 - 1, width: length, height };
  pen.fill({ x: bar.x - 0.5, y: bar.y - 0.5, width: length + 1, height: height + 1 }, grey(theme, 0.35));
  pen.ramp(bar, colourScale(scale, theme));
  pen.write(endText(scale.high), left + length + BAR.gap * em, y, muted);
}
