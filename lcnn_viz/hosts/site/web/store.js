// The files of store.py. Each is a script, because a page on a disk may not fetch.

/** Gzip, as base64. @param {string} packed */
export async function unpacked(packed) {
  const { body } = await fetch(`data:;base64,${packed}`);
  return new Response(body?.pipeThrough(new DecompressionStream("gzip"))).blob();
}

/** @param {string} address @returns {Promise<string>} */
export function loadPacked(address) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = () => (resolve(Reflect.get(script, "packed")), script.remove());
    script.onerror = () =>
      reject(new Error("A file of this site did not load. Reload, or copy the whole folder."));
    document.head.append(script);
  });
}

const loadText = async (/** @type {string} */ address) => (await unpacked(await loadPacked(address))).text();

/** Stored data, with its long tables put back. @param {string} address */
export async function loadStored(address) {
  /** @type {{ data: string, tables: string[] }} */
  const { data, tables } = JSON.parse(await loadText(address));
  const texts = await Promise.all(tables.map(loadText));
  return JSON.parse(data, (_, value) => value?.stored ? texts[tables.indexOf(value.stored)] : value);
}
