// Selecting by coordinates: the "go to" box, and moves along one axis.
/** @import { Address, Part } from "./types.d.ts" */
/** @import { Player } from "./player.js" */
import { ravel, unravel } from "./panels.js";

/** The cells of one address, and their places in the order of the steps. */
class CellOrder {
  /** @param {Address} address @param {Player} player */
  constructor({ shape, order, kept }, player) {
    this.shape = shape;
    this.kept = /** @type {number[] | null} */ (kept === null ? null : player.stage.expressions.value(kept));
    this.count = this.kept?.length ?? shape.reduce((product, size) => product * size, 1);
    this.fastestFirst = (/** @type {number[]} */ axes) => order === "F" ? axes : axes.toReversed();
  }

  /** From 0. @param {number} place */
  cellAt(place) {
    return this.fastestFirst(unravel(this.kept?.[place] ?? place, this.fastestFirst(this.shape)));
  }

  /** NaN if the cell is left out. @param {number[]} cell */
  placeOf(cell) {
    const place = ravel(this.fastestFirst(cell), this.fastestFirst(this.shape));
    const item = this.kept ? this.kept.indexOf(place) : place;
    return item < 0 ? NaN : item;
  }
}

/** An address, and those within each of its cells. @param {Address | null} address @returns {Address[]} */
const nested = (address) => address ? [address, ...nested(address.each)] : [];

/** A part's items as cells. Without an address, all the items of its kind lie along one axis. */
class Cells {
  /** @param {Player} player @param {Part} part */
  constructor(player, part) {
    const count = player.kindNamed(player.choice.kind)?.count ?? 1;
    /** @type {Address} */
    const plain = {
      shape: [count],
      names: ["the number"],
      shifts: [0],
      kept: null,
      each: null,
      order: "F",
      drawn: [],
    };
    const addresses = nested(part.address ?? plain);
    this.orders = addresses.map((each) => new CellOrder(each, player));
    this.shape = addresses.flatMap(({ shape }) => shape);
    this.lowest = addresses.flatMap(({ shifts }) => shifts.map((shift) => shift + part.base));
    this.names = addresses[1] ? this.shape.map((_, n) => `coordinate ${n + 1}`) : addresses[0].names;
    this.first = part.address ? part.first : 0;
  }

  /** @param {number} index */
  cellOf(index) {
    const counts = this.orders.map(({ count }) => count);
    const places = unravel(index - this.first, counts.toReversed()).toReversed();
    return this.orders.flatMap((each, n) => each.cellAt(places[n])).map((c, axis) => c + this.lowest[axis]);
  }

  /** NaN if the cell is left out. @param {number[]} cell */
  indexOf(cell) {
    const rest = cell.map((c, axis) => c - this.lowest[axis]);
    let place = 0;
    for (const each of this.orders) {
      place = place * each.count + each.placeOf(rest.splice(0, each.shape.length));
    }
    return this.first + place;
  }

  /** The first axis on which the cell lies outside, or −1. @param {number[]} cell */
  outside(cell) {
    return cell.findIndex((c, axis) =>
      !Number.isInteger(c) || c < this.lowest[axis] || c >= this.lowest[axis] + this.shape[axis]
    );
  }
}

/** @param {Player} player */
const kindOf = (player) =>
  player.kindNamed(player.choice.kind) ?? { parts: /** @type {Part[]} */ ([]), firstPart: 1 };

/** Such as "3,4", or in a later part of its kind "2: 3,4". @param {Player} player */
export function selectedCell(player) {
  const { part } = player;
  if (!part) return "";
  const { parts, firstPart } = kindOf(player);
  const turn = part.address ? parts.indexOf(part) : 0;
  return (turn ? `${turn + firstPart}: ` : "") +
    new Cells(player, part).cellOf(player.choice.index).join(",");
}

/** The index of the typed cell, or why there is none. @param {Player} player @param {Part} selected @param {string} typed */
function typedIndex(player, selected, typed) {
  const { kind } = player.choice;
  const { parts, firstPart: base } = kindOf(player);
  const [numbers, named] = typed.replaceAll("−", "-").split(":", 2).toReversed();
  const part = named === undefined ? selected : parts[parseInt(named.replace(/^\D*/, "")) - base];
  if (!part) return `Before a colon, give a number from ${base} to ${parts.length - 1 + base}.`;
  const cell = numbers.split(/[\s,;()[\]]+/).filter(Boolean).map(Number);
  const isPlain = cell.length === 1 && named === undefined && new Cells(player, part).shape.length > 1;
  const cells = new Cells(player, isPlain ? { ...part, address: null } : part);
  const { shape, lowest } = cells;
  if (cell.length !== shape.length || cell.some(Number.isNaN)) {
    const wanted = shape.length > 1 ? `one number for each axis of ${shape.join("×")}` : "one number";
    const others = parts.length > 1 && part.address
      ? ` There are ${parts.length} sets: begin with “${base + 1}:” for the second.`
      : "";
    return `Give ${wanted}, as in ${
      cells.cellOf(part === selected ? player.choice.index : part.first)
    }.${others}`;
  }
  const axis = cells.outside(cell);
  const last = lowest[axis] + shape[axis] - 1;
  if (axis >= 0) {
    return `There is no ${kind} (${cell}): ${cells.names[axis]} runs from ${lowest[axis]} to ${last}.`;
  }
  return Number.isNaN(cells.indexOf(cell))
    ? `The ${kind} (${cell}) is left out. Pick another.`
    : cells.indexOf(cell);
}

/** Move to the next cell along an axis that is not left out. @param {Player} player @param {number} axis @param {number} by */
export function moveAlong(player, axis, by) {
  if (!player.part) return;
  const cells = new Cells(player, player.part);
  const { kind, index } = player.choice;
  const cell = cells.cellOf(index);
  const isLeftOut = () => cells.outside(cell) < 0 && Number.isNaN(cells.indexOf(cell));
  do cell[Math.min(axis, cell.length - 1)] += by; while (isLeftOut());
  player.pointedAt = undefined;
  if (cells.outside(cell) < 0) player.choose({ kind, index: cells.indexOf(cell) });
}

/** The coordinate that runs down (0) or across (1). @param {Player} player @param {number} direction */
export function drawnAxis(player, direction) {
  const addresses = nested(player.part?.address ?? null);
  const innermost = addresses.pop();
  return addresses.flatMap(({ shape }) => shape).length + (innermost?.drawn[direction] ?? direction);
}

/** In the box, ↑ and ↓ turn the coordinate at the caret. @param {Player} player */
export function listenForCoordinates(player) {
  const box = player.find(".go input");
  box.onfocus = () => box.select();
  box.onblur = () => player.render();
  box.oninput = () => player.complain("");
  box.onkeydown = (event) => {
    const by = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (by) {
      const axis = box.value.slice(0, box.selectionStart ?? 0).split(",").length - 1;
      moveAlong(player, axis, by);
      box.value = selectedCell(player);
      const caret = box.value.split(",", axis + 1).join(",").length;
      box.setSelectionRange(caret, caret);
      event.preventDefault();
    }
    if (event.key === "Enter" && player.part) {
      const index = typedIndex(player, player.part, box.value);
      if (typeof index === "string") return player.complain(index);
      player.pointedAt = undefined;
      player.pin({ kind: player.choice.kind, index });
    }
    if (event.key === "Escape") player.complain("");
    if (event.key === "Enter" || event.key === "Escape") player.root.focus();
  };
}
