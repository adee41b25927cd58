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

/** @returns {Promise<IDBDatabase>} */
function openDatabase() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(KEY);
    request.onupgradeneeded = () => request.result.createObjectStore("files");
    request.onsuccess = () => resolve(request.result);
    request.onerror = reject;
  });
}

/** @param {Memory["browser"]} browser */
const filesOf = ({ origins = {} }) => Object.values(origins).map(({ file }) => file);

export class Keeper {
  constructor() {
    this.tab = JSON.parse(ifAllowed(() => sessionStorage.getItem(KEY)) ?? "{}");
    /** What the browser's tabs share, as JSON, when this tab last read or wrote it. */
    this.shared = "{}";
    /** Whether storage refused it, so that this tab's copy is the only one. */
    this.isUnsaved = false;
    /** This tab's files. They are stored once the visit uses them. @type {Map<string, Blob>} */
    this.files = new Map();
    /** @type {Promise<IDBDatabase> | undefined} */
    this.database = undefined;
  }

  /** @returns {Memory} */
  recall() {
    if (!this.isUnsaved) this.shared = ifAllowed(() => localStorage.getItem(KEY) ?? "{}") ?? this.shared;
    return { tab: this.tab, browser: JSON.parse(this.shared) };
  }

  /** @param {Memory} memory */
  async remember({ tab, browser }) {
    this.tab = tab;
    ifAllowed(() => sessionStorage.setItem(KEY, JSON.stringify(tab)));
    if (JSON.stringify(browser) === this.shared) return;
    const before = filesOf(JSON.parse(this.shared)), now = filesOf(browser);
    this.share(JSON.stringify(browser));
    for (const name of before.filter((name) => !now.includes(name))) {
      this.files.delete(name);
      await this.ask((store) => store.delete(name));
    }
    for (const [name, content] of this.files) {
      if (now.includes(name) && !before.includes(name)) await this.ask((store) => store.put(content, name));
    }
  }

  /** @param {string} json */
  share(json) {
    this.shared = json;
    try {
      localStorage.setItem(KEY, json);
      this.isUnsaved = false;
    } catch {
      this.isUnsaved = true;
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
    const found = this.files.get(name) ?? await this.ask((store) => store.get(name));
    const copy = found instanceof File
      ? await found.arrayBuffer().then((bytes) => new Blob([bytes]), () => {})
      : found;
    if (copy && this.files.has(name)) this.files.set(name, copy);
    return copy;
  }

  /** Stop naming a file that is gone. The result says whether it was named. @param {string} name */
  lose(name) {
    const { tab, browser } = this.recall(), known = Object.entries(browser.origins ?? {});
    const origins = Object.fromEntries(known.filter(([, { file }]) => file !== name));
    this.remember({ tab, browser: { ...browser, origins } });
    return known.some(([, { file }]) => file === name);
  }

  /** The request's result, once it is on the disk. @param {(store: IDBObjectStore) => IDBRequest} makeRequest */
  async ask(makeRequest) {
    try {
      this.database ??= openDatabase();
      const transaction = (await this.database).transaction("files", "readwrite");
      const request = makeRequest(transaction.objectStore("files"));
      await new Promise((oncomplete, onabort) => Object.assign(transaction, { oncomplete, onabort }));
      return request.result;
    } catch {
      return undefined; // The file lasts as long as the tab.
    }
  }
}
