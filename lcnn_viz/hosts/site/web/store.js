// What every page with a scene starts from: its data, its player, and the files of course/store.py.
/** @import { Player } from "../../../player/web/player.js" */

/** Each stored file adds itself here. @type {Record<string, string>} */
const stored = {};
Object.assign(globalThis, { lcnnStored: stored });
const storeAddress = /** @type {HTMLScriptElement} */ (document.currentScript).src;

/** @param {string} id */
export const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
export const pageData = JSON.parse(element("data").textContent ?? "");
// standalone.js has started the player on an empty scene.
export const player =
  /** @type {HTMLElement & { player: Player }} */ (document.querySelector("[data-scene]")).player;

/** Show this text in an element, or hide the element if there is none. @param {string} id @param {string} text */
export function say(id, text) {
  Object.assign(element(id), { textContent: text, hidden: !text });
}

/** A stored file's JSON. @param {string} name */
async function loadFile(name) {
  const src = new URL(`${name}.js`, storeAddress).href;
  if (!(name in stored)) {
    await new Promise((onload) => {
      const onerror = () => say("notice", "A file of this course is missing. Copy the whole folder again.");
      document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
    });
  }
  const packed = new Blob([Uint8Array.from(atob(stored[name]), (byte) => byte.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

/** Stored data, with its long tables put back. @param {string} name */
export async function loadStored(name) {
  const text = await loadFile(name);
  /** @type {string[]} */
  const names = JSON.parse(text).tables;
  const tables = await Promise.all(names.map(loadFile));
  return JSON.parse(
    text,
    (_, value) => value?.stored ? JSON.parse(tables[names.indexOf(value.stored)]) : value,
  ).data;
}
