// The controls that hold a value. None is overwritten while it is in use, or before the visit has its entry.
/** @import { Control, Widget } from "./types.d.ts" */
import { element, write } from "./dom.js";

/** @param {Event} event */
const isEnter = (event) => event instanceof KeyboardEvent && event.key === "Enter";

/**
 * @template {HTMLInputElement | HTMLSelectElement} Box
 * @param {() => Box} make @param {(box: Box, control: Control) => void} fill @param {(box: Box) => string} read
 * @returns {Widget}
 */
const field = (make, fill, read = (box) => box.value) => ({ name }, page) => {
  const box = make();
  const caption = element("span");
  let hasDraft = false;
  const commit = () => {
    hasDraft = false;
    page.enter(name, read(box), true);
  };
  box.addEventListener("input", () => hasDraft = true);
  // Keys that run through a closed menu only browse. Enter chooses, and so does leaving it.
  let isBrowsing = false;
  box.addEventListener("keydown", (event) => {
    isBrowsing = box instanceof HTMLSelectElement;
    if (isBrowsing && hasDraft && isEnter(event)) event.preventDefault(); // Or it would open the menu.
    setTimeout(() => isBrowsing = false); // The browser makes its change in the same task.
  });
  box.addEventListener("change", () => isBrowsing || commit());
  // Typing the value that a box showed is no change to the browser, but the setting may have moved on.
  box.addEventListener("blur", () => hasDraft && commit());
  box.addEventListener("keyup", (event) => hasDraft && isEnter(event) && commit());
  return {
    root: element("label", {}, caption, box),
    update(control) {
      write(caption, control.label);
      box.ariaLabel = control.label;
      box.ariaInvalid = String(Boolean(control.invalid));
      box.disabled = Boolean(control.disabled);
      if (!hasDraft && !page.isWaiting(name)) fill(box, control);
    },
  };
};

/** @param {HTMLInputElement} box @param {Control} control */
function fillBox(box, { value, range, placeholder = "" }) {
  box.placeholder = placeholder;
  if (range && box.type !== "text") [box.min, box.max] = range.map(String);
  if (box.value === value) return; // Even the same value would move the caret.
  box.value = value;
  if (box.matches(":focus")) box.select(); // Or what is typed next would be added to a value not yet seen.
}

/** @param {HTMLSelectElement} menu @param {Control} control */
function fillMenu(menu, { value, options = [] }) {
  const listed = [...menu.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(listed) !== JSON.stringify(options)) {
    menu.replaceChildren(...options.map(([text, words]) => new Option(words, text)));
  }
  if (menu.value !== value) menu.value = value;
}

/** @type {Record<string, Widget>} */
export const FIELDS = {
  number: field(() => element("input", { type: "number" }), fillBox),
  text: field(() => element("input", { autocomplete: "off" }), fillBox),
  menu: field(() => element("select"), fillMenu),
  toggle: field(
    () => element("input", { type: "checkbox" }),
    (box, { value }) => box.checked = value === "1",
    (box) => box.checked ? "1" : "0",
  ),
  slider(first, page) {
    const box = element("input", { type: "range" });
    const number = element("span", { ariaHidden: "true" });
    const { root, update } = field(() => box, fillBox)(first, page);
    box.before(number);
    box.addEventListener("input", () => write(number, box.value));
    return {
      root,
      update(control) {
        update?.(control);
        write(number, box.value);
      },
    };
  },
  answer({ name }, page) {
    const box = element("input", { autocomplete: "off", maxLength: 200 });
    const caption = element("span");
    const button = element("button", { className: "primary" });
    const root = element("form", {}, element("label", {}, caption, box), button);
    root.onsubmit = (event) => {
      event.preventDefault();
      page.enter(name, box.value);
    };
    box.oninput = () => page.draft(name, box.value);
    /** @type {Partial<Control>} */
    let last = {};
    return {
      root,
      update(control) {
        write(caption, control.label);
        write(button, control.submit);
        button.ariaDisabled = String(Boolean(control.disabled));
        const isNew = control.subject !== last.subject;
        const isInUse = box.matches(":focus") || page.isWaiting(name);
        const wasClicked = !isNew && !isInUse && ![last.value, box.value].includes(control.value);
        if (isNew || wasClicked) box.value = control.value;
        if (wasClicked) button.focus();
        last = control;
      },
    };
  },
};
