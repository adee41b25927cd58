// Writes the selection in words. Everything goes in as text, so no label can become markup.
/** @import { Definer, Part, Phrase } from "./types.d.ts" */
/** @import { Stage } from "./stage.js" */
import { swatch } from "./colours.js";
import { asText, entry } from "./expressions.js";

/** Later entries are plain text, which costs a step far less. */
const MOST_CHIPS = 40;
/** Nobody scrolls a slide. A list is cut at so many entries, and a readout of too many lines keeps its first. */
const PRESENTED = { entries: 12, lines: 7, kept: 3 };

/** @typedef {{ text: string, role: string, fill: string, definition?: string }} Piece */

/**
 * @param {HTMLElement} element
 * @param {Part | undefined} part
 * @param {Stage} stage
 * @param {boolean} hidden Whether Predict hides the result.
 * @param {{ complaint?: string, define?: Definer }} looks A complaint comes first.
 */
export function writeReadout(
  element,
  part,
  stage,
  hidden,
  { complaint = "", define } = {},
) {
  const due =
    part?.lines.filter(({ when, working }) => stage.expressions.value(when)[0] && !(hidden && working)) ?? [];
  const given = new Set();
  const longest = stage.isPresented ? PRESENTED.entries : Infinity;
  const shown = stage.isPresented && due.length > PRESENTED.lines ? due.slice(0, PRESENTED.kept) : due;
  const lines = shown.map(({ phrases }) =>
    phrases.flatMap((phrase) => {
      const pieces = piecesOf({ ...phrase, most: Math.min(phrase.most, longest) }, stage, hidden);
      return define && pieces.length === 1 ? withTerms(pieces[0], define, given) : pieces;
    })
  );
  if (shown !== due) lines.push([plain(`… (${due.length - shown.length} more lines)`)]);
  if (complaint) lines.unshift([{ text: complaint, role: "complaint", fill: "" }]);
  childrenOf(element, "p", lines.length).forEach((line, n) => {
    const pieces = [...lines[n], plain(" ")];
    childrenOf(line, "span", pieces.length).forEach((span, i) => {
      const { text, role, fill, definition = "" } = pieces[i];
      const { paint = "", ink = "" } = fill ? swatch(fill, stage.theme) : {};
      const node = span.firstChild ?? span.appendChild(new Text());
      if (node.nodeValue !== text) node.nodeValue = text;
      if (span.className !== role) span.className = role;
      if ((span.dataset.definition ?? "") !== definition) {
        span.dataset.definition = definition;
        if (definition) span.tabIndex = 0;
        else span.removeAttribute("tabindex");
      }
      if (span.dataset.paint !== paint) {
        Object.assign(span.style, { background: span.dataset.paint = paint, color: ink });
      }
    });
  });
}

/** @param {Piece} piece @param {Definer} define @param {Set<string>} given @returns {Piece[]} */
function withTerms(piece, define, given) {
  if (piece.role !== "plain" && piece.role !== "strong") return [piece];
  return define(piece.text, given).map(({ text, definition }) => {
    return { text, definition, role: definition ? `${piece.role} term` : piece.role, fill: "" };
  });
}

/** Elements are reused, since from step to step little but their text changes. @param {HTMLElement} parent @param {string} tag @param {number} count */
function childrenOf(parent, tag, count) {
  for (let have = parent.childElementCount; have > count; have--) parent.lastChild?.remove();
  for (let have = parent.childElementCount; have < count; have++) parent.append(document.createElement(tag));
  return /** @type {HTMLElement[]} */ ([...parent.children]);
}

/** @param {string} text @returns {Piece} */
const plain = (text) => ({ text, role: "plain", fill: "" });

/** @param {Phrase} phrase @param {Stage} stage @param {boolean} hidden @returns {Piece[]} */
function piecesOf({ entries, role, separator, colours, most }, { expressions }, hidden) {
  const all = expressions.value(entries);
  const fills = colours === null ? [""] : expressions.value(colours);
  const texts = Array.from(
    { length: Math.min(all.length, most) },
    (_, i) => role === "result" && hidden ? "?" : asText(all[i]),
  );
  const apart = colours === null && role === "plain" ? 1 : MOST_CHIPS;
  const pieces = texts.slice(0, apart).flatMap((text, i) => {
    const fill = entry(fills, i) || "";
    const piece = { text, role: fill ? "chip" : role, fill };
    return i ? [plain(separator), piece] : [piece];
  });
  const rest = [...texts.slice(apart), ...all.length > most ? [`… (${all.length - most} more)`] : []];
  return rest.length ? [...pieces, plain(separator + rest.join(separator))] : pieces;
}
