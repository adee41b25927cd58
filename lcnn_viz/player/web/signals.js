// A signal's channels as lines, over the stretch of time that is on show. Python has thinned them.
/** @import { Box, Expr, PanelData } from "./types.d.ts" */
/** @import { Stage } from "./stage.js" */
import { colourScale, css, grey, swatch } from "./colours.js";
import { asText, entry } from "./expressions.js";
import { Grid } from "./panels.js";
import { labelText } from "./pen.js";

const THINNING = 4; // As in ranks.py.
const POINTS_PER_PIXEL = 3;
const MOST_LISTED = 20_000;
const DOTTED = 7;
const NUMBERED = 34; // From this many pixels to a cell, each has a dot, and its number.
const SMALL = 0.75; // Lettering, in ems.

/** @param {number} first @param {number} count */
const run = (first, count) => Array.from({ length: Math.max(count, 0) }, (_, i) => first + i);

/** 1, 2 or 5 times a power of ten. @param {number} least */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((n) => n * power >= least) ?? 10);
}

export class Lines extends Grid {
  /** @param {PanelData} data @param {Stage} stage */
  constructor(data, stage) {
    super(data);
    this.stage = stage;
    this.length = data.shape[0];
    this.lanes = data.shape[1];
    this.duration = data.timeline?.[0] ?? 1;
    this.isRound = true;
    /** The values at a lane's foot and head. */
    this.range = [0, 1];
  }

  get stretch() {
    return this.data.zooms ? this.stage.zoom : { start: 0, width: 1 };
  }

  /** A place among the cells, as a share of the timeline. Cell t runs from t to t + 1. @param {number} t */
  shareOf(t) {
    return (this.data.start + t * this.data.step) / this.duration;
  }

  /** @param {number} cell */
  placeOf(cell) {
    return this.has(cell) ? this.shareOf(cell % this.length + 0.5) : NaN;
  }

  /** @param {number} t */
  xOf(t) {
    return this.body.x + this.body.width * (this.shareOf(t) - this.stretch.start) / this.stretch.width;
  }

  /** @param {number} x */
  tOf(x) {
    return (x - this.xOf(0)) / (this.xOf(1) - this.xOf(0));
  }

  /** @param {number} value @param {number} lane */
  yOf(value, lane) {
    const [low, high] = this.range;
    const height = this.body.height / this.lanes;
    const margin = Math.min(0.1 * height, 9);
    const share = Math.min(Math.max((value - low) / (high - low || 1), 0), 1);
    return this.body.y + (lane + 1) * height - margin - share * (height - 2 * margin);
  }

  /** The first cell on show in a lane, and the one after the last. */
  get visible() {
    const [from, to] = [this.tOf(this.body.x), this.tOf(this.body.x + this.body.width)];
    return [Math.max(Math.floor(from), 0), Math.min(Math.ceil(to), this.length)];
  }

  /** @override */
  shown() {
    const [from, to] = this.visible;
    const isListed = (to - from) * this.lanes <= MOST_LISTED;
    const cells = isListed
      ? run(0, this.lanes).flatMap((lane) => run(lane * this.length + from, to - from))
      : [];
    return { cells, x: [], y: [] };
  }

  /** A dot on the line. @override @param {number} cell @returns {Box | undefined} */
  boxOf(cell) {
    const x = this.xOf(cell % this.length + 0.5);
    const { body } = this;
    if (!this.has(cell) || !(x >= body.x && x <= body.x + body.width)) return;
    const [from, to] = this.visible;
    const size = to - from > 8 * body.width ? 4 : 9;
    const y = this.yOf(this.stage.valuesOf(this, [cell])[0] || 0, Math.floor(cell / this.length));
    return { x: x - size / 2, y: y - size / 2, width: size, height: size };
  }

  /** @override @param {number} first @param {number} last */
  blockOf(first, last) {
    if (!this.has(first) || !this.has(last)) return [];
    const { body, length } = this;
    const height = body.height / this.lanes;
    const left = Math.max(this.xOf(first % length), body.x);
    const right = Math.min(this.xOf(last % length + 1), body.x + body.width);
    const [top, bottom] = [first, last + length].map((cell) => body.y + Math.floor(cell / length) * height);
    return right > left ? [{ x: left, y: top, width: right - left, height: bottom - top }] : [];
  }

  /** A band, which leaves the line in sight. @param {Box} box @param {string} colour */
  outlineBlock(box, colour) {
    const pen = this.stage.top;
    const width = Math.max(box.width, 1.5);
    const band = { ...box, x: box.x + (box.width - width) / 2, width };
    pen.context.globalAlpha = width < 4 ? 0.75 : width < 0.9 * this.body.width ? 0.2 : 0;
    pen.fill(band, colour);
    pen.context.globalAlpha = 1;
    if (width >= 4) pen.stroke(colour, 1.5);
  }

  /** @override @param {number} x @param {number} y */
  cellAt(x, y) {
    const t = Math.floor(this.tOf(x));
    const lane = Math.floor((y - this.body.y) / this.body.height * this.lanes);
    return t >= 0 && t < this.length ? t + lane * this.length : undefined;
  }

  /**
   * The points on show, lane by lane, from the finest level that suits the width and has arrived.
   * @param {Expr[]} levels @param {number} lanes
   */
  points(levels, lanes) {
    const [from, to] = this.visible;
    let [length, cells] = [this.length, 1];
    for (const level of levels) {
      const isLast = level === levels.at(-1);
      if (isLast || (to - from) / cells <= POINTS_PER_PIXEL * this.body.width) {
        const first = Math.max(2 * Math.floor(from / cells / 2) - 1, 0);
        const count = Math.min(2 * Math.ceil(to / cells / 2) + 1, length) - first;
        const values = run(0, lanes).map((lane) => {
          const found = this.stage.expressions.value(level, run(lane * length + first, count));
          return run(0, count).map((i) => /** @type {number} */ (entry(found, i)));
        });
        const xs = run(first, count).map((j) => this.xOf(Math.min((j + 0.5) * cells, this.length - 0.5)));
        if (isLast || !values.some((lane) => lane.some(Number.isNaN))) return { xs, values, cells };
      }
      [length, cells] = [2 * Math.ceil(length / THINNING / 2), cells * THINNING];
    }
    return { xs: [], values: [], cells };
  }

  draw() {
    const { data, body, stage: { base: pen, theme } } = this;
    const height = body.height / this.lanes;
    const { xs, values, cells } = this.points([Number(data.values), ...data.thinned], this.lanes);
    this.range = data.scale ? [data.scale.low, data.scale.high] : rangeOf(values);
    for (const lane of run(0, this.lanes)) {
      pen.fill({ ...body, y: body.y + lane * height, height }, grey(theme, lane % 2 ? 0.015 : 0.045));
    }
    this.shade();
    this.drawTimeline();
    const zero = run(0, this.lanes).map((lane) => this.yOf(0, lane));
    if (this.range[0] <= 0 && this.range[1] >= 0) {
      pen.lines(zero.map((y) => [body.x, y, body.x + body.width, y]), grey(theme, 0.2), 1);
    }
    values.forEach((each, lane) => this.drawLine(xs, each.map((value) => this.yOf(value, lane))));
    if (cells === 1) values.forEach((each, lane) => this.drawCells(xs, each, lane));
    this.writeGutter();
    if (cells > 1) this.writeThinning(2 * cells);
  }

  /** Cut off at the panel's sides. @param {number[]} xs @param {number[]} ys */
  drawLine(xs, ys) {
    const { body, stage: { base: pen, theme } } = this;
    pen.context.beginPath();
    let isDown = false;
    xs.forEach((x, i) => {
      const within = Math.min(Math.max(x, body.x), body.x + body.width);
      const inner = i + Math.sign(within - x);
      const y = within === x ? ys[i] : ys[i] + (ys[inner] - ys[i]) * (within - x) / (xs[inner] - x);
      const isDrawn = !Number.isNaN(y) && Math.abs(within - x) <= Math.abs(xs[inner] - x);
      if (isDrawn) pen.context[isDown ? "lineTo" : "moveTo"](within, y);
      isDown = isDrawn;
    });
    // A canvas draws a hairline much faster than a thicker line.
    const isDense = xs.length > 0.5 * body.width || body.height / this.lanes < 1.5 * theme.em;
    pen.stroke(swatch(this.data.colour, theme).line, isDense ? 1 : theme.em / 10);
  }

  /** @param {number[]} xs @param {number[]} values @param {number} lane */
  drawCells(xs, values, lane) {
    const { body, stage: { base: pen, theme } } = this;
    const apart = this.xOf(1) - this.xOf(0);
    const height = body.height / this.lanes;
    const middle = body.y + (lane + 0.5) * height;
    if (apart < DOTTED || height < theme.em) return;
    pen.font(SMALL * theme.em);
    xs.forEach((x, i) => {
      if (x < body.x || x > body.x + body.width || Number.isNaN(values[i])) return;
      const y = this.yOf(values[i], lane);
      const beside = y + (y > middle ? -0.7 : 0.8) * theme.em;
      pen.fill({ x: x - 2, y: y - 2, width: 4, height: 4 }, swatch(this.data.colour, theme).line, true);
      const isInside = x > body.x + NUMBERED / 2 && x < body.x + body.width - NUMBERED / 2;
      if (apart >= NUMBERED * theme.em / 16 && height > 2.2 * theme.em && isInside) {
        pen.write(labelText(values[i]), x, beside, css(theme.ink), "center");
      }
    });
  }

  /** Each column of pixels has the colour of the strongest shade in it. */
  shade() {
    const { data, body, stage: { base: pen, theme } } = this;
    if (!data.shades.length) return;
    const { xs, values: [shades], cells } = this.points(data.shades, 1);
    const scale = colourScale(data.shadeScale, theme);
    const half = cells * (this.xOf(1) - this.xOf(0)) / 2;
    const columns = new Float64Array(Math.ceil(body.width));
    xs.forEach((x, i) => {
      const end = Math.min(x + half - body.x, columns.length);
      for (let n = Math.max(Math.floor(x - half - body.x), 0); n < end; n++) {
        if (Math.abs(shades[i]) > Math.abs(columns[n])) columns[n] = shades[i];
      }
    });
    for (let n = 0, end = 1; n < columns.length; n = end++) {
      while (columns[end] === columns[n]) end++;
      if (columns[n]) pen.fill({ ...body, x: body.x + n, width: end - n }, css(scale.at(columns[n])));
    }
  }

  /** Faint lines at round times, and under the panel their numbers and which part is on show. */
  drawTimeline() {
    const { data, body, duration, stage: { base: pen, theme } } = this;
    const { start, width } = this.stretch;
    const [, interval, unit] = data.timeline ?? [1, 1, ""];
    const foot = body.y + body.height;
    // A time or a number belongs to the middle of its sample.
    const first = unit ? 0 : data.first[0];
    const [from, to] = [start, start + width].map((share) => (share * duration - 0.5) * interval + first);
    const label = (/** @type {number} */ tick) =>
      `${asText(Number(tick.toPrecision(10)), 10)} ${unit}`.trim();
    const room = pen.font(SMALL * theme.em).widthOf(label(Math.ceil(to))) + (unit ? 3.5 : 1.5) * theme.em;
    const step = roundStep(Math.max((to - from) * room / body.width, interval));
    for (let n = Math.ceil(from / step); n * step <= to; n++) {
      const x = body.x + body.width * (n * step - from) / (to - from);
      const words = label(n * step);
      pen.lines([[x, body.y, x, foot]], `rgb(${theme.ink}, 0.08)`, 1);
      const half = pen.widthOf(words) / 2;
      const left = Math.max(x - half, body.x - 3);
      if (data.ticks && x + half < body.x + body.width + 0.5 * theme.em) {
        pen.write(words, left, foot + 0.68 * theme.em, grey(theme, 0.68));
      }
    }
    if (width === 1 || !data.ticks) return;
    const bar = { ...body, y: foot, height: 3 };
    const length = Math.max(width * body.width, 6);
    pen.fill(bar, grey(theme, 0.14));
    pen.fill(
      { ...bar, x: body.x + start / (1 - width) * (body.width - length), width: length },
      grey(theme, 0.6),
    );
  }

  /** The lanes' names, or a single lane's range. A colour bar's place has the range too. */
  writeGutter() {
    const { data, body, lanes, stage: { base: pen, theme } } = this;
    const { em } = theme;
    const height = body.height / lanes;
    const [low, high] = this.range.map((end) => asText(end, 2));
    const muted = grey(theme, 0.68);
    /** @param {string} words @param {number} y */
    const write = (words, y) => pen.write(words, body.x - 4, y, muted, "right", data.gutter * em - 4);
    pen.font(Math.min(SMALL * em, Math.max(height, 8)));
    const every = Math.ceil(8 / height);
    data.names.forEach((name, lane) => lane % every || write(name, body.y + (lane + 0.5) * height));
    if (data.gutter && !data.names.length && height > 1.4 * em) {
      write(high, Math.max(this.yOf(this.range[1], 0), body.y + 0.4 * em));
      write(low, Math.min(this.yOf(this.range[0], 0), body.y + height - 0.4 * em));
    }
    const y = body.y + body.height + (data.ticks ? 1.7 : 0.7) * em;
    if (data.colourBar) pen.font(0.8 * em).write(`↕ ${low} to ${high}`, body.x, y, muted);
  }

  /** @param {number} block The cells that each pair of points stands for. */
  writeThinning(block) {
    const { body, stage: { base: pen, theme } } = this;
    const { em } = theme;
    const isFirst =
      this === this.stage.panels.find((panel) => panel.data.timeline && this.stage.shows(panel));
    const words = isFirst && body.width > 24 * em
      ? `thinned: the lowest and highest of every ${block}`
      : "thinned";
    const width = pen.font(0.7 * em).widthOf(words) + 6;
    const x = body.x + body.width - width;
    const y = body.y + body.height - 0.85 * em;
    pen.fill({ x, y, width, height: 0.85 * em }, `rgb(${theme.paper}, 0.8)`);
    pen.write(words, x + 3, y + 0.47 * em, grey(theme, 0.68));
  }
}

/** @param {number[][]} lanes */
function rangeOf(lanes) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of lanes.flat()) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return low < high ? [low, high] : low === high && low ? [Math.min(low, 0), Math.max(high, 0)] : [0, 1];
}
