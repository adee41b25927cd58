// Draws controls as plain HTML. Elements are kept from view to view, and so are the focus and a draft.
/** @import { Control, Sender, Widget } from "./types.d.ts" */
import { bringIntoView, element, write } from "./dom.js";
import { FIELDS } from "./fields.js";
import { FILE_WIDGETS } from "./uploads.js";

/** A note's role, by its tone. @type {Record<string, string>} */
const ROLES = { error: "alert", title: "heading" };

/** @param {string} role @returns {Widget} */
const container = (role) => () => {
  const caption = element("span");
  const holder = element("div");
  const root = element("div", { role }, caption, holder);
  return {
    root,
    holder,
    update({ label, name, titled }) {
      root.ariaLabel = label || null;
      root.dataset.name = name;
      write(caption, titled ? label : "");
    },
  };
};

/** @type {Record<string, Widget>} */
const WIDGETS = {
  ...FIELDS,
  ...FILE_WIDGETS,
  row: container("group"),
  list: container("group"),
  table: container("group"),
  switch: container("group"),
  panel: container("region"),
  status: container("status"),
  guess: container("group"),
  notice(first, page) {
    const { root, holder } = container("status")(first, page);
    let shown = "";
    return {
      root,
      holder,
      update({ value }) {
        if (value !== shown) bringIntoView(root);
        shown = value;
      },
    };
  },
  // A button only looks disabled, so it keeps the focus. The visit knows whether a press counts.
  button({ name, draws }, page) {
    const onclick = () => page.enter(name, draws ? crypto.getRandomValues(new Uint32Array(1))[0] : null);
    const root = element("button", { type: "button", onclick });
    return {
      root,
      update({ label, disabled, pressed, primary, repeats, help = null }) {
        root.toggleAttribute("data-repeats", Boolean(repeats));
        write(root, label);
        root.ariaLabel = label.length > 1 ? null : help;
        root.ariaDisabled = String(Boolean(disabled));
        root.ariaPressed = pressed === undefined ? null : String(pressed);
        root.classList.toggle("primary", Boolean(primary));
      },
    };
  },
  section({ name, label }, page) {
    const holder = element("div");
    const summary = element("summary", {}, label);
    const root = element("details", {}, summary, holder);
    summary.onclick = () => page.enter(name, !root.open);
    return {
      root,
      holder,
      update({ value }) {
        if (!page.isWaiting(name)) root.open = value;
      },
    };
  },
  dialog({ name, label }, page) {
    const close = () => {
      root.close();
      page.enter(name, false);
    };
    const holder = element("div");
    const closer = element("button", { ariaLabel: "Close", onclick: close }, "×");
    const heading = element("header", {}, element("h2", {}, label), closer);
    const root = element("dialog", { ariaLabel: label, closedBy: "any", oncancel: close }, heading, holder);
    return {
      root,
      holder,
      update({ value }) {
        if (page.isWaiting(name) || value === root.open || !root.isConnected) return;
        if (value) root.showModal();
        else root.close();
      },
    };
  },
  note(_, { glossary }) {
    const root = element("p");
    return {
      root,
      update({ value, tone = "", terms }) {
        const isNew = root.textContent !== value;
        write(root, value);
        if (isNew && tone === "error") bringIntoView(root);
        if (isNew && terms) glossary.mark(root);
        root.dataset.tone = tone;
        root.role = ROLES[tone] ?? null;
        root.ariaLevel = tone === "title" ? "2" : null;
      },
    };
  },
  markdown({ label }, sender) {
    const root = element("div", {
      tabIndex: 0,
      role: "region",
      ariaLabel: label || "Notes on these numbers",
    });
    let shown = "";
    return {
      root,
      update({ value }) {
        if (value === shown) return;
        root.innerHTML = shown = value; // Python has rendered our own words.
        sender.glossary.mark(root);
        for (const heading of root.querySelectorAll("h3")) heading.ariaLevel = "2"; // It follows the title.
      },
    };
  },
  code({ label, wraps }) {
    const text = element("pre", { tabIndex: 0, role: "region", ariaLabel: label });
    const button = element("button", { onblur: () => write(button, "Copy") }, "Copy");
    text.classList.toggle("wraps", Boolean(wraps));
    button.onclick = () => {
      getSelection()?.selectAllChildren(text);
      if (document.execCommand("copy")) write(button, "Copied"); // The newer call needs HTTPS.
    };
    const root = element("div", {}, element("header", {}, label, button), text);
    return { root, update: ({ value }) => write(text, value) };
  },
  image({ label }) {
    const root = element("img", { alt: label });
    return { root, update: ({ value }) => root.src = value };
  },
  progress() {
    const caption = element("span");
    const bar = element("progress");
    return {
      root: element("label", {}, caption, bar),
      update({ label, value }) {
        write(caption, label);
        bar.value = value;
      },
    };
  },
};

/** The widgets in each holder, by their keys. @type {WeakMap<Element, Map<string, ReturnType<Widget>>>} */
const WIDGETS_IN = new WeakMap();

/** Notes have no name, so those of one tone are told apart by their order. @param {Control[]} controls */
function keysOf(controls) {
  const seen = new Map();
  return controls.map(({ kind, name, tone }) => {
    const key = `${kind} ${tone ?? name}`;
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return `${key} ${seen.get(key)}`;
  });
}

/** @param {HTMLElement} holder @param {Control[]} controls @param {Sender} page */
export function showControls(holder, controls, page) {
  const keys = keysOf(controls);
  const before = WIDGETS_IN.get(holder) ?? new Map();
  const now = new Map();
  WIDGETS_IN.set(holder, now);
  for (const [key, { root }] of before) if (!keys.includes(key)) root.remove();
  controls.forEach((control, n) => {
    const widget = before.get(keys[n]) ?? WIDGETS[control.kind](control, page);
    const { root } = widget;
    now.set(keys[n], widget);
    if (holder.children[n] !== root) holder.insertBefore(root, holder.children[n] ?? null);
    root.dataset.kind = control.kind;
    if (control.help) root.title = control.help;
    if (widget.holder) showControls(widget.holder, control.children ?? [], page);
    widget.update?.(control);
    if (control.news !== undefined) announce(root, control, before.size > 0);
  });
}

/** What a new subject starts with is no news. @param {HTMLElement} root @param {Control} control @param {boolean} isChange */
function announce(root, { news, subject = "" }, isChange) {
  const { dataset } = root;
  if (isChange && news && news !== dataset.news && subject === (dataset.subject ?? "")) bringIntoView(root);
  Object.assign(dataset, { news, subject });
}
