// Pillow does not run in a browser, so the browser decodes a picture, and Python gets its bare samples.

const LONGEST_SIDE = 2048; // Twice what any lesson takes.
const DECODABLE = /^(\x89PNG|\xff\xd8\xff|RIFF....WEBP|GIF8[79]a|BM)/s;

/** A picture as a PAM file, upright. Any other file stays as it is. @param {Blob} file */
export async function decoded(file, longestSide = LONGEST_SIDE) {
  const start = new Uint8Array(await file.slice(0, 26).arrayBuffer());
  const isPng = start[0] === 0x89;
  const [bits, colourType] = start.subarray(24);
  if (!DECODABLE.test(String.fromCharCode(...start)) || isPng && bits === 16) return file; // A canvas has 8 bits.
  const picture = await createImageBitmap(file, { colorSpaceConversion: "none" }).catch(() => {});
  if (!picture) return file;
  const { width, height, data } = samplesOf(picture, longestSide);
  const isGrey = isPng ? !(colourType & 2) : data.every((value, i) => i % 4 === 3 || value === data[i & ~3]);
  const isOpaque = data.every((value, i) => i % 4 < 3 || value === 255);
  const channels = [...isGrey ? [0] : [0, 1, 2], ...isOpaque ? [] : [3]];
  const depth = channels.length;
  const samples = new Uint8Array(width * height * depth).map((_, i) =>
    data[4 * Math.floor(i / depth) + channels[i % depth]]
  );
  const size = `# PIXELS ${picture.width * picture.height}\nWIDTH ${width}\nHEIGHT ${height}`;
  return new Blob([`P7\n${size}\nDEPTH ${depth}\nMAXVAL 255\nENDHDR\n`, samples]);
}

/** @param {ImageBitmap} picture @param {number} longestSide */
function samplesOf(picture, longestSide) {
  const scale = Math.min(1, longestSide / Math.max(picture.width, picture.height));
  const [width, height] = [picture.width, picture.height].map((side) =>
    Math.max(1, Math.round(side * scale))
  );
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(width, height).getContext("2d")
  );
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}
