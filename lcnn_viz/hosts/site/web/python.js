// The page's end of the worker.
import { loadPacked } from "./store.js";

export class Python {
  /** @param {string} script Of the worker. @param {Record<string, string>} parts @param {(text: string, share: number) => void} onProgress */
  constructor(script, parts, onProgress) {
    // From a disk, a worker can only be made from a data: address.
    this.worker = new Worker(`data:text/javascript,${encodeURIComponent(script)}`, { type: "module" });
    this.isUp = false;
    const started = this.answer().then(() => this.isUp = true), names = Object.keys(parts);
    let loaded = 0;
    const report = () =>
      onProgress(loaded < names.length ? "Loading Python" : "Starting Python", loaded / (names.length + 2));
    const sent = names.map(async (name) => {
      this.worker.postMessage({ name, packed: await loadPacked(parts[name]) });
      loaded++, report();
    });
    report();
    this.ready = Promise.all([started, ...sent]);
  }

  /** @returns {Promise<Uint8Array<ArrayBuffer>>} */
  answer() {
    return new Promise((resolve, reject) => {
      this.worker.onmessage = ({ data }) =>
        data.failure ? reject(new Error(data.failure)) : resolve(data.reply);
      this.worker.onerror = ({ message }) => reject(new Error(message));
    });
  }

  /** @param {object} request @param {Uint8Array} file */
  async reply(request, file) {
    await this.ready;
    this.worker.postMessage({ request, file });
    return this.answer();
  }
}
