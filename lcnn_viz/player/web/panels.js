// Where each cell of a panel is on the screen, and which cell is at a point.
/** @import { Box, PanelData, Vector } from "./types.d.ts" */
/** @import { Zoom } from "./zoom.js" */

const LARGEST_NEURON = 36; // Pixels, when a graph is zoomed.
const RULER_TITLE = 2; // Its width, in cells.

/** @param {number} index @param {number[]} shape */
export function unravel(index, shape) {
  return shape.map((size) => {
    const coordinate = index % size;
    index = (index - coordinate) / size;
    return coordinate;
  });
}

/** @param {number[]} coordinates @param {number[]} shape */
export const ravel = (coordinates, shape) =>
  coordinates.reduceRight((index, c, axis) => index * shape[axis] + c, 0);

export class Panel {
  /** @param {PanelData} data */
  constructor(data) {
    this.data = data;
    /** The cells' box, and the box with titles and ticks; layout.js sets both. */
    this.body = { x: 0, y: 0, width: 0, height: 0 };
    this.frame = this.body;
    /** The first coordinates on show. @type {number[]} */
    this.origin = data.grid ? data.shape.map(() => 0) : [];
    this.partial = data.grid && data.view.some((size, axis) => size < data.shape[axis]);
    /** Whether a marked cell is a disc. */
    this.isRound = !data.grid;
  }

  get unitX() {
    return this.body.width / this.data.width;
  }

  get unitY() {
    return this.body.height / this.data.height;
  }

  /** @param {number} x @param {number} y In the panel's own units. @returns {Box} */
  box(x, y, width = 1, height = 1) {
    const { body, unitX, unitY } = this;
    return { x: body.x + x * unitX, y: body.y + y * unitY, width: width * unitX, height: height * unitY };
  }
}

export class Grid extends Panel {
  /** @param {PanelData} data */
  constructor(data) {
    super(data);
    this.across = data.shape.length === 1 && !data.column;
    const [rows, columns] = this.oriented(data.view[0], data.view[1] ?? 1);
    this.rows = rows;
    this.columns = columns;
    this.unwrapped = data;
    this.count = data.count ?? data.shape.reduce((a, b) => a * b);
  }

  /** Start new rows of slices, so that no row is wider than this many cells. @param {number} most */
  wrap(most) {
    const data = this.data = this.unwrapped;
    const [pitchX, pitchY] = [this.columns + 1, this.rows + 1];
    const across = Math.max(1, Math.floor((most / (data.aspect ?? 1) + 1) / pitchX));
    if (!data.slicePrefix || data.slices.length < 2 || across * pitchX > data.width) return;
    const slices = data.slices.map((
      _,
      n,
    ) => /** @type {[number, number]} */ ([n % across * pitchX, Math.floor(n / across) * pitchY]));
    const height = Math.ceil(slices.length / across) * pitchY - 1;
    this.data = { ...data, slices, width: across * pitchX - 1, height };
  }

  /** The first two axes as [down, across], or back. @param {number} a @param {number} b */
  oriented(a, b) {
    return this.across ? [b, a] : [a, b];
  }

  /** The coordinates of a slice's first cell. @param {number} slice */
  corner(slice) {
    const steps = [0, 0, ...unravel(slice, this.data.view.slice(2))];
    return this.origin.map((first, axis) => first + steps[axis]);
  }

  /** The cells on show, with their places in the panel's units. */
  shown() {
    /** @type {Record<"cells" | "x" | "y", number[]>} */
    const { cells, x, y } = { cells: [], x: [], y: [] };
    const [down, across] = this.oriented(1, this.data.shape[0]);
    this.data.slices.forEach(([left, top], slice) => {
      const first = ravel(this.corner(slice), this.data.shape);
      for (let column = 0; column < this.columns; column++) {
        for (let row = 0; row < this.rows; row++) {
          const cell = first + row * down + column * across;
          if (cell >= this.count) continue;
          cells.push(cell);
          x.push(left + column);
          y.push(top + row);
        }
      }
    });
    return { cells, x, y };
  }

  /** @param {number} cell */
  has(cell) {
    return cell >= 0 && cell < this.count;
  }

  /** @param {number} cell @returns {Box | undefined} */
  boxOf(cell) {
    if (!this.has(cell)) return;
    const { shape, view, slices } = this.data;
    const at = unravel(cell, shape).map((c, axis) => c - this.origin[axis]);
    if (at.some((c, axis) => c < 0 || c >= view[axis])) return;
    const [left, top] = slices[ravel(at.slice(2), view.slice(2))];
    const [row, column] = this.oriented(at[0], at[1] ?? 0);
    return this.box(left + column, top + row);
  }

  /** The block from one corner to the other, as a box in each slice on show. @param {number} first @param {number} last */
  blockOf(first, last) {
    if (!this.has(first) || !this.has(last)) return [];
    const { shape, view, slices } = this.data;
    const low = unravel(first, shape).map((c, axis) => Math.max(c - this.origin[axis], 0));
    const high = unravel(last, shape).map((c, axis) => Math.min(c - this.origin[axis], view[axis] - 1));
    if (low.some((c, axis) => c > high[axis])) return [];
    const [top, left] = this.oriented(low[0], low[1] ?? 0);
    const [bottom, right] = this.oriented(high[0], high[1] ?? 0);
    return slices
      .filter((_, slice) =>
        unravel(slice, view.slice(2)).every((c, k) => c >= low[k + 2] && c <= high[k + 2])
      )
      .map(([x, y]) => this.box(x + left, y + top, right - left + 1, bottom - top + 1));
  }

  /** @param {number} x @param {number} y In pixels. */
  cellAt(x, y) {
    const across = Math.floor((x - this.body.x) / this.unitX);
    const down = Math.floor((y - this.body.y) / this.unitY);
    for (const [slice, [left, top]] of this.data.slices.entries()) {
      const [row, column] = [down - top, across - left];
      if (row < 0 || column < 0 || row >= this.rows || column >= this.columns) continue;
      const steps = this.oriented(row, column);
      const cell = ravel(this.corner(slice).map((c, axis) => c + (steps[axis] ?? 0)), this.data.shape);
      return this.has(cell) ? cell : undefined;
    }
  }

  /** Move the view to these cells, on the axes where they are not all in it. @param {Vector} cells */
  follow(cells) {
    const { shape, view } = this.data;
    const places = Array.from(cells).filter((cell) => this.has(cell)).map((cell) => unravel(cell, shape));
    if (!places.length) return;
    this.origin = this.origin.map((first, axis) => {
      const low = places.reduce((least, at) => Math.min(least, at[axis]), Infinity);
      const high = places.reduce((most, at) => Math.max(most, at[axis]), 0);
      if (low >= first && high < first + view[axis]) return first;
      const spare = view[axis] - (high - low + 1);
      const wanted = spare < 0 ? places[0][axis] : low - Math.floor(spare / 2);
      return Math.max(0, Math.min(wanted, shape[axis] - view[axis]));
    });
  }
}

/** A vector that goes on in further lines, of a round length. Each line is a slice. */
export class Ruler extends Grid {
  /** @override @param {number} most */
  wrap(most) {
    const data = this.unwrapped;
    const fitting = most / (data.aspect ?? 1);
    const fives = Math.max(Math.floor((fitting - RULER_TITLE) / 5), 1);
    this.columns = this.partial || data.width <= fitting ? data.width : Math.min(5 * fives, data.width);
    const lines = Math.ceil(data.width / this.columns);
    const slices = Array.from({ length: lines }, (_, line) => /** @type {[number, number]} */ ([0, line]));
    this.data = { ...data, slices, width: this.columns, height: lines };
  }

  /** @override @param {number} line */
  corner(line) {
    return [this.origin[0] + line * this.columns];
  }

  /** @override @param {number} cell */
  boxOf(cell) {
    return this.blockOf(cell, cell).at(0);
  }

  /** @override @param {number} first @param {number} last */
  blockOf(first, last) {
    if (!this.has(first) || !this.has(last)) return [];
    return this.data.slices.flatMap((_, line) => {
      const [start] = this.corner(line);
      const [left, right] = [Math.max(first - start, 0), Math.min(last - start, this.columns - 1)];
      return left <= right ? [this.box(left, line, right - left + 1)] : [];
    });
  }
}

export class Plot extends Panel {
  /** @param {PanelData} data @param {Zoom} zoom */
  constructor(data, zoom) {
    super(data);
    this.stretch = data.zooms ? zoom : { start: 0, width: 1 };
  }

  /** @override */
  get unitX() {
    return super.unitX / this.stretch.width;
  }

  /** @override @param {number} x @param {number} y */
  box(x, y, width = 1, height = 1) {
    return super.box(x - this.stretch.start * this.data.width, y, width, height);
  }

  /** Where a cell is across, as a share of the whole. @param {number} cell */
  placeOf(cell) {
    return this.data.x[cell] / this.data.width;
  }

  shown() {
    return { cells: this.data.x.map((_, cell) => cell), x: this.data.x, y: this.data.y };
  }

  /** @param {number} cell @returns {Box | undefined} */
  boxOf(cell) {
    if (this.data.x[cell] === undefined) return;
    const { body, stretch } = this;
    const diameter = this.data.diameters[cell] ?? 0.9;
    const tallest = Math.max(this.unitY, Math.min(this.unitY / stretch.width, LARGEST_NEURON / diameter));
    const size = diameter * Math.min(this.unitX, tallest);
    const { x, y } = this.box(this.data.x[cell], this.data.y[cell]);
    const box = { x: x - size / 2, y: y - size / 2, width: size, height: size };
    if (stretch.width === 1) return box;
    // Zoomed, it has grown, and may be out of sight.
    if (box.x < body.x - 3 || box.x + size > body.x + body.width + 3) return;
    return { ...box, y: Math.min(Math.max(box.y, body.y), body.y + body.height - size) };
  }

  /** @param {number} x @param {number} y In pixels. */
  cellAt(x, y) {
    const { nearestX } = this.data;
    const distances = this.data.x.map((_, cell) => {
      const { x: left, y: top, width } = this.boxOf(cell) ?? { x: Infinity, y: 0, width: 0 };
      return Math.hypot(left + width / 2 - x, nearestX ? 0 : top + width / 2 - y) - width / 2;
    });
    return nearest(distances, nearestX ? Infinity : 3);
  }

  /** @param {number} x @param {number} y In pixels. */
  edgeAt(x, y) {
    const ends = this.data.x.map((across, cell) => this.box(across, this.data.y[cell]));
    const distances = this.data.tails.map((tail, edge) => {
      const a = ends[tail];
      const b = ends[this.data.heads[edge]];
      const [dx, dy] = [b.x - a.x, b.y - a.y];
      const along = Math.min(Math.max(((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy), 0), 1);
      return Math.hypot(a.x + along * dx - x, a.y + along * dy - y);
    });
    return nearest(distances, 6);
  }
}

/** @param {number[]} distances @param {number} reach */
function nearest(distances, reach) {
  const least = distances.reduce((a, b) => Math.min(a, b), Infinity);
  return least <= reach && distances.length ? distances.indexOf(least) : undefined;
}
