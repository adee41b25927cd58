// The heading and the prose. Python has rendered them from our own words.
/** @import { Page } from "./page.js" */
/** @import { View } from "./types.d.ts" */
import { element } from "./dom.js";

/** @param {Page} page @param {NonNullable<View["text"]>} text */
export function showText(page, [heading, sections]) {
  page.find(".lcnn-heading > div").innerHTML = heading;
  page.find(".lcnn-prose").replaceChildren(
    ...sections.map(([id, innerHTML]) => element("section", { id, innerHTML })),
  );
  for (const passage of page.main.querySelectorAll(".lcnn-heading > div, .lcnn-prose > *")) {
    page.glossary.mark(passage);
  }
  const subheadings = page.main.querySelectorAll(".lcnn-prose:not(:has(h2)) h3");
  for (const each of subheadings) each.ariaLevel = "2"; // They follow the title, and no level is to be skipped.
  for (const link of page.main.querySelectorAll("a[href^='https:']")) link.setAttribute("target", "_blank");
}

/** A link to one of our pages stays within the visit, and so keeps the setting. @param {Page} page @param {MouseEvent} event */
export function followLink(page, event) {
  const href = /** @type {Element} */ (event.target).closest("a")?.getAttribute("href");
  const [, slug, query] = href?.match(/^\/?([a-z\d-]+)(?:\?(.*))?$/) ?? [];
  if (!slug || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (query) page.send({ type: "open", page: slug, link: `${slug}?${query}`, clicked: true });
  else page.send({ type: "go", page: slug });
}
