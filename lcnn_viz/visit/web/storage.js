// The browser keeps the student's work: the visit's memory, and the files that it names.
/** @import { Memory } from "./types.d.ts" */

const KEY = "lcnn-viz 1";

/** A frame in another site may have no storage, and any storage may be full. @template T @param {() => T} use */
function ifAllowed(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const settled = (request) =>
  new Promise((resolve, reject) =>
    Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject })
  );

export class Keeper {
  constructor() {
    this.tab = JSON.parse(ifAllowed(() => sessionStorage.getItem(KEY)) ?? "{}");
    /** What the browser's tabs share, as JSON: when this tab last read it, and if storage has failed it. */
    this.shared = "{}";
    this.isOwn = false;
    /** This tab's files. They are stored once the visit uses them. @type {Map<string, Blob>} */
    this.files = new Map();
    /** @type {Promise<IDBDatabase> | undefined} */
    this.database = undefined;
  }

  /** @returns {Memory} */
  recall() {
    if (!this.isOwn) this.shared = ifAllowed(() => localStorage.getItem(KEY) ?? "{}") ?? this.shared;
    return { tab: this.tab, browser: JSON.parse(this.shared) };
  }

  /** @param {Memory} memory */
  async remember({ tab, browser }) {
    this.tab = tab;
    ifAllowed(() => sessionStorage.setItem(KEY, JSON.stringify(tab)));
    const before = this.shared, now = this.shared = JSON.stringify(browser);
    if (now === before) return;
    const [old, used] = [JSON.parse(before), browser].map(({ origins = {} }) =>
      new Set(Object.values(origins).map(({ file }) => file))
    );
    this.isOwn = !ifAllowed(() => (localStorage.setItem(KEY, now), true));
    for (const file of old) {
      if (!used.has(file)) this.files.delete(file), await this.ask((files) => files.delete(file));
    }
    for (const [file, content] of this.files) {
      if (used.has(file) && !old.has(file)) await this.ask((files) => files.put(content, file));
    }
  }

  /** The result is its name, which nobody can guess. @param {File} file */
  add(file) {
    const name = crypto.getRandomValues(new BigUint64Array(2)).join("-");
    this.files.set(name, file);
    return name;
  }

  /** A file on disk is copied, since it may be edited or moved. @param {string} name @returns {Promise<Blob | undefined>} */
  async file(name) {
    const found = this.files.get(name) ?? await this.ask((files) => files.get(name));
    const copy = found instanceof File
      ? await found.arrayBuffer().then((bytes) => new Blob([bytes]), () => {})
      : found;
    if (copy && this.files.has(name)) this.files.set(name, copy);
    return copy;
  }

  /** Stop naming a file that is gone. @param {string} name */
  lose(name) {
    const { tab, browser } = this.recall(), known = Object.entries(browser.origins ?? {});
    const origins = Object.fromEntries(known.filter(([, { file }]) => file !== name));
    this.remember({ tab, browser: { ...browser, origins } });
    return known.some(([, { file }]) => file === name);
  }

  /** @param {(files: IDBObjectStore) => IDBRequest} request */
  async ask(request) {
    try {
      this.database ??= settled(Object.assign(indexedDB.open(KEY), {
        /** @this {IDBOpenDBRequest} */
        onupgradeneeded() {
          this.result.createObjectStore("files");
        },
      }));
      return await settled(
        request((await this.database).transaction("files", "readwrite").objectStore("files")),
      );
    } catch {
      return undefined; // The file lasts as long as the tab.
    }
  }
}
