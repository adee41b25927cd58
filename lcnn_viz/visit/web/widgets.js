// Draws controls as plain HTML. Elements are kept from view to view, and so are the focus and a draft.
/** @import { Control, Sender } from "./types.d.ts" */
import { element, write } from "./dom.js";
import { FILE_WIDGETS } from "./uploads.js";

/**
 * Makes a control's element, and says how to bring it up to date. Its children go into `holder`.
 * @typedef {(first: Control, page: Sender) => { root: HTMLElement, holder?: HTMLElement, update?: (now: Control) => void }} Widget
 */

/** A control that shows a value. It is left alone while the student types, and until the visit has the entry. @param {() => HTMLInputElement | HTMLSelectElement} make @returns {Widget} */
const field = (make) => ({ name, kind }, page) => {
  const box = /** @type {HTMLInputElement} */ (make()), caption = element("span"), shown = element("output");
  let typing = false, listed = "";
  const commit = () => {
    typing = false;
    page.enter(name, kind === "toggle" ? String(Number(box.checked)) : box.value, true);
  };
  box.oninput = () => (typing = true, write(shown, box.value));
  box.onchange = commit;
  box.onblur = () => typing && commit();
  const update = (
    /** @type {Control} */ { label, value, options = [], range, disabled, invalid, placeholder = "" },
  ) => {
    write(caption, label);
    Object.assign(box, { disabled, ariaLabel: label, ariaInvalid: String(Boolean(invalid)) });
    if (typing || page.isWaiting(name)) return;
    if (kind !== "menu") {
      Object.assign(box, { placeholder }, range && kind !== "text" && { min: range[0], max: range[1] });
    } else if (listed !== (listed = JSON.stringify(options))) {
      box.replaceChildren(...options.map(([text, words]) => new Option(words, text)));
    }
    if (kind === "toggle") box.checked = value === "1";
    else if (box.value !== value) box.value = value;
    write(shown, value);
  };
  return { root: element("label", {}, caption, ...kind === "slider" ? [shown] : [], box), update };
};

/** @param {string} role @returns {Widget} */
const container = (role = "group") => () => {
  const caption = element("span"), holder = element("div"), root = element("div", { role }, caption, holder);
  const update = (/** @type {Control} */ { label, titled, kind }) => {
    root.ariaLabel = label || null;
    write(caption, titled || kind === "card" ? label : "");
  };
  return { root, holder, update };
};

/** @type {Record<string, Widget>} */
const WIDGETS = {
  number: field(() => element("input", { type: "number" })),
  text: field(() => element("input", { autocomplete: "off" })),
  slider: field(() => element("input", { type: "range" })),
  toggle: field(() => element("input", { type: "checkbox" })),
  menu: field(() => element("select")),
  row: container(),
  table: container(),
  switch: container(),
  card: container(),
  status: container("status"),
  button: ({ name }, page) => {
    const root = element("button", { type: "button", onclick: () => page.enter(name, null) });
    const update = (/** @type {Control} */ { label, disabled, pressed, primary, help }) => {
      write(root, label);
      Object.assign(root, {
        disabled,
        ariaPressed: pressed ?? null,
        ariaLabel: label.length > 1 ? null : help ?? null,
      });
      root.classList.toggle("primary", Boolean(primary));
    };
    return { root, update };
  },
  section: ({ name, label }, page) => {
    const holder = element("div"),
      summary = element("summary", {}, label),
      root = element("details", {}, summary, holder);
    summary.onclick = () => page.enter(name, !root.open);
    return { root, holder, update: ({ value }) => page.isWaiting(name) || (root.open = value) };
  },
  dialog: ({ name, label }, page) => {
    const holder = element("div"),
      close = element("button", { ariaLabel: "Close", onclick: () => root.close() }, "×");
    const heading = element("header", {}, element("h2", {}, label), close);
    const root = element(
      "dialog",
      { ariaLabel: label, onclose: () => page.enter(name, false) },
      heading,
      holder,
    );
    const update = (/** @type {Control} */ { value }) => {
      if (!page.isWaiting(name) && value !== root.open && root.isConnected) {
        root[value ? "showModal" : "close"]();
      }
    };
    return { root, holder, update };
  },
  answer: ({ name }, page) => {
    const box = element("input", { autocomplete: "off", maxLength: 200 }), caption = element("span");
    const button = element("button", { className: "primary" }),
      root = element("form", {}, element("label", {}, caption, box), button);
    let filledFor = "";
    root.onsubmit = (event) => (event.preventDefault(), page.enter(name, box.value));
    const update = (/** @type {Control} */ { label, value, subject, submit, disabled }) => {
      write(caption, label), write(button, submit), button.disabled = Boolean(disabled);
      const [before, now] = [filledFor, filledFor = JSON.stringify([subject, value])];
      const isNew = !before.startsWith(JSON.stringify([subject]).slice(0, -1));
      if (now !== before && (isNew || !box.matches(":focus"))) box.value = value;
    };
    return { root, update };
  },
  note: () => {
    const root = element("p");
    const update = (/** @type {Control} */ { value, tone }) => {
      write(root, value);
      Object.assign(root, {
        role: tone === "error" ? "alert" : tone === "title" ? "heading" : null,
        ariaLevel: tone === "title" ? "2" : null,
      });
      root.dataset.tone = tone;
    };
    return { root, update };
  },
  markdown: () => {
    const root = element("div", { tabIndex: 0, role: "region", ariaLabel: "Notes on these numbers" });
    return { root, update: ({ value }) => root.innerHTML = value }; // Python has rendered our own words.
  },
  code: ({ label, wraps }) => {
    const text = element("pre", {
      tabIndex: 0,
      role: "region",
      ariaLabel: label,
      className: wraps ? "wraps" : "",
    });
    const copy = () => (getSelection()?.selectAllChildren(text), document.execCommand("copy")); // It works without HTTPS.
    const heading = element("header", {}, label, element("button", { onclick: copy }, "Copy"));
    return { root: element("div", {}, heading, text), update: ({ value }) => write(text, value) };
  },
  image: ({ label }) => {
    const root = element("img", { alt: label });
    return { root, update: ({ value }) => root.src = value };
  },
  progress: () => {
    const caption = element("span"), bar = element("progress");
    return {
      root: element("label", {}, caption, bar),
      update: ({ label, value }) => (write(caption, label), bar.value = value),
    };
  },
};

/** @type {WeakMap<Element, Map<string, ReturnType<Widget>>>} */
const drawn = new WeakMap();

/** @param {HTMLElement} holder @param {Control[]} controls @param {Sender} page */
export function showControls(holder, controls, page) {
  const before = drawn.get(holder) ?? new Map(), now = new Map();
  for (const control of controls) {
    let key = `${control.kind} ${control.name || control.tone === "error"}`;
    while (now.has(key)) key += "'";
    now.set(key, before.get(key) ?? (WIDGETS[control.kind] ?? FILE_WIDGETS[control.kind])(control, page));
  }
  for (const [key, { root }] of before) if (!now.has(key)) root.remove();
  [...now.values()].forEach(({ root, holder: inner, update }, n) => {
    const control = controls[n], isNew = holder.children[n] !== root;
    if (isNew) holder.insertBefore(root, holder.children[n] ?? null);
    root.dataset.kind = control.kind;
    if (control.help) root.title = control.help;
    if (inner) showControls(inner, control.children ?? [], page);
    update?.(control);
    if (isNew && control.tone === "error") root.scrollIntoView({ block: "nearest" });
  });
  drawn.set(holder, now);
}
