// The browser keeps the student's work: the visit's memory, and the files that it names.
/** @import { Memory } from "./types.d.ts" */

const KEY = "lcnn-viz 1";
const KEEP = "They last until this page is reloaded or closed.";

/** One that nobody can guess. */
export const randomName = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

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
/** @param {unknown} one @param {unknown} other */
const areEqual = (one, other) => JSON.stringify(one) === JSON.stringify(other);
/** @param {unknown} value @returns {value is Record<string, unknown> | undefined} */
const isBranch = (value) => value === undefined || value?.constructor === Object;
/** @param {unknown} value @returns {boolean} */
const isEmpty = (value) => isBranch(value) && Object.values(value ?? {}).every(isEmpty);

/**
 * What two tabs have made of one `base`, together. Where both have changed one entry, `clash` is told.
 * @template T @param {T} base @param {T} ours @param {T} theirs @returns {T}
 */
function merged(base, ours, theirs, clash = () => {}) {
  if (areEqual(theirs, base) || areEqual(theirs, ours)) return ours;
  if (areEqual(ours, base)) return theirs;
  if (!isBranch(base) || !isBranch(ours) || !isBranch(theirs)) {
    clash();
    return ours;
  }
  const entries = [...Object.keys(ours ?? {}), ...Object.keys(theirs ?? {})]
    .map((key) => [key, merged(base?.[key], ours?.[key], theirs?.[key], clash)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export class Keeper {
  constructor() {
    this.tab = JSON.parse(ifAllowed(() => sessionStorage.getItem(KEY)) ?? "{}");
    /** What the browser's tabs share, when this tab last looked. @type {Memory["browser"]} */
    this.stored = {};
    /** The same, with any changes of this tab that the storage has refused. @type {Memory["browser"]} */
    this.browser = {};
    /** This tab's files. They are stored once the visit uses them. @type {Map<string, Blob>} */
    this.files = new Map();
    /** Those in use that the storage has refused. @type {Set<string>} */
    this.unsaved = new Set();
    /** @type {Promise<IDBDatabase> | undefined} */
    this.database = undefined;
  }

  /** @returns {Memory} */
  recall() {
    const stored = ifAllowed(() => JSON.parse(localStorage.getItem(KEY) ?? "{}")) ?? this.stored;
    this.browser = merged(this.stored, this.browser, stored);
    this.stored = stored;
    return { tab: this.tab, browser: this.browser };
  }

  /** Whether another tab has meanwhile changed what a reply changes. @param {Memory} reply @param {Memory} request */
  clashes(reply, request) {
    let found = false;
    merged(request.browser, reply.browser, this.recall().browser, () => found = true);
    return found;
  }

  /** Only what the reply has changed is written, so other tabs' work stays. @param {Memory} reply @param {Memory} request */
  async remember(reply, request) {
    this.tab = reply.tab;
    ifAllowed(() => sessionStorage.setItem(KEY, JSON.stringify(reply.tab)));
    // A file is stored before it is named, since another tab may ask for it at once.
    for (const name of filesOf(reply.browser)) {
      if (!filesOf(request.browser).includes(name)) await this.store(name);
    }
    const before = this.recall().browser;
    this.share(merged(request.browser, reply.browser, before));
    for (const name of filesOf(before).filter((name) => !filesOf(this.browser).includes(name))) {
      this.files.delete(name);
      this.unsaved.delete(name);
      await this.ask((store) => store.delete(name));
    }
  }

  /** What would not survive a reload, in words. Empty if all is stored. */
  get warning() {
    const { origins = {}, ...answers } = this.browser;
    const { origins: named = {}, ...saved } = this.stored;
    const lacksFile = Object.entries(origins).some(([key, { file }]) =>
      !named[key] || this.unsaved.has(file)
    );
    const lacksAnswers = !isEmpty(answers) && !areEqual(answers, saved);
    const lost = [lacksAnswers && "answers", lacksFile && "files"].filter(Boolean).join(" and ");
    return lost &&
      `This browser's storage is full or switched off, so your latest ${lost} are not saved. ${KEEP}`;
  }

  /** @param {Memory["browser"]} browser */
  share(browser) {
    this.browser = browser;
    if (areEqual(browser, this.stored)) return;
    ifAllowed(() => {
      localStorage.setItem(KEY, JSON.stringify(browser));
      this.stored = browser;
    });
  }

  /** @param {string} name */
  async store(name) {
    const content = this.files.get(name);
    if (content && !await this.ask((store) => store.put(content, name))) this.unsaved.add(name);
  }

  /** The result is its name. @param {File} file */
  add(file) {
    const name = randomName();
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
  async lose(name) {
    const before = this.recall();
    const known = Object.entries(before.browser.origins ?? {});
    const origins = Object.fromEntries(known.filter(([, { file }]) => file !== name));
    await this.remember({ ...before, browser: { ...before.browser, origins } }, before);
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
