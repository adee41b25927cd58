// Making elements. Text always goes in as text.

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {object} properties @param {(Node | string)[]} children */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {Element} target @param {string} text */
export const write = (target, text = "") => target.textContent === text || (target.textContent = text);
