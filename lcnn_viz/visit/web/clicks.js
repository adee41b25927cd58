// A double click is one press. Its second click could land on whatever the first has put there.

const DOUBLE_TAP = { milliseconds: 400, pixels: 24 };
const PRESSED = ".lcnn-controls :is(button, summary), .actions button, .turner button";

/** A button with `data-repeats` takes both, if both are on it. @param {HTMLElement[]} parts Of the page. */
export function ignoreSecondClicks(parts) {
  /** @type {{ event: MouseEvent, button: Element | null } | undefined} */
  let last;
  /** @param {MouseEvent} event */
  function check(event) {
    if (!event.detail) return; // A key.
    const button = /** @type {Element} */ (event.target).closest(PRESSED);
    const first = last;
    last = { event, button };
    if (!button || !first || !isSecond(event, first.event)) return;
    if (button === first.button && button.hasAttribute("data-repeats")) return;
    if (button === first.button) last = undefined; // So a run of quick clicks goes on, a press for each pair.
    event.preventDefault();
    event.stopPropagation();
  }
  for (const part of parts) part.addEventListener("click", check, { capture: true });
}

/** Not every browser counts taps. @param {MouseEvent} event @param {MouseEvent} first */
function isSecond(event, first) {
  const isTap = event instanceof PointerEvent && event.pointerType === "touch";
  const moved = Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY);
  const isSoon = event.timeStamp - first.timeStamp < DOUBLE_TAP.milliseconds;
  return event.detail > 1 || isTap && isSoon && moved < DOUBLE_TAP.pixels;
}
