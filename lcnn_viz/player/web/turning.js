// What moves a scene in space: a drag or a key turns it, and the slider unrolls it.
/** @import { Player } from "./player.js" */

const RADIANS_PER_PIXEL = 0.008;
const STEEPEST = 1.3;
const DRAG = 5; // Pixels. A shorter move is a click.
const MOVEMENT = 1800; // Milliseconds, from one pose to the next.

/** @param {Player} player @param {number} yaw @param {number} pitch Both in radians. */
export function turnBy(player, yaw, pitch) {
  const { camera } = player.stage;
  camera.yaw += yaw;
  camera.yaw -= 2 * Math.PI * Math.round(camera.yaw / (2 * Math.PI));
  camera.pitch = Math.min(Math.max(camera.pitch + pitch, -STEEPEST), STEEPEST);
  player.render();
}

/** Glide to this place of the slider. @param {Player} player @param {number} goal From 0 to 1. */
export function unrollTo(player, goal) {
  const { camera, space } = player.stage;
  const start = camera.unrolled;
  const began = performance.now();
  const movements = (space?.solids[0].solid.poses.length ?? 1) - 1;
  const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const duration = isCalm ? 0 : MOVEMENT * movements * Math.abs(goal - start);
  const glide = () => {
    const share = duration ? Math.min((performance.now() - began) / duration, 1) : 1;
    camera.unrolled = share < 1 ? start + (goal - start) * share * share * (3 - 2 * share) : goal;
    player.find(".unroll input").value = String(100 * camera.unrolled);
    player.render();
    if (share < 1) player.gliding = requestAnimationFrame(glide);
  };
  cancelAnimationFrame(player.gliding);
  camera.goal = goal;
  glide();
}

/** Unroll it, or roll it up again. @param {Player} player */
export function toggleUnrolled(player) {
  if (!player.stage.space) return;
  unrollTo(player, player.stage.camera.goal < 0.5 ? 1 : 0);
  reportUnrolled(player);
}

/** The link follows the slider. @param {Player} player */
function reportUnrolled(player) {
  player.send?.({ type: "unroll", name: "unroll", value: Math.round(100 * player.stage.camera.goal) }, true);
  player.ownUnrolls.add(Math.round(100 * player.stage.camera.goal));
}

/** A new scene moves the slider, unless it only repeats what the slider said. @param {Player} player @param {number | undefined} before What the last scene said. */
export function followScene(player, before) {
  const { space, camera } = player.stage;
  player.root.classList.toggle("spatial", Boolean(space));
  if (!space) return;
  const { unrolled } = space.data;
  const isEcho = player.ownUnrolls.has(unrolled);
  if (unrolled === Math.round(100 * camera.goal)) player.ownUnrolls.clear();
  if (before === undefined) camera.unrolled = unrolled / 100;
  if (before === undefined || unrolled !== before && !isEcho) unrollTo(player, unrolled / 100);
}

/** @param {Player} player @param {HTMLElement} element The stage's. */
export function listenForTurning(player, element) {
  const slider = player.find(".unroll input");
  slider.oninput = () => {
    cancelAnimationFrame(player.gliding);
    player.stage.camera.unrolled = player.stage.camera.goal = Number(slider.value) / 100;
    player.render();
  };
  slider.onchange = () => reportUnrolled(player);

  /** @type {PointerEvent | undefined} */
  let last;
  let hasTurned = false;
  element.addEventListener("pointerdown", (event) => {
    last = player.stage?.space ? event : undefined;
    hasTurned = false;
  });
  element.addEventListener("pointermove", (event) => {
    if (!last || !event.buttons) return;
    const [across, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (!hasTurned && Math.hypot(across, down) < DRAG) return;
    event.stopImmediatePropagation();
    element.setPointerCapture(event.pointerId);
    [last, hasTurned, player.hover] = [event, true, undefined];
    turnBy(player, -across * RADIANS_PER_PIXEL, down * RADIANS_PER_PIXEL);
  }, { capture: true });
  element.addEventListener("click", (event) => hasTurned && event.stopImmediatePropagation(), {
    capture: true,
  });
}
