// The Export menu, and captured frames as PNG and SVG. The page makes PDF and GIF from the same frames.
/** @import { Player } from "./player.js" */
/** @import { Drawn, Frames, Wanted } from "./types.d.ts" */
import { captureSteps, captureStill } from "./capture.js";
import { css } from "./colours.js";
import { asText } from "./expressions.js";
import { pixelsOf } from "./recording.js";

const WIDEST_GIF = 1400;

/** @param {string} name @param {Blob} content */
export function saveDownload(name, content) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A box to tick for each panel on show. A panel keeps its tick while the menu lists the same ones. @param {Player} player */
export function listPanels({ stage, root }) {
  const list = /** @type {HTMLElement} */ (root.querySelector("#lcnn-export .panels"));
  const labels = stage.panels.flatMap((panel, n) => {
    const label = document.createElement("label");
    const box = Object.assign(document.createElement("input"), { type: "checkbox", value: n, checked: true });
    label.append(box, asText(stage.expressions.value(panel.data.title)[0] ?? "") || `Panel ${n + 1}`);
    return stage.shows(panel) && panel !== stage.space ? [label] : [];
  });
  if (list.textContent !== labels.map((label) => label.textContent).join("")) list.replaceChildren(...labels);
  list.onchange = ({ target }) => {
    if (!list.querySelector(":checked")) Object.assign(target ?? {}, { checked: true }); // One must stay.
  };
}

/** @param {Player} player @returns {Wanted} */
function wanted(player) {
  const unticked = player.root.querySelectorAll("#lcnn-export .panels input:not(:checked)");
  return {
    omitted: [...player.stage.omitted, ...[...unticked].map((box) => Number(box.getAttribute("value")))],
    legend: player.find("[name=legend]").checked,
    readout: player.find("[name=readout]").checked,
  };
}

/** @param {Player} player @param {"png" | "svg"} format */
export async function saveStill(player, format) {
  const name = `lcnn-${
    player.stage.scene.title.toLowerCase().replaceAll(/\W+/g, "-").slice(0, 60)
  }.${format}`;
  const still = await captureStill(player, wanted(player));
  if (format === "svg") saveDownload(name, new Blob([asSvg(still)], { type: "image/svg+xml" }));
  else painted(still.frames[0], still, 3).toBlob((png) => png && saveDownload(name, png));
}

/** For a GIF; see gif.py. @param {Player} player */
export async function paintedSteps(player) {
  const steps = await captureSteps(player, wanted(player));
  const sharpness = Math.min(1, WIDEST_GIF / steps.box.width);
  const canvases = steps.frames.map((drawn) => painted(drawn, steps, sharpness));
  const [{ width, height }] = canvases;
  const frames = [];
  for (const canvas of canvases) {
    frames.push(await deflated(canvas.getContext("2d")?.getImageData(0, 0, width, height).data));
  }
  return { size: [width, height], frames };
}

/** For a PDF; see pdf.py. A picture that frames share is sent once. @param {Player} player @param {boolean} isStill */
export async function drawnPages(player, isStill) {
  const { frames, box, paper } = await (isStill ? captureStill : captureSteps)(player, wanted(player));
  const images = [...new Set(frames.flat().flatMap((each) => "image" in each ? [each.image] : []))];
  const pages = frames.map((drawn) =>
    drawn.map((each) => "image" in each ? { ...each, image: images.indexOf(each.image) } : each)
  );
  return { pages, box, paper, images: await Promise.all(images.map(compressed)) };
}

/** As base64. @param {Uint8ClampedArray<ArrayBuffer> | undefined} bytes */
async function deflated(bytes) {
  const stream = new Response(bytes).body?.pipeThrough(new CompressionStream("deflate"));
  return btoa(Array.from(await new Response(stream).bytes(), (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {OffscreenCanvas} image */
async function compressed(image) {
  const { width, height } = image;
  const pixels = pixelsOf(image);
  const rgb = await deflated(pixels.filter((_, n) => n % 4 < 3));
  return { width, height, rgb, alpha: await deflated(pixels.filter((_, n) => n % 4 === 3)) };
}

/** @param {Drawn[]} drawn @param {Pick<Frames, "box" | "paper">} frames @param {number} sharpness */
function painted(drawn, { box, paper }, sharpness) {
  const [width, height] = [box.width, box.height].map((size) => Math.round(size * sharpness));
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  Object.assign(context, { fillStyle: css(paper), lineJoin: "round", imageSmoothingEnabled: false });
  if (paper.length) context.fillRect(0, 0, width, height);
  context.scale(sharpness, sharpness);
  context.translate(-box.x, -box.y);
  for (const each of drawn) {
    if ("image" in each) {
      context.drawImage(each.image, each.x, each.y, each.width, each.height);
      continue;
    }
    context.fillStyle = context.strokeStyle = `rgb(${each.rgb}, ${each.alpha})`;
    if ("text" in each) {
      context.font = `${each.weight} ${each.size}px ${each.family}`;
      context.fillText(each.text, each.x, each.y, each.width + 0.01);
    } else if (each.thickness) {
      context.lineWidth = each.thickness;
      context.setLineDash(each.dash ?? []);
      context.stroke(new Path2D(each.path));
    } else context.fill(new Path2D(each.path));
  }
  return canvas;
}

/** @param {string} tag @param {object} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {Frames} still */
function asSvg({ frames: [drawn], box, paper }) {
  const { x, y, width, height } = box;
  const viewBox = `${x} ${y} ${width} ${height}`;
  const root = svg("svg", { width, height, viewBox, "stroke-linejoin": "round" });
  root.append(svg("rect", { ...box, fill: css(paper) }));
  for (const each of drawn) root.append("\n", svgOf(each));
  return new XMLSerializer().serializeToString(root);
}

/** Words keep their width in whichever font the reader has. @param {Drawn} each */
function svgOf(each) {
  if ("image" in each) {
    const { image, ...place } = each;
    const box = { x: 0, y: 0, width: image.width, height: image.height };
    const href = painted([{ image, ...box }], { box, paper: [] }, 1).toDataURL();
    return svg("image", { ...place, href, preserveAspectRatio: "none", style: "image-rendering: pixelated" });
  }
  const colour = css(each.rgb);
  const faint = each.alpha < 1 ? { opacity: each.alpha } : {};
  if ("text" in each) {
    const font = { "font-family": each.family, "font-size": each.size, "font-weight": each.weight };
    const place = { x: each.x, y: each.y, textLength: each.width, lengthAdjust: "spacingAndGlyphs" };
    return svg("text", { ...place, ...font, fill: colour, ...faint }, each.text);
  }
  if (!each.thickness) return svg("path", { d: each.path, fill: colour, ...faint });
  const line = { "stroke-width": each.thickness, "stroke-dasharray": each.dash?.join(" ") || "none" };
  return svg("path", { d: each.path, fill: "none", stroke: colour, ...line, ...faint });
}
