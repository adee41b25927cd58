// What anywidget loads. The lesson gets a frame, and with it keys, styles and a memory of its own.

/**
 * @typedef {object} Model
 * @property {(name: string) => string} get
 * @property {(content: object, callbacks: undefined, buffers: ArrayBuffer[]) => void} send
 * @property {(name: string, listener: Listener) => void} on
 * @property {(name: string, listener: Listener) => void} off
 * @typedef {(content: { id: number }, buffers: DataView<ArrayBuffer>[]) => void} Listener
 */

/** @param {{ model: Model, el: HTMLElement }} view */
function render({ model, el }) {
  /** @type {Map<number, (reply: Response) => void>} */
  const waiting = new Map();
  /** @type {Listener} */
  const listener = ({ id }, [reply]) => {
    waiting.get(id)?.(new Response(reply));
    waiting.delete(id);
  };
  /** @param {ArrayBuffer[]} buffers @returns {Promise<Response>} */
  const ask = (...buffers) =>
    new Promise((resolve) => {
      const id = Math.random(); // Every view of the widget hears every reply.
      waiting.set(id, resolve);
      model.send({ id }, undefined, buffers);
    });

  const frame = document.createElement("iframe"), style = document.createElement("style");
  Object.assign(frame, { title: "lcnn-viz", className: "lcnn-live", allow: "fullscreen; camera" });
  frame.style.cssText = "display: block; width: 100%; height: 0; border: 0";
  /** For frame.js. */
  const notebook = {
    post: async (/** @type {Blob | string} */ message) => ask(await new Response(message).arrayBuffer()),
    ink: () => getComputedStyle(el).color,
    /** @param {number} height */
    show(height) {
      frame.style.height = `${height}px`;
      style.textContent = `[data-lcnn-saved="${model.get("key")}"] { display: none }`;
    },
  };
  model.on("msg:custom", listener);
  el.append(style, Object.assign(frame, { notebook }));
  ask().then(async (page) => frame.srcdoc = await page.text());
  return () => model.off("msg:custom", listener);
}

export default { render };
