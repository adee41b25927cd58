// Starts Pyodide from files that are already here. It asks for nothing, so it also works from a disk.

const HOME = "https://runtime.invalid/"; // Pyodide fetches two of its files, and we answer in its place.

/** @type {string | undefined} */
let packagesFolder;

/** From a disk, a blob's address would be refused. @param {Response} source */
const importFrom = async (source) =>
  import(`data:text/javascript,${encodeURIComponent(await source.text())}`);

/** @param {(name: string) => Promise<Response>} part One of those of bundle.py. */
export async function startPyodide(part) {
  const usual = fetch;
  globalThis.fetch = async (address, options) =>
    String(address).startsWith(HOME)
      ? new Response((await part(String(address).slice(HOME.length))).body, {
        headers: { "Content-Type": "application/wasm" },
      })
      : usual(address, options);
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(
    ["pyodide.mjs", "pyodide.asm.mjs"].map((name) => part(name).then(importFrom)),
  );
  const lockFileContents = JSON.parse(await (await part("pyodide-lock.json")).text());
  const pyodide = await loadPyodide({
    indexURL: HOME,
    packageBaseUrl: HOME,
    lockFileContents,
    createPyodideModule,
  });
  const archive = new Uint8Array(await (await part("packages")).arrayBuffer());
  let end = archive.indexOf(10) + 1;
  for (const [name, size] of Object.entries(JSON.parse(new TextDecoder().decode(archive.subarray(0, end))))) {
    install(pyodide, name, archive.subarray(end, end += size));
  }
  return pyodide;
}

/** Put a file among Python's packages. @param {any} pyodide @param {string} name @param {Uint8Array} content */
export function install(pyodide, name, content) {
  const path = `${packagesFolder ??= pyodide.runPython("import sys; sys.path[-1]")}/${name}`;
  pyodide.FS.mkdirTree(path.replace(/[^/]+$/, ""));
  pyodide.FS.writeFile(path, content, { canOwn: true });
}
