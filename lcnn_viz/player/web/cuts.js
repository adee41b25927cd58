// A scan as cuts through one cell, with a crosshair there. A cut along one axis alone is a ruler.
/** @import { Box, Cut, PanelData, Vector } from "./types.d.ts" */
/** @import { Stage } from "./stage.js" */
import { Grid, ravel, unravel } from "./panels.js";
import { imageOf } from "./pixels.js";

const CROSSHAIR = "#10c9a4";

export class Cuts extends Grid {
  /** @param {PanelData} data @param {Stage} stage */
  constructor(data, stage) {
    super(data);
    this.stage = stage;
    this.cuts = data.cuts ?? [];
    this.origin = data.through;
    this.partial = data.pixels === null;
  }

  /** Python's own pixels hold for one place alone. */
  get through() {
    return this.partial ? this.origin : this.data.through;
  }

  /** The cell at a place in a cut. @param {Cut} cut @param {number} row @param {number} column */
  cellOf([down, across, channel], row, column) {
    const at = this.through.map((place, axis) => axis === down ? row : axis === across ? column : place);
    return ravel([...at, channel], this.data.shape);
  }

  /** Column by column. @param {Cut} cut */
  cellsOf(cut) {
    const [, , , , rows, columns] = cut;
    const first = this.cellOf(cut, 0, 0);
    const cells = [];
    const [down, across] = [this.cellOf(cut, 1, 0) - first, this.cellOf(cut, 0, 1) - first];
    for (let n = 0; n < rows * columns; n++) {
      cells.push(first + n % rows * down + Math.floor(n / rows) * across);
    }
    return cells;
  }

  /** @override */
  shown() {
    return {
      cells: this.partial ? [...new Set(this.cuts.flatMap((cut) => this.cellsOf(cut)))] : [],
      x: [],
      y: [],
    };
  }

  /** A block of cells, as a cut sees it. @param {Cut} cut @param {number[]} low @param {number[]} high @returns {Box} */
  seenIn([down, across, , place], low, high) {
    const { x, y, width, height } = this.box(...place);
    const { shape } = this.data;
    /** @param {number | null} axis */
    const shares = (axis) =>
      axis === null ? [0, 1] : [low[axis] / shape[axis], (high[axis] + 1 - low[axis]) / shape[axis]];
    const [[top, tall], [left, wide]] = [shares(down), shares(across)];
    return { x: x + left * width, y: y + top * height, width: wide * width, height: tall * height };
  }

  /** In each cut that passes through it. @param {number} cell */
  boxesOf(cell) {
    const at = unravel(cell, this.data.shape);
    return this.cuts
      .filter((cut) => this.has(cell) && this.cellOf(cut, at[cut[0] ?? 0], at[cut[1]]) === cell)
      .map((cut) => this.seenIn(cut, at, at));
  }

  /** @override @param {number} cell */
  boxOf(cell) {
    return this.boxesOf(cell).at(0);
  }

  /** @override @param {number} first @param {number} last */
  blockOf(first, last) {
    if (!this.has(first) || !this.has(last)) return [];
    const [low, high] = [first, last].map((cell) => unravel(cell, this.data.shape));
    const axis = low.length - 1;
    return this.cuts
      .filter(([, , channel]) => channel >= low[axis] && channel <= high[axis])
      .map((cut) => this.seenIn(cut, low, high));
  }

  /** @override @param {number} x @param {number} y */
  cellAt(x, y) {
    for (const cut of this.cuts) {
      const box = this.box(...cut[3]);
      const shares = [(y - box.y) / box.height, (x - box.x) / box.width];
      if (shares.some((share) => share < 0 || share >= 1)) continue;
      const [row, column] = shares.map((share, end) => Math.floor(share * this.data.shape[Number(cut[end])]));
      return this.cellOf(cut, row, column);
    }
  }

  /** To the middle of these cells. @override @param {Vector} cells */
  follow(cells) {
    const places = Array.from(cells).filter((cell) => this.has(cell)).map((cell) =>
      unravel(cell, this.data.shape)
    );
    const mean = (/** @type {number} */ axis) =>
      places.reduce((sum, at) => sum + at[axis], 0) / places.length;
    if (places.length) this.origin = this.origin.map((_, axis) => Math.floor(mean(axis)));
  }

  draw() {
    const { data, stage } = this;
    const pixels = data.pixels === null ? null : Float64Array.from(stage.expressions.value(data.pixels));
    let first = 0;
    for (const cut of this.cuts) {
      const [, , , place, rows, columns] = cut;
      const { x, y, width, height } = this.box(...place);
      const values = pixels
        ? pixels.subarray(first, first += rows * columns)
        : stage.valuesOf(this, this.cellsOf(cut));
      const pixelOf = (/** @type {number} */ n) => n % rows * columns + Math.floor(n / rows);
      const image = imageOf(
        values,
        rows * columns,
        pixelOf,
        [columns, rows],
        data.rgb ? null : stage.scaleOf(this),
      );
      stage.base.context.drawImage(image, x, y, width, height);
      this.drawCrosshair(cut);
    }
  }

  /** It leaves the cell itself in sight. @param {Cut} cut */
  drawCrosshair(cut) {
    const whole = this.box(...cut[3]);
    const cell = this.seenIn(cut, this.through, this.through);
    const pen = this.stage.base;
    if (cut[0] === null) {
      pen.trace(cell, false, -1);
      return pen.stroke(CROSSHAIR, 2);
    }
    const [x, y] = [cell.x + cell.width / 2, cell.y + cell.height / 2];
    const [right, bottom] = [whole.x + whole.width, whole.y + whole.height];
    const [gapX, gapY] = [cell.width, cell.height].map((side) => Math.max(side / 2, whole.width / 20));
    pen.lines(
      [
        [whole.x, y, Math.max(x - gapX, whole.x), y],
        [Math.min(x + gapX, right), y, right, y],
        [x, whole.y, x, Math.max(y - gapY, whole.y)],
        [x, Math.min(y + gapY, bottom), x, bottom],
      ],
      CROSSHAIR,
      1,
    );
  }
}
