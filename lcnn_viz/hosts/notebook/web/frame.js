// Puts the visit into the widget's frame.
/** @import { Memory } from "../../../visit/web/types.d.ts" */
import { isDark } from "../../../player/web/colours.js";
import { Page } from "../../../visit/web/page.js";
import { Keeper } from "../../../visit/web/storage.js";

/** A notebook's widgets would share the browser's storage, so they do without. */
class OwnKeeper extends Keeper {
  /** @type {Memory} */
  memory = { tab: {}, browser: {} };

  /** @override */
  recall() {
    return this.memory;
  }

  /** @override @param {Memory} memory */
  remember({ tab, browser }) {
    this.memory = { tab, browser };
    return Promise.resolve();
  }
}

const find = (
  /** @type {string} */ selector,
) => /** @type {HTMLElement} */ (document.querySelector(selector));
const { markup, ...start } = JSON.parse(find("#start").textContent ?? "");
const notebook = Reflect.get(frameElement ?? {}, "notebook");
const { body, documentElement } = document;

function arrive() {
  documentElement.dataset.live = "true";
  fit();
}

function fit() {
  if (documentElement.dataset.live) notebook.show(body.offsetHeight);
}

const ink = notebook.ink().match(/[\d.]+/g).map(Number);
documentElement.style.colorScheme = isDark(ink) ? "light" : "dark";
// Jupyter loads a frame again when it moves a cell, so the memory is kept outside.
const page = new Page(markup, { address: "", post: notebook.post, arrive });
const keeper = new OwnKeeper();
if (notebook.keeper) Object.assign(keeper, { memory: notebook.keeper.memory, files: notebook.keeper.files });
page.connection.keeper = notebook.keeper = keeper;

find("main").append(page.main);
find("aside").append(page.sidebar);
page.find("[data-part=notation]").before(find(".fold"));
find("#fold").onclick = () => find("#fold").ariaExpanded = String(find("#fold").ariaExpanded !== "true");
new ResizeObserver(fit).observe(body);
const { page: resumed } = /** @type {{ page?: string }} */ (keeper.memory.tab);
if (resumed === undefined) page.open(start.page, start.query);
else page.send({ type: "go", page: resumed });
