// The files of store.py. Each is a script, because a page on a disk may not fetch.

/** Gzip, as base64. @param {string} packed */
export function unpacked(packed) {
  const bytes = Reflect.get(Uint8Array, "fromBase64")?.(packed) ?? // Far quicker, but only since 2025.
    Uint8Array.from(atob(packed), (byte) => byte.charCodeAt(0));
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip")));
}

/** @param {string} address @returns {Promise<string>} */
export function loadPacked(address) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = () => {
      resolve(Reflect.get(script, "packed"));
      script.remove();
    };
    script.onerror = () =>
      reject(new Error("A file of this site did not load. Reload, or copy the whole folder."));
    document.head.append(script);
  });
}

const loadText = async (/** @type {string} */ address) => unpacked(await loadPacked(address)).text();

/** Stored data, with its long tables put back. @param {string} address */
export async function loadStored(address) {
  /** @type {{ data: string, tables: string[] }} */
  const { data, tables } = JSON.parse(await loadText(address));
  const texts = await Promise.all(tables.map(loadText));
  return JSON.parse(data, (_, value) => value?.stored ? texts[tables.indexOf(value.stored)] : value);
}
