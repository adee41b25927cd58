// Python, off the page's thread. It is sent its parts, and then the visit's requests, one at a time.
import { install, startPyodide } from "./interpreter.js";
import { unpacked } from "./store.js";

/** @type {Record<string, PromiseWithResolvers<Response>>} */
const parts = {};
const part = (/** @type {string} */ name) => parts[name] ??= Promise.withResolvers();

const started = startPyodide((name) => part(name).promise).then((pyodide) => {
  pyodide.runPython("import gc; gc.disable()"); // Until the imports are done, there is nothing to collect.
  const replyTo = pyodide.pyimport("lcnn_viz.hosts.in_browser").start();
  const reply = pyodide.runPython("lambda reply_to: lambda message: reply_to(message.to_bytes())")(replyTo);
  /** Python may name an asset in place of a reply. @param {Uint8Array} message */
  return async (message) => {
    let answer;
    while (typeof (answer = reply(message)) === "string") {
      postMessage({ lacks: answer });
      install(pyodide, answer, new Uint8Array(await (await part(answer).promise).arrayBuffer()));
    }
    return answer;
  };
});
started.then(() => postMessage({}), (error) => postMessage({ failure: String(error) }));

onmessage = async ({ data: { name, packed, message } }) => {
  if (name) return part(name).resolve(unpacked(packed));
  try {
    const bytes = await (await started)(message);
    const reply = bytes.toJs();
    bytes.destroy();
    postMessage({ reply }, { transfer: [reply.buffer] });
  } catch (error) {
    postMessage({ failure: String(error) });
  }
};
