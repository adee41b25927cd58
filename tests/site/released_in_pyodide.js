// Runs released_in_pyodide.py in the site's Python. See hosts/site/web/compile.js.
import { startPyodide } from "../../lcnn_viz/hosts/site/web/interpreter.js";

const { Deno } = globalThis;
for (const name of ["process", "Deno"]) Reflect.deleteProperty(globalThis, name);
Object.assign(globalThis, { WorkerGlobalScope: self.constructor, location: new URL(import.meta.url) });

const pyodide = await startPyodide(async (name) => new Response(await Deno.readFile(name)));
await Deno.writeTextFile("result.json", pyodide.pyimport("tests.site.released_in_pyodide").outcomes());
Deno.exit(0);
