// The stretch of a scene's shared axis that is on show. Every panel that zooms shows the same one.
/** @import { PanelData, SceneData } from "./types.d.ts" */

const FEWEST = 12; // Cells across a panel, at the closest.

/** @param {PanelData} panel */
const lengthOf = (panel) => panel.timeline?.[0] ?? panel.width;

/** `start` and `width` are shares of the whole axis. */
export class Zoom {
  /** @param {SceneData} scene */
  constructor({ title, panels }) {
    const zooming = panels.filter((panel) => panel.zooms);
    const longest = Math.max(0, ...zooming.map(lengthOf));
    const [start, end] = zooming[0]?.timeline?.[3] ?? [0, 1];
    this.isPossible = longest > FEWEST;
    this.subject = `${title} ${longest} ${start} ${end}`;
    this.narrowest = Math.min(FEWEST / longest, 1);
    this.start = start;
    this.width = end - start;
    /** The selection that it last moved to show. */
    this.followed = "";
  }

  get state() {
    return `${this.start} ${this.width}`;
  }

  /** A new scene of the same axis stays where the last one was. @param {Zoom | undefined} last */
  carryOn(last) {
    if (last?.subject === this.subject) Object.assign(this, last);
  }

  /** @param {number} start */
  moveTo(start) {
    this.start = Math.min(Math.max(start, 0), 1 - this.width);
  }

  /** @param {number} factor Above 1 is closer. @param {number} fixed The place that stays, as a share of what is on show. */
  magnify(factor, fixed) {
    const place = this.start + fixed * this.width;
    this.width = Math.min(Math.max(this.width / factor, this.narrowest), 1);
    this.moveTo(place - fixed * this.width);
  }

  /** Move only if this place is out of sight. @param {number} place */
  reveal(place) {
    if (place < this.start || place > this.start + this.width) this.moveTo(place - this.width / 2);
  }
}
