// A long table that a host fills in: at once, or page by page as the scene looks entries up.
/** @import { Vector } from "./types.d.ts" */

export const PAGE = 256; // Entries, as in tables.py.
export const NUMBER_TYPES = {
  i1: Int8Array,
  u1: Uint8Array,
  i2: Int16Array,
  i4: Int32Array,
  f4: Float32Array,
  f8: Float64Array,
};

export class Table {
  /** @param {keyof NUMBER_TYPES} type @param {number} length @param {() => void} ask Asks the host for what is wanted. */
  constructor(type, length, ask) {
    const pages = Math.ceil(length / PAGE);
    this.pageBytes = PAGE * NUMBER_TYPES[type].BYTES_PER_ELEMENT;
    this.bytes = new Uint8Array(pages * this.pageBytes);
    this.entries = new NUMBER_TYPES[type](this.bytes.buffer, 0, length);
    this.missing = new Set(Array(pages).keys());
    /** @type {Set<number>} */
    this.wanted = new Set();
    this.ask = ask;
  }

  /** An entry that has not come yet is NaN. @param {Vector} positions */
  pick(positions) {
    return Array.from(positions, (at) => this.want(Math.floor(at / PAGE)) ? NaN : this.entries[at] ?? NaN);
  }

  /** Whether this page is still to come. @param {number} page */
  want(page) {
    if (!this.missing.has(page)) return false;
    if (!this.wanted.size) queueMicrotask(this.ask);
    this.wanted.add(page);
    return true;
  }

  /** @param {Uint8Array} content @param {number[] | null} pages Null is the whole table. */
  fill(content, pages) {
    const size = this.pageBytes;
    if (!pages) this.bytes.set(content);
    pages?.forEach((page, n) => this.bytes.set(content.subarray(n * size, (n + 1) * size), page * size));
    for (const page of pages ?? [...this.missing]) {
      this.missing.delete(page);
      this.wanted.delete(page);
    }
  }
}
