// Puts the visit into Streamlit's pages, and keeps it in step with the address bar and the menu.
import { Page } from "../../../visit/web/page.js";

/**
 * @typedef {object} Component
 * @property {HTMLElement} parentElement
 * @property {{ page: string, place: "main" | "sidebar", pages: string[], visit: string, plotly: string }} data
 * @property {(name: string, value: unknown) => void} setTriggerValue
 */

const HOME = new URL(".", location.href);
/** One for as long as the tab is open, whichever of Streamlit's pages it is in. @type {Page | undefined} */
let page;
/** @type {Component} */
let mounted;

/** @param {URL | Location} url */
const slugOf = ({ pathname }) => pathname.slice(HOME.pathname.length);

/** @param {Component} component @param {string} markup */
export default function mount(component, markup) {
  const { parentElement, data } = component;
  if (data.page !== slugOf(location) && data.pages.includes(slugOf(location))) return; // A page on its way out.
  if (data.place === "main") mounted = component;
  page ??= start(data, markup);
  if (data.page !== page.slug && data.place === "main") page.send({ type: "go", page: data.page });
  if (!parentElement.contains(page[data.place])) parentElement.append(page[data.place]);
  page.repaint();
}

/** @param {Component["data"]} data @param {string} markup */
function start({ page: first, pages, visit, plotly }, markup) {
  document.head.append(Object.assign(document.createElement("link"), { id: "plotly", href: plotly }));
  const headers = { "Content-Type": "application/x-lcnn-visit" };
  const post = (/** @type {Blob} */ body) => fetch(new URL(visit, HOME), { method: "POST", headers, body });
  const page = new Page(markup, { address: HOME.href, post, arrive });
  /** @param {URL | Location} url */
  const open = (url) => page.open(pages.includes(slugOf(url)) ? slugOf(url) : first, ownPart(url));

  open(location);
  addEventListener("popstate", () => open(location));
  // Streamlit would open a link in the prose in a new tab, without the student's setting.
  document.addEventListener("click", (event) => {
    const anchor = /** @type {Element} */ (event.target).closest("a[target=_blank]");
    const url = anchor instanceof HTMLAnchorElement && new URL(anchor.href);
    if (!url || url.origin !== HOME.origin || !pages.includes(slugOf(url))) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (url.search) open(url);
    else page.send({ type: "go", page: slugOf(url) });
  });
  return page;
}

/** The query without Streamlit's own parameters, or with only those. @param {URL | Location} url */
function ownPart({ search }, streamlits = false) {
  return search.slice(1).split("&").filter((each) => each && each.startsWith("embed") === streamlits).join(
    "&",
  );
}

/** The visit has answered. @param {string} slug @param {string | null} query */
function arrive(slug, query) {
  if (slug !== slugOf(location) && slug !== mounted?.data.page) {
    return mounted?.setTriggerValue("moved", { page: slug });
  }
  if (slug !== slugOf(location) || query === null) return;
  const search = [query, ownPart(location, true)].filter(Boolean).join("&");
  if (search !== location.search.slice(1)) {
    history.replaceState(history.state, "", `${location.pathname}${search && "?"}${search}${location.hash}`);
  }
}
