// The page's end of the worker.
import { withEachFile } from "../../../visit/web/tar.js";
import { decoded } from "./decoding.js";
import { loadPacked } from "./store.js";

const SIDE_IN_FOLDER = 256; // A data set has many pictures, and small ones.

/**
 * The request as bytes. In WebKit a worker from a data: address can read no Blob, so it gets none.
 * @param {{ files?: [name: string, size: number][] }} request @param {Uint8Array<ArrayBuffer>} joined Its files, end to end.
 */
async function withPicturesDecoded(request, joined) {
  if (!request.files?.length) return new TextEncoder().encode(JSON.stringify(request));
  const contents = [];
  const files = [];
  let start = 0;
  for (const [name, size] of request.files) {
    const file = new Blob([joined.subarray(start, start + size)]);
    const content = await withEachFile(file, (each) => decoded(each, SIDE_IN_FOLDER)) ?? await decoded(file);
    contents.push(content);
    files.push([name, content.size]);
    start += size;
  }
  const message = new Blob([JSON.stringify({ ...request, files }), "\n", ...contents]);
  return new Uint8Array(await message.arrayBuffer());
}

export class Python {
  /** @param {string} script Of the worker. @param {Record<string, string>} parts @param {(text: string, share: number) => void} onProgress */
  constructor(script, parts, onProgress) {
    // From a disk, a worker can only be made from a data: address.
    this.worker = new Worker(`data:text/javascript,${encodeURIComponent(script)}`, { type: "module" });
    this.parts = parts;
    this.isUp = false;
    const started = this.answer().then(() => this.isUp = true);
    const names = Object.keys(parts).filter((name) => !name.startsWith("assets/")); // Those are asked for.
    let loaded = 0;
    const report = () =>
      onProgress(loaded < names.length ? "Loading Python" : "Starting Python", loaded / (names.length + 2));
    const sent = names.map(async (name) => {
      await this.send(name);
      loaded++;
      report();
    });
    report();
    this.ready = Promise.all([started, ...sent]);
  }

  /** @param {string} name Of a part. */
  async send(name) {
    this.worker.postMessage({ name, packed: await loadPacked(this.parts[name]) });
  }

  /** @returns {Promise<Uint8Array<ArrayBuffer>>} */
  answer() {
    return new Promise((resolve, reject) => {
      this.worker.onmessage = ({ data: { lacks, failure, reply } }) => {
        if (lacks) this.send(lacks).catch(reject);
        else if (failure) reject(new Error(failure));
        else resolve(reply);
      };
      this.worker.onerror = ({ message }) => reject(new Error(message));
    });
  }

  /** @param {object} request @param {Uint8Array<ArrayBuffer>} file */
  async reply(request, file) {
    await this.ready;
    const message = await withPicturesDecoded(request, file);
    this.worker.postMessage({ message }, [message.buffer]);
    return this.answer();
  }
}
