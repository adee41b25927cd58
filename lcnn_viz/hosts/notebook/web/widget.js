// What anywidget loads. The lesson gets a frame, and with it keys, styles and a memory of its own.

/**
 * @typedef {object} Model
 * @property {(name: string) => string} get
 * @property {(content: object, callbacks: undefined, buffers: ArrayBuffer[]) => void} send
 * @property {(name: string, listener: Listener) => void} on
 * @property {(name: string, listener: Listener) => void} off
 * @typedef {(content: { id: number }, buffers: DataView<ArrayBuffer>[]) => void} Listener
 */

const PIECE = 4 << 20; // Bytes. Jupyter closes its connection at a message of 10 MiB.
const PATIENCE = 15_000; // Milliseconds, before the page is asked for again.

/** @param {{ model: Model, el: HTMLElement }} view */
function render({ model, el }) {
  /** @type {Map<number, (reply: Response) => void>} */
  const waiting = new Map();
  /** @type {Listener} */
  const listener = ({ id }, [reply]) => {
    waiting.get(id)?.(new Response(reply));
    waiting.delete(id);
  };
  const view = Math.random(); // Every view of the widget hears every reply.
  /** @param {Blob | string} message @param {AbortSignal} signal @returns {Promise<Response>} */
  async function post(message, signal) {
    const bytes = await new Response(message).arrayBuffer();
    const id = Math.random();
    const size = bytes.byteLength;
    for (let start = 0; start === 0 || start < size; start += PIECE) {
      model.send({ view, id, start, size }, undefined, size ? [bytes.slice(start, start + PIECE)] : []);
    }
    return new Promise((resolve, reject) => {
      waiting.set(id, resolve);
      signal.addEventListener("abort", () => waiting.delete(id) && reject(signal.reason));
    });
  }

  /** An empty message asks for the page. @param {number} patience */
  async function load(patience) {
    const page = await post("", AbortSignal.timeout(patience)).catch(() => undefined);
    if (page) frame.srcdoc = await page.text();
    else if (frame.isConnected) await load(2 * patience);
  }

  const frame = document.createElement("iframe");
  const style = document.createElement("style");
  Object.assign(frame, { title: "lcnn-viz", className: "lcnn-live", allow: "fullscreen; camera" });
  frame.style.cssText = "display: block; width: 100%; height: 0; border: 0";
  /** For frame.js. */
  const notebook = {
    post,
    ink: () => getComputedStyle(el).color,
    /** @param {number} height */
    show(height) {
      frame.style.height = `${height}px`;
      style.textContent = `[data-lcnn-saved="${model.get("key")}"] { display: none }`;
    },
  };
  model.on("msg:custom", listener);
  el.append(style, Object.assign(frame, { notebook }));
  load(PATIENCE);
  return () => model.off("msg:custom", listener);
}

export default { render };
