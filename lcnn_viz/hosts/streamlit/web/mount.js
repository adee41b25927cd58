// Puts the visit into Streamlit's pages, and keeps it in step with the address bar and the menu.
import { element } from "../../../visit/web/dom.js";
import { loadedByBack, Page } from "../../../visit/web/page.js";

/**
 * @typedef {object} Component
 * @property {HTMLElement} parentElement
 * @property {{ page: string, place: "main" | "sidebar", pages: string[], visit: string, plotly: string }} data
 */

const HOME = new URL(".", location.href);
const HEADERS = { "Content-Type": "application/x-lcnn-visit" };
/** One for as long as the tab is open, whichever of Streamlit's pages it is in. @type {Page} */
let page;
/** The slug of the page that Streamlit shows. @type {string | undefined} */
let mounted;

/** @param {URL | Location} url */
const slugOf = ({ pathname }) => pathname.slice(HOME.pathname.length);
/** Each as "name=value". URLSearchParams would escape the commas of a link. @param {URL | Location} url */
const parametersOf = ({ search }) => search.slice(1).split("&").filter(Boolean);
/** @param {string} parameter */
const isStreamlits = (parameter) => parameter.startsWith("embed");

/** @param {Component} component @param {string} markup */
export default function mount(component, markup) {
  const { parentElement, data } = component;
  const isLeaving = data.page !== slugOf(location) && data.pages.includes(slugOf(location));
  if (isLeaving) return;
  if (!page) start(data, markup);
  if (data.place === "main") {
    const cameByMenu = data.page !== mounted && data.page !== page.slug;
    mounted = data.page;
    if (cameByMenu) page.send({ type: "go", page: data.page });
  }
  if (!parentElement.contains(page[data.place])) parentElement.append(page[data.place]);
  page.repaint();
}

/** @param {Component["data"]} data @param {string} markup */
function start({ page: first, pages, visit, plotly }, markup) {
  document.head.append(element("link", { id: "plotly", href: plotly }));
  page = new Page(markup, {
    address: HOME.href,
    isRemote: true,
    post: (body, signal) => fetch(new URL(visit, HOME), { method: "POST", headers: HEADERS, body, signal }),
    arrive,
  });
  /** @param {boolean} back */
  const openAddress = (back) =>
    open(pages.includes(slugOf(location)) ? slugOf(location) : first, location, back);
  openAddress(loadedByBack());
  addEventListener("popstate", (event) => event.isTrusted && openAddress(true));
  addEventListener("click", closeDrawer, { capture: true });
}

/** On a phone the menu is in a drawer, which would stay over the page that was chosen. @param {Event} event */
function closeDrawer({ target }) {
  const drawer = /** @type {Element} */ (target).closest("[data-testid=stSidebarNavLink]")?.closest(
    "section",
  );
  drawer?.querySelector("[data-testid=stSidebarCollapseButton]")?.querySelector("button")?.click();
}

/** @param {string} slug @param {URL | Location} url @param {boolean} back */
function open(slug, url, back) {
  page.open(slug, parametersOf(url).filter((each) => !isStreamlits(each)).join("&"), back);
}

/** The visit has answered, and the address follows it. @param {string} slug @param {string | null} query */
function arrive(slug, query) {
  const url = new URL(slug, HOME);
  url.search = [query, ...parametersOf(location).filter(isStreamlits)].filter(Boolean).join("&");
  if (slug === slugOf(location)) {
    if (query === null || url.search === location.search) return;
    history.replaceState(history.state, "", url.href + location.hash);
  } else if (slug !== mounted) {
    // Streamlit follows as it does after Back. Its own switch_page would add two entries to the history.
    history.pushState(null, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
  }
}
