// Making and changing elements. Text always goes in as text.

const FOCUSABLE = ":is(button, input, select, textarea, summary):not(:disabled)";

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {object} properties @param {(Node | string)[]} children */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The same text is not written again, or a screen reader would repeat it. @param {Element} target */
export function write(target, text = "") {
  if (target.textContent !== text) target.textContent = text;
}

/** If a change takes away the control that has the focus, its nearest neighbour gets it. @param {() => void} change */
export function keepingFocus(change) {
  const focused = document.activeElement?.closest(".lcnn-controls *");
  const around = [];
  for (let each = focused; each; each = each.parentElement) around.push(each, each.previousElementSibling);
  change();
  if (!focused || document.activeElement?.matches(":enabled, summary, [tabindex]")) return;
  const controls = around.map((each) => each?.matches(FOCUSABLE) ? each : each?.querySelector(FOCUSABLE));
  const nearest = /** @type {HTMLElement | undefined} */ (controls.find((each) => each?.checkVisibility()));
  nearest?.focus({ preventScroll: true });
}

/** Once the rest of the view is in place. @param {Element} target */
export function bringIntoView(target) {
  queueMicrotask(() => target.scrollIntoView({ block: "nearest" }));
}
