// Values as an image, with a pixel for each.
/** @import { Vector } from "./types.d.ts" */
/** @import { colourScale } from "./colours.js" */
import { entry } from "./expressions.js";

const OPAQUE = 255 << 24;

/**
 * NaN leaves its pixel clear.
 * @param {Vector} values
 * @param {number} count
 * @param {(n: number) => number} pixelOf Where value n goes, counting row by row.
 * @param {number[]} size The width and the height.
 * @param {ReturnType<typeof colourScale> | null} scale Without one, each value is its own colour.
 */
export function imageOf(values, count, pixelOf, [width, height], scale) {
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const levels = 256 * ((scale?.stops.length ?? 2) - 1);
  const step = scale ? (scale.high - scale.low) / levels : 1;
  /** @type {number[]} */
  const palette = [];
  for (let n = 0; n < count; n++) {
    const value = entry(values, n);
    const level = Math.min(Math.max(Math.round((value - (scale?.low ?? 0)) / step), 0), levels);
    if (Number.isNaN(level)) continue;
    pixels[pixelOf(n)] = scale
      ? palette[level] ??= scale.at(scale.low + level * step)
        .reduce((pixel, channel, k) => pixel | Math.round(channel) << 8 * k, OPAQUE)
      : value | OPAQUE;
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}
