// A chosen folder travels, and is kept, as one .tar file. That needs no packing: headers go between the files.

const BLOCK = 512;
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

/** @param {File[]} files Of one folder. */
export function asArchive(files) {
  const sorted = files.toSorted((one, other) => one.webkitRelativePath < other.webkitRelativePath ? -1 : 1);
  const parts = sorted.flatMap((
    file,
  ) => [...tarEntry("x", pathRecord(file.webkitRelativePath)), ...tarEntry("0", file)]);
  return new File([...parts, new Uint8Array(2 * BLOCK)], files[0].webkitRelativePath.split("/")[0]);
}
