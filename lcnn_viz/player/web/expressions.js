// Follows the look-ups that expressions.py wrote. Every value is a vector; one of length 1 stretches.
/** @import { Expr, SceneData, Vector } from "./types.d.ts" */
import { NUMBER_TYPES, Table } from "./tables.js";

/** Entry i of a vector that may stretch. @param {Vector} vector @param {number} i */
export const entry = (vector, i) => vector[vector.length === 1 ? 0 : i];

/** Numbers are written as words.py writes them. @param {number | string} value */
export function asText(value, digits = 4) {
  if (typeof value === "string") return value;
  if (Number.isInteger(value) && Math.abs(value) < 1e15) return value < 0 ? `−${-value}` : String(value);
  if (Number.isNaN(value)) return "";
  const size = Math.abs(value);
  const rounded = size >= 10 ** (digits - 1) && size < 1e15
    ? Math.round(value)
    : Number(value.toPrecision(digits));
  const extreme = size > 0 && size < 1e-4 || size >= 1e15;
  return (extreme ? rounded.toExponential() : String(rounded)).replaceAll("-", "−");
}

/** @param {Vector[]} vectors */
const longest = (vectors) => vectors.some((v) => !v.length) ? 0 : Math.max(...vectors.map((v) => v.length));

/** @template T @param {number} length @param {(i: number) => T} make */
function build(length, make) {
  const vector = new Array(length);
  for (let i = 0; i < length; i++) vector[i] = make(i);
  return vector;
}

/** @param {(a: number, b: number) => number} combine @returns {(a: Vector, b: Vector) => Vector} */
const pairwise = (combine) => (a, b) => {
  const result = new Float64Array(longest([a, b]));
  const [stepA, stepB] = [a, b].map((vector) => +(vector.length > 1));
  for (let i = 0; i < result.length; i++) result[i] = combine(a[i * stepA], b[i * stepB]);
  return result;
};

/** @type {Record<string, (...vectors: Vector[]) => Vector>} */
const OPERATIONS = {
  add: pairwise((a, b) => a + b),
  subtract: pairwise((a, b) => a - b),
  multiply: pairwise((a, b) => a * b),
  quotient: pairwise((a, b) => Math.floor(a / b)),
  remainder: pairwise((a, b) => a - b * Math.floor(a / b)),
  less: pairwise((a, b) => +(a < b)),
  atMost: pairwise((a, b) => +(a <= b)),
  equal: pairwise((a, b) => +(a === b)),
  gather: (table, at) =>
    table instanceof Table ? table.pick(at) : build(at.length, (i) => table[at[i]] ?? NaN),
  where: (test, a, b) => build(longest([test, a, b]), (i) => entry(entry(test, i) ? a : b, i)),
  keep: (all, test) => build(longest([all, test]), (i) => entry(all, i)).filter((_, i) => entry(test, i)),
  eachPlus: (a, b) => build(a.length * b.length, (i) => a[Math.floor(i / b.length)] + b[i % b.length]),
  unique: (all) => Float64Array.from(new Set(Array.from(all))).sort(),
  head: (all, count) => build(Math.min(all.length, count[0]), (i) => all[i]),
  span: (count) => build(Math.max(count[0] || 0, 0), (i) => i),
  size: (all) => [all.length],
  concat: (...vectors) => vectors.flatMap((vector) => Array.from(vector)),
  text: (...pieces) =>
    build(longest(pieces), (i) => pieces.reduce((all, p) => all + asText(entry(p, i)), "")),
  join: (all, separator) => [Array.from(all, (value) => asText(value)).join(separator[0])],
};

/** @param {keyof NUMBER_TYPES} type @param {string} base64 */
function unpack(type, base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return new NUMBER_TYPES[type](bytes.buffer);
}

/** @type {Set<string>} */
const NO_VARIABLES = new Set();

/** Most nodes use just what one of their arguments does, and share its set. @param {Set<string>} a @param {Set<string>} b */
const merged = (a, b) => !b.size || a === b ? a : a.size ? new Set([...a, ...b]) : b;

export class Expressions {
  /** @param {SceneData["nodes"]} nodes */
  constructor(nodes) {
    this.nodes = nodes;
    /** The variables that each node depends on. @type {Set<string>[]} */
    this.uses = [];
    /** @type {Map<Expr, Vector>} */
    this.given = new Map();
    /** The long tables that the host fills in. @type {Table[]} */
    this.tables = nodes.flatMap(([operation, table]) => operation === "table" ? [table] : []);
    /** What does not depend on the selection. @type {Map<Expr, Vector>} */
    this.constants = new Map();
    nodes.forEach(([operation, ...rest], node) => {
      if (operation === "list") this.given.set(node, rest[0]);
      if (operation === "packed") this.given.set(node, unpack(rest[0], rest[1]));
      const inherited = operation in OPERATIONS ? rest.map((argument) => this.uses[argument]) : [];
      this.uses.push(operation === "variable" ? new Set(rest) : inherited.reduce(merged, NO_VARIABLES));
    });
    /** @type {Record<string, number>} */
    this.variables = {};
    /** @type {Map<Expr, Vector>} */
    this.known = new Map();
  }

  /** @param {Record<string, number>} indices The selected index of each kind. */
  select(indices) {
    this.variables = Object.fromEntries(Object.entries(indices).map(([kind, i]) => [`selected ${kind}`, i]));
    this.known.clear();
  }

  /** Whether an entry that was looked up is still on its way. */
  get isWaiting() {
    return this.tables.some(({ wanted }) => wanted.size);
  }

  /** @param {Expr | null} node */
  usesCell(node) {
    return node !== null && this.uses[node].has("cell");
  }

  /** The selected indices that these nodes depend on. @param {(Expr | null)[]} nodes */
  selectionOf(nodes) {
    const names = nodes.flatMap((node) => node === null ? [] : [...this.uses[node]]);
    return names.filter((name) => name !== "cell").map((name) => this.variables[name]);
  }

  /** Equal, in any scene, for nodes that give the same values. @param {Expr} node @returns {string} */
  spellingOf(node, seen = new Map()) {
    if (seen.has(node)) return seen.get(node);
    seen.set(node, `#${seen.size}`);
    const [operation, ...rest] = this.nodes[node];
    if (operation === "variable") return `(${rest[0]} ${this.variables[rest[0]]})`;
    if (operation === "table") return `(${rest[1]} less ${rest[0].missing.size})`;
    return `${operation}(${
      operation in OPERATIONS ? rest.map((each) => this.spellingOf(each, seen)) : rest
    })`;
  }

  /**
   * @param {Expr} node
   * @param {Vector} cells What CELL stands for.
   * @param {Map<Expr, Vector>} forCells
   * @returns {Vector}
   */
  value(node, cells = [], forCells = new Map()) {
    const memory = this.usesCell(node) ? forCells : this.uses[node].size ? this.known : this.constants;
    let vector = this.given.get(node) ?? memory.get(node);
    if (!vector) {
      const [operation, ...rest] = this.nodes[node];
      if (operation === "table") return rest[0].missing.size ? rest[0] : rest[0].entries;
      if (operation === "variable") return rest[0] === "cell" ? cells : [this.variables[rest[0]]];
      vector = OPERATIONS[operation](...rest.map((argument) => this.value(argument, cells, forCells)));
      memory.set(node, vector);
    }
    return vector;
  }
}
