// Shows whichever of a lesson's ready-made views the address or the buttons ask for.
/** @import { Choices, View } from "./types.d.ts" */
import { element, loadStored, pageData, player, say } from "./store.js";

/** @type {View[]} */
const views = pageData;
const buttons = [...document.querySelectorAll("button")].filter((button) => button.closest(".choices"));
const PLAYER_OPTIONS = ["present", "predict"];
/** @type {View} */
let current;
let shown = 0;

/** A query in one spelling, without the player's own options. @param {string} query */
function normalised(query) {
  return JSON.stringify(
    [...new URLSearchParams(query)].filter(([name]) => !PLAYER_OPTIONS.includes(name)).sort(),
  );
}

/** @param {string} query */
const viewAt = (query) => views.find(({ queries }) => queries.map(normalised).includes(normalised(query)));

/** Where a button leads, if that view was exported. @param {HTMLButtonElement} button */
function viewBehind({ name, value }) {
  /** @param {Choices} wanted */
  const viewWith = (wanted) =>
    views.find(({ choices }) => Object.keys(wanted).every((key) => choices[key] === wanted[key]));
  if (name === "example") return viewWith({ example: value });
  if (current.choices[name] === value) return current;
  return current.choices.example === null ? undefined : viewWith({ ...current.choices, [name]: value });
}

/** @param {View} view @param {{ present?: boolean, predict?: boolean }} options */
async function show(view, options = {}) {
  current = view;
  element("lesson").ariaBusy = "true";
  for (const button of buttons) {
    button.ariaPressed = String(view.choices[button.name] === button.value);
    button.disabled = !viewBehind(button);
    button.title = button.disabled ? "On this setting, this view needs the live app" : "";
  }
  const { scene, pin, notes } = await loadStored(view.stored);
  if (view !== current) return;
  if (element("notes")) Object.assign(element("notes"), { innerHTML: notes, hidden: !notes });
  player.show(scene, { pin, jump: ++shown, ...options });
  element("lesson").ariaBusy = "false";
}

for (const button of buttons) {
  button.onclick = () => {
    const view = viewBehind(button) ?? current;
    history.replaceState(null, "", `?${view.queries[0]}`);
    say("notice", "");
    show(view);
  };
}

const asked = new URLSearchParams(location.search), linked = viewAt(location.search);
if (!linked) say("notice", "The setting in this link needs the live app. Here is the lesson's usual one.");
show(
  linked ?? views[0],
  Object.fromEntries(PLAYER_OPTIONS.map((name) => [name, asked.get(name) === "1"])),
);
