// A stand-in for a canvas, which keeps what a Pen draws as a list of shapes, words and pictures.
/** @import { Box, Drawn } from "./types.d.ts" */

/** How far a Bézier curve's handles reach along a quarter of a unit circle. */
const HANDLE = 0.5523;
/** A grid is kept as a picture if its cells are smaller than this, as they are when no lines part them. */
const SMALLEST_CELL = 7;

/** What XML forbids: control characters, halves of an emoji, and two that are no characters. */
const UNWRITABLE = /[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu;

/** @param {number[]} numbers */
const rounded = (...numbers) => numbers.map((number) => Math.round(100 * number) / 100);

/** The part of CanvasRenderingContext2D that the player uses. */
export class Recording {
  constructor() {
    /** A real canvas measures text and reads colours. */
    this.real = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })
    );
    this.real.textBaseline = "middle";
    this.canvas = {};
    this.fillStyle =
      this.strokeStyle =
      this.font =
      this.textAlign =
      this.path =
        "";
    this.lineWidth = this.globalAlpha = 1;
    this.dash = /** @type {number[]} */ ([]);
    this.drawn = /** @type {Drawn[]} */ ([]);
    this.colours = /** @type {Map<string, number[]>} */ (new Map());
  }

  getContext() {
    return this;
  }

  /** All that was drawn since the last call. */
  take() {
    return this.drawn.splice(0);
  }

  // Each frame is drawn afresh, in the screen's own units.
  scale() {}
  clearRect() {}

  beginPath() {
    this.path = "";
  }

  /** @param {number} x @param {number} y */
  moveTo(x, y) {
    this.path += `M${rounded(x, y)}`;
  }

  /** @param {number} x @param {number} y */
  lineTo(x, y) {
    this.path += `L${rounded(x, y)}`;
  }

  /** A corner, left sharp. @param {number} x @param {number} y */
  arcTo(x, y) {
    this.lineTo(x, y);
  }

  closePath() {
    this.path += "Z";
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height */
  rect(x, y, width, height) {
    this.moveTo(x, y);
    this.lineTo(x + width, y);
    this.lineTo(x + width, y + height);
    this.lineTo(x, y + height);
    this.closePath();
  }

  /** A whole circle. @param {number} x @param {number} y @param {number} radius */
  arc(x, y, radius) {
    const at = (/** @type {number} */ across, /** @type {number} */ down) =>
      rounded(x + radius * across, y + radius * down);
    this.moveTo(x + radius, y);
    for (const [a, b] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) {
      this.path += `C${[at(a - HANDLE * b, b + HANDLE * a), at(HANDLE * a - b, HANDLE * b + a), at(-b, a)]}`;
    }
    this.closePath();
  }

  /** @param {number[]} dash */
  setLineDash(dash) {
    this.dash = dash;
  }

  fill() {
    this.keep({ path: this.path }, this.fillStyle);
  }

  stroke() {
    this.keep({ path: this.path, thickness: this.lineWidth, dash: this.dash }, this.strokeStyle);
  }

  /** @param {string} text */
  measureText(text) {
    this.real.font = this.font;
    return this.real.measureText(text);
  }

  /** @param {string} text @param {number} anchor @param {number} middle @param {number} room */
  fillText(text, anchor, middle, room) {
    text = text.replaceAll(/\s/g, " ").replaceAll(UNWRITABLE, "\uFFFD");
    const measured = this.measureText(text);
    const length = Math.min(measured.width, room);
    const left = anchor - length * ({ center: 0.5, right: 1 }[this.textAlign] ?? 0);
    const [x, y, width] = rounded(left, middle - measured.alphabeticBaseline, length);
    const [, weight, size, family] = this.font.match(/(\d+) ([\d.]+)px (.*)/) ?? [];
    if (width > 0) this.keep({ text, x, y, width, weight: +weight, size: +size, family }, this.fillStyle);
  }

  /** @param {OffscreenCanvas} image A pixel per cell. @param {number} x @param {number} y @param {number} width @param {number} height */
  drawImage(image, x, y, width, height) {
    const [unitX, unitY] = [width / image.width, height / image.height];
    if (Math.min(unitX, unitY) < SMALLEST_CELL) return void this.drawn.push({ image, x, y, width, height });
    const pixels = pixelsOf(image);
    for (let n = 0; n < image.width * image.height; n++) {
      this.beginPath();
      this.rect(x + n % image.width * unitX, y + Math.floor(n / image.width) * unitY, unitX, unitY);
      const [red, green, blue, alpha] = pixels.subarray(4 * n, 4 * n + 4);
      if (alpha) this.drawn.push({ path: this.path, rgb: [red, green, blue], alpha: 1 });
    }
  }

  /** @param {object} shape @param {string} colour Any that CSS knows. */
  keep(shape, colour) {
    if (!this.colours.has(colour)) {
      this.real.clearRect(0, 0, 1, 1);
      this.real.fillStyle = colour;
      this.real.fillRect(0, 0, 1, 1);
      this.colours.set(colour, [...pixelsOf(this.real.canvas)]);
    }
    const [red, green, blue, opacity] = this.colours.get(colour) ?? [];
    const [alpha] = rounded(this.globalAlpha * opacity / 255);
    if (alpha) this.drawn.push(/** @type {Drawn} */ ({ ...shape, rgb: [red, green, blue], alpha }));
  }
}

/** @param {OffscreenCanvas} image */
export const pixelsOf = (image) =>
  /** @type {OffscreenCanvasRenderingContext2D} */ (image.getContext("2d"))
    .getImageData(0, 0, image.width, image.height).data;

/** The smallest box around all these, with a margin. @param {Drawn[]} drawn @param {number} margin @returns {Box} */
export function boxAround(drawn, margin) {
  const low = [Infinity, Infinity];
  const high = [-Infinity, -Infinity];
  for (const each of drawn) {
    const corners = "path" in each
      ? (each.path.match(/-?[\d.]+/g) ?? []).map(Number)
      : [each.x, each.y, each.x + each.width, each.y + ("text" in each ? -0.8 * each.size : each.height)];
    corners.forEach((at, n) => {
      low[n % 2] = Math.min(low[n % 2], Math.floor(at - margin));
      high[n % 2] = Math.max(high[n % 2], Math.ceil(at + margin));
    });
  }
  return { x: low[0], y: low[1], width: high[0] - low[0], height: high[1] - low[1] };
}
