// What zooms and pans a scene: the wheel, a pinch, a drag, the keys and the buttons. A drag also moves a crosshair.
/** @import { Player } from "./player.js" */
import { Cuts } from "./cuts.js";

const DRAG = 5; // Pixels. A shorter move is a click.
const WHEEL = 0.004;
const PINCH = 0.012;
const PIXELS_PER_LINE = 30; // A trackpad's pinch is a wheel with Ctrl.

/** Around the selection if that is on show, and else around the middle. @param {Player} player @param {number} factor */
export function zoomBy(player, factor) {
  const { zoom } = player.stage;
  const place = (player.stage.selectedPlace - zoom.start) / zoom.width;
  zoom.magnify(factor, place >= 0 && place <= 1 ? place : 0.5);
  redraw(player);
}

/** @param {Player} player @param {number} share Of what is on show. */
export function panBy(player, share) {
  const { zoom } = player.stage;
  zoom.moveTo(zoom.start + share * zoom.width);
  redraw(player);
}

/** Once a frame, however many events come. @param {Player} player */
function redraw(player) {
  cancelAnimationFrame(player.zooming);
  player.zooming = requestAnimationFrame(() => player.render());
}

/** @param {Player} player @param {HTMLElement} element The stage's. @param {(event: MouseEvent) => [number, number]} place */
export function listenForZooming(player, element, place) {
  element.addEventListener("wheel", (event) => {
    const [x, y] = place(event);
    const panel = player.stage?.panelAt(x, y);
    if (!panel?.data.zooms) return;
    const { zoom } = player.stage;
    const pixels = event.deltaMode ? PIXELS_PER_LINE : 1;
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (zoom.width === 1 && (isSideways || event.deltaY > 0)) return; // Nothing to do, so the page scrolls.
    event.preventDefault();
    if (isSideways) return panBy(player, pixels * event.deltaX / panel.body.width);
    const factor = Math.exp(-pixels * event.deltaY * (event.ctrlKey ? PINCH : WHEEL));
    zoom.magnify(factor, (x - panel.body.x) / panel.body.width);
    redraw(player);
  }, { passive: false });

  /** Where each pointer that is down last was. @type {Map<number, [number, number]>} */
  const pointers = new Map();
  /** Where the drag began, since a new scene may come during it. @type {[number, number]} */
  let origin = [0, 0];
  let hasDragged = false;
  element.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) {
      pointers.clear();
      [origin, hasDragged] = [place(event), false];
    }
    pointers.set(event.pointerId, place(event));
  });
  element.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    const [x, y] = place(event);
    const panel = player.stage?.panelAt(...origin);
    if (!last || !event.buttons || !panel || !panel.data.zooms && !(panel instanceof Cuts)) return;
    if (!hasDragged && Math.hypot(x - last[0], y - last[1]) < DRAG) return;
    event.stopImmediatePropagation();
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [x, y]);
    hasDragged = true;
    if (panel instanceof Cuts) return moveCrosshair(player, x, y);
    player.hover = undefined;
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (!other) return panBy(player, (last[0] - x) / panel.body.width);
    const apart = (/** @type {number[]} */ [x, y]) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
    player.stage.zoom.magnify(apart([x, y]) / apart(last), (other[0] - panel.body.x) / panel.body.width);
    redraw(player);
  }, { capture: true });
  for (const end of ["pointerup", "pointercancel"]) {
    element.addEventListener(end, (event) => pointers.delete(/** @type {PointerEvent} */ (event).pointerId));
  }
  element.addEventListener("click", (event) => {
    if (hasDragged) event.stopImmediatePropagation();
    // Cuts hold still under the pointer, but not for a click.
    else if (player.pointedAt instanceof Cuts) player.pointedAt = undefined;
  }, { capture: true });
}

/** @param {Player} player @param {number} x @param {number} y */
function moveCrosshair(player, x, y) {
  const choice = player.stage.choiceAt(x, y);
  const panel = player.stage.panelAt(x, y);
  if (!choice || !(panel instanceof Cuts)) return;
  player.pointedAt = undefined;
  player.choose(choice);
}
