// Deno runs this at export, in a folder that has the parts. It replaces two of them by their bytecode.
import { startPyodide } from "./interpreter.js";

const { Deno } = /** @type {any} */ (globalThis);
// Pyodide then takes this for a browser's worker, and starts just as it will there.
for (const name of ["process", "Deno"]) Reflect.deleteProperty(globalThis, name);
Object.assign(globalThis, { WorkerGlobalScope: self.constructor, location: new URL(import.meta.url) });

const pyodide = await startPyodide(async (name) => new Response(await Deno.readFile(name)));
pyodide.pyimport("lcnn_viz.hosts.in_browser");
const [standard, packages] = pyodide.pyimport("bytecode").compiled(Deno.args).toJs();
await Deno.writeFile("python_stdlib.zip", standard);
await Deno.writeFile("packages", packages);
Deno.exit(0); // Pyodide leaves a port open.
