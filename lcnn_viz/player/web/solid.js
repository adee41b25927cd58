// A grid as cubes in space: where each one is on the screen, and which one is at a point.
/** @import { Box, PanelData, SolidData } from "./types.d.ts" */
import { Grid, ravel, unravel } from "./panels.js";

/**
 * A cube's middle and its edge, in pixels. `layer` counts away from the viewer, along the axis that faces them.
 * @typedef {{ solid: Solid, cell: number, x: number, y: number, depth: number, size: number, layer: number }} Cube
 */

/** @param {number} from @param {number} to @param {number} share */
export const partWay = (from, to, share) => from + (to - from) * share;

export class Solid extends Grid {
  /** @param {PanelData} data @param {SolidData} solid */
  constructor(data, solid) {
    super(data);
    this.solid = solid;
    /** Each cube's coordinates within the view. */
    this.places = Array.from({ length: data.view.reduce((a, b) => a * b) }, (_, n) => unravel(n, data.view));
    /** As they were last painted, by their cells. @type {Map<number, Cube>} */
    this.cubes = new Map();
  }

  /** @override */
  wrap() {}

  /** @override */
  shown() {
    const moved = this.places.map((place) => place.map((along, axis) => along + this.origin[axis]));
    return { cells: moved.map((place) => ravel(place, this.data.shape)), x: [], y: [] };
  }

  /** The cubes' middles, and their edge. @param {number} moment From 0 to the number of the last pose. */
  posed(moment) {
    const { poses } = this.solid;
    const first = Math.min(Math.floor(moment), poses.length - 2);
    const share = moment - first;
    const [from, to] = [poses[first], poses[first + 1]];
    /** @param {number[]} a @param {number[]} b */
    const blend = (a, b) => a.map((along, n) => partWay(along, b[n], share));
    const corner = blend(from.corner, to.corner);
    const steps = from.steps.map((step, k) => blend(step, to.steps[k]));
    const middles = this.places.map((place) =>
      corner.map((start, n) => place.reduce((sum, along, axis) => sum + along * steps[axis][n], start))
    );
    return { middles, size: partWay(from.size, to.size, share) };
  }

  /** @override @param {number} cell @returns {Box | undefined} */
  boxOf(cell) {
    const cube = this.cubes.get(cell);
    return cube &&
      { x: cube.x - cube.size / 2, y: cube.y - cube.size / 2, width: cube.size, height: cube.size };
  }

  /** The nearest cube here that has not been cut away. @override @param {number} x @param {number} y */
  cellAt(x, y) {
    const here = [...this.cubes.values()].filter((cube) =>
      Math.max(Math.abs(cube.x - x), Math.abs(cube.y - y)) <= 0.58 * cube.size
    );
    const solid = here.filter((cube) => !this.cutAway.has(cube));
    const distance = (/** @type {Cube} */ cube) => cube.depth + 2 * Math.hypot(cube.x - x, cube.y - y);
    return (solid.length ? solid : here).sort((a, b) => distance(a) - distance(b))[0]?.cell;
  }

  /** The cubes that would hide a lit one, and so are drawn as outlines. @type {Set<Cube>} */
  cutAway = new Set();
}
