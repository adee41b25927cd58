// A canvas, with the few strokes that the overlay is made of.
/** @import { Box, Rgb, Theme } from "./types.d.ts" */
import { css, grey } from "./colours.js";
import { asText } from "./expressions.js";

const SMALLEST_TEXT = 7;

/** A cell's label: numbers are shorter here than in the readout. @param {number | string} value */
export function labelText(value) {
  if (typeof value === "string" || Number.isInteger(value) || Math.abs(value) >= 1) return asText(value, 3);
  return Math.abs(value) < 0.001
    ? value.toExponential(0).replaceAll("-", "−")
    : asText(value, 2).replace("0.", ".");
}

export class Pen {
  /** @param {HTMLCanvasElement} canvas @param {Theme} theme */
  constructor(canvas, theme) {
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.theme = theme;
    this.currentFont = "";
  }

  /** Start afresh at this size. @param {number} width @param {number} height @param {number} sharpness */
  resize(width, height, sharpness) {
    Object.assign(this.context.canvas, {
      width: Math.round(width * sharpness),
      height: Math.round(height * sharpness),
    });
    this.context.scale(sharpness, sharpness);
    Object.assign(this.context, { textBaseline: "middle", lineJoin: "round", imageSmoothingEnabled: false });
    this.currentFont = "";
  }

  /** @param {Box} box */
  clear({ x, y, width, height }) {
    this.context.clearRect(x, y, width, height);
  }

  /** @param {number} size */
  font(size, weight = 400) {
    const font = `${weight} ${size}px ${this.theme.font}`;
    if (font !== this.currentFont) this.context.font = this.currentFont = font;
    return this;
  }

  /** @param {string} text */
  widthOf(text) {
    return this.context.measureText(text).width;
  }

  /** @param {string} text @param {number} x @param {number} y @param {string} colour @param {CanvasTextAlign} align */
  write(text, x, y, colour, align = "left", room = 1e4) {
    this.context.fillStyle = colour;
    this.context.textAlign = align;
    this.context.fillText(text, x, y, room);
  }

  /** The largest text that fits all these labels in a cell, or 0 if it could not be read. @param {string[]} labels @param {Box} box */
  fit(labels, { width, height }) {
    let [characters, lines] = [1, 1];
    for (const label of labels) {
      const split = label.split("\n");
      lines = Math.max(lines, split.length);
      for (const line of split) characters = Math.max(characters, line.length);
    }
    const { em } = this.theme;
    const spare = Math.max(6, em - 10); // With large lettering, as on a projector, a label fills more of its cell.
    const tallest = Math.min(Math.min(0.75 * height, 0.4 * height + spare) / lines ** 0.6, 1.7 * em);
    const size = Math.floor(Math.min(tallest, (width - 1) / (0.5 * characters)));
    return size >= SMALLEST_TEXT ? size : 0;
  }

  /** @param {string} label @param {Box} box @param {number} size @param {string} colour */
  label(label, { x, y, width, height }, size, colour, weight = 500) {
    if (!size || !label) return;
    this.font(size, weight);
    label.split("\n").forEach((line, i, { length }) => {
      const middle = y + height / 2 + (i - (length - 1) / 2 + 0.06) * size;
      this.write(line, x + width / 2, middle, colour, "center", width - 2);
    });
  }

  /** @param {Box} box @param {boolean} round */
  trace({ x, y, width, height }, round, grow = 0) {
    this.context.beginPath();
    if (round) this.context.arc(x + width / 2, y + height / 2, Math.max(width / 2 + grow, 0), 0, 2 * Math.PI);
    else this.context.rect(x - grow, y - grow, width + 2 * grow, height + 2 * grow);
  }

  /** @param {Box} box @param {string} colour */
  fill(box, colour, round = false, grow = 0) {
    this.trace(box, round, grow);
    this.context.fillStyle = colour;
    this.context.fill();
  }

  /** A scale's colours from left to right, in strips that overlap so that no seam shows. @param {Box} box @param {{ low: number, high: number, at: (value: number) => Rgb }} scale */
  ramp(box, { low, high, at }, strips = 17) {
    for (let n = 0; n < strips; n++) {
      const start = box.width * n / strips;
      const colour = css(at(low + (high - low) * n / (strips - 1)));
      this.fill({ ...box, x: box.x + start, width: box.width - start }, colour);
    }
  }

  /** Stroke the current path. @param {string} colour @param {number} thickness @param {number[]} dash */
  stroke(colour, thickness, dash = []) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = thickness;
    this.context.setLineDash(dash);
    this.context.stroke();
  }

  /** @param {number[][]} segments Each is [x, y, x, y]. @param {string} colour @param {number} thickness */
  lines(segments, colour, thickness) {
    this.context.beginPath();
    for (const [x0, y0, x1, y1] of segments) {
      this.context.moveTo(x0, y0);
      this.context.lineTo(x1, y1);
    }
    this.stroke(colour, thickness);
  }

  /** An outline with a halo, so that it shows on any colour. @param {Box} box @param {string} colour */
  outline(box, colour, round = false, dashed = false) {
    const side = Math.min(box.width, box.height);
    const thickness = side < 22 ? 2 : 3;
    this.trace(box, round, Math.max(0, 3 - side / 2) - (dashed ? 2 : 0));
    if (!dashed) this.stroke(css(this.theme.paper), thickness + 2);
    this.stroke(colour, dashed ? 2 : thickness, dashed ? [4, 3] : []);
  }

  /** @param {Box} box @param {string} texture */
  texture(box, texture) {
    const { x, y, width: w, height: h } = box;
    if (texture !== "striped") this.fill(box, css(this.theme.paper));
    if (texture === "dotted") {
      this.trace(box, false, -1.5);
      this.stroke(grey(this.theme, 0.5), 1, [2, 2]);
    }
    if (texture === "crossed") {
      this.lines(
        [[x + 3, y + 3, x + w - 3, y + h - 3], [x + w - 3, y + 3, x + 3, y + h - 3]],
        grey(this.theme, 0.55),
        1.5,
      );
    }
    if (texture === "striped") {
      const stripes = [0.3, 0.65, 1].flatMap((
        s,
      ) => [[x, y + s * h, x + s * w, y], [x + w, y + h - s * h, x + w - s * w, y + h]]);
      this.lines(stripes.slice(0, -1), `rgb(${this.theme.ink}, 0.3)`, 1);
    }
  }
}
