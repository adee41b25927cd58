// Python, off the page's thread. It is sent its parts, and then the visit's requests, one at a time.
import { decoded } from "./decoding.js";
import { startPyodide } from "./interpreter.js";
import { unpacked } from "./store.js";

/** @type {Record<string, PromiseWithResolvers<Response>>} */
const parts = {};
const part = (/** @type {string} */ name) => parts[name] ??= Promise.withResolvers();

const started = startPyodide((name) => part(name).promise).then((pyodide) => {
  pyodide.runPython("import gc; gc.disable()"); // Until the imports are done, there is nothing to collect.
  const replyTo = pyodide.pyimport("lcnn_viz.hosts.in_browser").start();
  return pyodide.runPython("lambda reply_to: lambda message: reply_to(message.to_bytes())")(replyTo);
});
started.then(() => postMessage({}), (error) => postMessage({ failure: String(error) }));

/** @param {{ files: [name: string, size: number][] }} request @param {Blob} joined Its files, end to end. */
async function withPicturesDecoded(request, joined) {
  let end = 0;
  const contents = await Promise.all(
    request.files.map(([, size]) => decoded(joined.slice(end, end += size))),
  );
  const files = request.files.map(([name], n) => [name, contents[n].size]);
  return new Blob([JSON.stringify({ ...request, files }), "\n", ...contents]);
}

onmessage = async ({ data: { name, packed, request, file } }) => {
  if (name) return part(name).resolve(unpacked(packed));
  try {
    const message = request.files.length
      ? await (await withPicturesDecoded(request, new Blob([file]))).arrayBuffer()
      : new TextEncoder().encode(JSON.stringify(request));
    const bytes = (await started)(new Uint8Array(message)), reply = bytes.toJs();
    bytes.destroy();
    postMessage({ reply }, { transfer: [reply.buffer] });
  } catch (error) {
    postMessage({ failure: String(error) });
  }
};
