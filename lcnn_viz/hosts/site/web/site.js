// The frame around the visit. Every page's file can show every page, so Python starts once.
/** @import { Site } from "./types.d.ts" */
/** @import { VisitEvent } from "../../../visit/web/types.d.ts" */
import { loadedByBack, Page } from "../../../visit/web/page.js";
import { Answers } from "./answers.js";

/** @type {Site} */
const site = Reflect.get(globalThis, "lcnnSite");
const find = (
  /** @type {string} */ selector,
) => /** @type {HTMLElement} */ (document.querySelector(selector));
const { body } = document;
const HOME = new URL(".", location.href);
const FIRST = String(body.dataset.page);
const NAMED_PAGE = /^\?page=([\w-]*)&?/; // On a disk an address may not move to another file, so its query names the page.

/** The page that an address leads to, if it is ours. @param {URL | Location} url */
function slugOf({ href, pathname }) {
  const file = pathname.slice(HOME.pathname.length).replace(/^$/, "index").replace(/(\.html)?$/, ".html");
  return href.startsWith(HOME.href)
    ? Object.keys(site.pages).find((slug) => site.pages[slug].file === file)
    : undefined;
}

/** @param {string} slug @param {string} query */
function addressOf(slug, query) {
  const stays = location.protocol === "file:" && slug !== FIRST;
  const search = [stays ? `page=${slug}` : "", query].filter(Boolean).join("&");
  return `${site.pages[stays ? FIRST : slug].file}${search && "?"}${search}`;
}

/** @param {string} slug */
function showFrame(slug) {
  if (slug !== body.dataset.page) scrollTo(0, 0);
  const { title, listedAs, next } = site.pages[body.dataset.page = slug];
  const following = next && site.pages[next];
  if (slug !== FIRST) document.querySelector("#words")?.remove();
  document.title = `${title} · lcnn-viz`;
  find("#next").hidden = !following;
  if (following) {
    Object.assign(find("#next"), { href: following.file, textContent: `Next: ${following.title} →` });
  }
  for (const link of document.querySelectorAll("#lessons a")) {
    link.ariaCurrent = link.getAttribute("href") === site.pages[listedAs].file ? "page" : null;
  }
}

/** The prose names pages as the app does. Here they are files, as a new tab needs to know. */
function pointLinksAtFiles() {
  for (const link of document.querySelectorAll("main a[href]")) {
    const [, slug, query = ""] = link.getAttribute("href")?.match(/^\/?([a-z\d-]+)(\?.*)?$/) ?? [];
    if (Object.hasOwn(site.pages, slug)) link.setAttribute("href", site.pages[slug].file + query);
  }
}

/** The visit has answered. @param {string} slug @param {string | null} query */
function arrive(slug, query) {
  const moved = slug !== body.dataset.page;
  document.querySelector("#words")?.remove();
  if (moved) showFrame(slug);
  pointLinksAtFiles();
  if (query === null && !moved) return;
  const url = new URL(addressOf(slug, query ?? "") + (moved ? "" : location.hash), HOME);
  if (url.href !== location.href) history[moved ? "pushState" : "replaceState"](null, "", url);
  shownSearch = location.pathname + location.search;
}

/** @param {VisitEvent & { page: string }} arrival */
function go(arrival) {
  shownSearch = location.pathname + location.search;
  showFrame(arrival.page);
  if (arrival.page !== page.view?.page) page.main.dataset.blank = "true";
  answers.preview(arrival); // First, since the request lets Python's download wait for this picture.
  page.send(arrival);
}

/** @param {boolean} back Whether Back or Forward led here. */
function openAddress(back = false) {
  const named = location.search.match(NAMED_PAGE)?.[1];
  const query = location.search.replace(NAMED_PAGE, "?").slice(1);
  const slug = named !== undefined && Object.hasOwn(site.pages, named) ? named : slugOf(location) ?? FIRST;
  go({ type: "open", page: slug, link: `${slug}?${query}`, back });
}

/** A link with no query leads to a page as the student left it. @param {MouseEvent} event */
function followLink(event) {
  const anchor = /** @type {Element} */ (event.target).closest("a");
  const url = anchor?.href && new URL(anchor.href);
  const slug = url && !anchor.getAttribute("href")?.startsWith("#") ? slugOf(url) : undefined;
  if (!url || slug === undefined || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (slug === body.dataset.page && !url.search) return;
  history.pushState(null, "", addressOf(slug, url.search.slice(1)));
  if (url.search) go({ type: "open", page: slug, link: slug + url.search, clicked: true });
  else go({ type: "go", page: slug });
}

/** @param {string} selector @param {boolean} [open] */
function unfold(selector, open = find(selector).ariaExpanded !== "true") {
  find(selector).ariaExpanded = String(open);
}

/** @param {MouseEvent} event */
function closeMenus({ target }) {
  if (/** @type {Element} */ (target).closest("#menu, #lessons summary")) return;
  unfold("#menu", false);
  for (const section of document.querySelectorAll("#lessons details")) section.removeAttribute("open");
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : dark.matches;
  style.colorScheme = isDark ? "light" : "dark";
  page.repaint();
}

let shownSearch = "";
const dark = matchMedia("(prefers-color-scheme: dark)");
const page = new Page(site.markup, {
  address: new URL("index.html", HOME).href,
  post: (message, signal) => answers.post(message, signal),
  isStarting: () => !answers.python?.isUp,
  arrive,
});
/** @type {Answers} */
const answers = new Answers(site, page);

find("#next").before(page.main);
pointLinksAtFiles();
find("#settings").append(page.sidebar);
unfold("#fold", matchMedia("(min-width: 901px)").matches);
find("#fold").onclick = () => unfold("#fold");
find("#menu").onclick = () => unfold("#menu");
document.addEventListener("click", closeMenus);
find("#theme").onclick = switchTheme;
dark.onchange = () => page.repaint();
document.addEventListener("click", followLink);
addEventListener("popstate", () => shownSearch === location.pathname + location.search || openAddress(true));
openAddress(loadedByBack());
