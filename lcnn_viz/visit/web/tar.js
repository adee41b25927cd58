// A chosen folder travels, and is kept, as one .tar file. That needs no packing: headers go between the files.

const BLOCK = 512;
const OUR_START = "file".padEnd(124, "\0"); // No other program leaves the owner and the permissions blank.
/** @param {string} text */
const utf8 = (text) => new TextEncoder().encode(text);

/** A header, the content, and zeros up to a whole block. @param {"0" | "x"} type @param {Blob} content */
function tarEntry(type, content) {
  const header = new Uint8Array(BLOCK);
  header.set(utf8("file"));
  header.set(utf8(content.size.toString(8).padStart(11, "0")), 124);
  header.set(utf8(`        ${type}`), 148); // The checksum counts as spaces in its own sum.
  header.set(utf8("ustar\x0000"), 257);
  const checksum = header.reduce((sum, byte) => sum + byte);
  header.set(utf8(`${checksum.toString(8).padStart(6, "0")}\0`), 148);
  return [header, content, new Uint8Array((BLOCK - content.size % BLOCK) % BLOCK)];
}

/** A record that gives the next file a path of any length. It starts with its own length. @param {string} path */
function pathRecord(path) {
  const rest = utf8(` path=${path}\n`);
  const digits = String(rest.length + String(rest.length).length).length;
  return new Blob([String(rest.length + digits), rest]);
}

/**
 * An archive of `asArchive`, with each file changed. Anything else gives nothing.
 * @param {Blob} archive @param {(file: Blob) => Promise<Blob>} change
 */
export async function withEachFile(archive, change) {
  if (await archive.slice(0, OUR_START.length).text() !== OUR_START) return undefined;
  const bytes = new Uint8Array(await archive.arrayBuffer());
  const parts = [];
  for (let start = 0; bytes[start];) {
    const size = parseInt(String.fromCharCode(...bytes.subarray(start + 124, start + 135)), 8);
    const content = new Blob([bytes.subarray(start + BLOCK, start + BLOCK + size)]);
    const isPath = String.fromCharCode(bytes[start + 156]) === "x";
    parts.push(...isPath ? tarEntry("x", content) : tarEntry("0", await change(content)));
    start += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
  }
  return new Blob([...parts, new Uint8Array(2 * BLOCK)]);
}

/** @param {File[]} files Of one folder. */
export function asArchive(files) {
  const sorted = files.toSorted((one, other) => one.webkitRelativePath < other.webkitRelativePath ? -1 : 1);
  const parts = sorted.flatMap((
    file,
  ) => [...tarEntry("x", pathRecord(file.webkitRelativePath)), ...tarEntry("0", file)]);
  return new File([...parts, new Uint8Array(2 * BLOCK)], files[0].webkitRelativePath.split("/")[0]);
}
