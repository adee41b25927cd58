// Selecting by coordinates: the "go to" box, and moves along one axis.
/** @import { Part } from "./types.d.ts" */
/** @import { Player } from "./player.js" */
import { ravel, unravel } from "./panels.js";
import { writeComplaint } from "./readout.js";

/** A part's items as the cells of its address. Without one, they are numbered along a single axis. */
class Cells {
  /** @param {Player} player @param {Part} part */
  constructor(player, part) {
    const count = player.kindNamed(player.choice.kind)?.count ?? 1;
    const { shape = [count], order = "F", kept = null } = part.address ?? {};
    this.shape = shape;
    this.base = part.base;
    this.first = part.address ? part.first : 0;
    this.kept = /** @type {number[] | null} */ (kept === null ? null : player.stage.expressions.value(kept));
    this.fastestFirst = (/** @type {number[]} */ axes) => order === "F" ? axes : axes.toReversed();
  }

  /** @param {number} index */
  cellOf(index) {
    const place = this.kept?.[index - this.first] ?? index - this.first;
    return this.fastestFirst(unravel(place, this.fastestFirst(this.shape))).map((c) => c + this.base);
  }

  /** Negative if the cell is left out. @param {number[]} cell */
  indexOf(cell) {
    const place = ravel(this.fastestFirst(cell.map((c) => c - this.base)), this.fastestFirst(this.shape));
    const item = this.kept ? this.kept.indexOf(place) : place;
    return item < 0 ? item : this.first + item;
  }

  /** The first axis on which the cell lies outside, or −1. @param {number[]} cell */
  outside(cell) {
    return cell.findIndex((c, axis) =>
      !Number.isInteger(c) || c < this.base || c >= this.base + this.shape[axis]
    );
  }
}

/** @param {Player} player */
export function selectedCell(player) {
  return player.part ? new Cells(player, player.part).cellOf(player.choice.index).join(",") : "";
}

/** Pin the typed cell, or return why there is none. @param {Player} player @param {string} typed */
export function goTo(player, typed) {
  if (!player.part) return "";
  const cells = new Cells(player, player.part), { kind } = player.choice, { shape, base } = cells;
  const cell = typed.split(/[\s,;()]+/).filter(Boolean).map(Number), axis = cells.outside(cell);
  if (cell.length !== shape.length || cell.some(Number.isNaN)) {
    return `Give one number for each axis of ${shape.join("×")}, as in ${selectedCell(player)}.`;
  }
  if (axis >= 0) {
    const name = player.part.address?.names[axis] ?? "axis 1";
    return `There is no ${kind} (${cell}): ${name} runs from ${base} to ${shape[axis] - 1 + base}.`;
  }
  if (cells.indexOf(cell) < 0) return `The ${kind} (${cell}) is left out. Pick another.`;
  player.pointedAt = undefined;
  player.pin({ kind, index: cells.indexOf(cell) });
  return "";
}

/** Move to the next cell along an axis that is not left out. @param {Player} player @param {number} axis @param {number} by */
export function moveAlong(player, axis, by) {
  if (!player.part) return;
  const cells = new Cells(player, player.part), { kind, index } = player.choice, cell = cells.cellOf(index);
  do cell[Math.min(axis, cell.length - 1)] += by; while (cells.outside(cell) < 0 && cells.indexOf(cell) < 0);
  player.pointedAt = undefined;
  if (cells.outside(cell) < 0) player.choose({ kind, index: cells.indexOf(cell) });
}

/** In the box, ↑ and ↓ turn the coordinate at the caret. @param {Player} player */
export function listenForCoordinates(player) {
  const box = player.find(".go input");
  box.onfocus = () => box.select();
  box.onblur = () => (player.render(), box.value = selectedCell(player));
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
    const complaint = event.key === "Enter" && goTo(player, box.value);
    if (complaint) writeComplaint(player.find("[data-readout]"), complaint);
    else if (event.key === "Enter" || event.key === "Escape") player.root.focus();
  };
}
