// Colours, for whichever theme the page has.
/** @import { PanelData, Rgb, Theme } from "./types.d.ts" */

const HIGHLIGHT = "#ffd23f";

/** @param {Rgb} from @param {Rgb} to @param {number} share */
const mix = (from, to, share) => from.map((channel, i) => channel + (to[i] - channel) * share);

/** @param {Rgb} rgb */
export const css = (rgb) => `rgb(${rgb.map(Math.round)})`;

/** @param {Rgb} rgb */
export const isDark = ([red, green, blue]) => 0.299 * red + 0.587 * green + 0.114 * blue < 128;

/** Text that reads on this colour. @param {Rgb} rgb */
export const inkOn = (rgb) => isDark(rgb) ? "#ffffff" : "#14181f";

/** "#rrggbb" or "#rrggbbaa", laid on the theme's paper. @param {string} hex @param {Theme} theme */
function onPaper(hex, theme) {
  const [red, green, blue, alpha = 255] = (hex.match(/\w\w/g) ?? []).map((pair) => parseInt(pair, 16));
  return mix(theme.paper, [red, green, blue], alpha / 255);
}

/** Between paper (0) and ink (1). @param {Theme} theme @param {number} share */
export const grey = (theme, share) => css(mix(theme.paper, theme.ink, share));

/** @type {WeakMap<Theme, Map<string, { rgb: Rgb, paint: string, ink: string, line: string }>>} */
const swatches = new WeakMap();

/**
 * A mark's colour as a fill, as text on that fill, and strong enough for a thin line. With no colour,
 * fills are the highlight and lines are ink.
 * @param {string} hex
 * @param {Theme} theme
 */
export function swatch(hex, theme) {
  const known = swatches.get(theme) ?? new Map();
  if (!known.has(hex)) {
    const rgb = onPaper(hex || HIGHLIGHT, theme);
    const line = hex ? mix(rgb, [0, 0, 0], isDark(theme.paper) ? 0 : 0.2) : theme.ink;
    swatches.set(theme, known.set(hex, { rgb, paint: css(rgb), ink: inkOn(rgb), line: css(line) }));
  }
  return /** @type {{ rgb: Rgb, paint: string, ink: string, line: string }} */ (known.get(hex));
}

/** The colour of a value. @param {PanelData["scale"]} scale @param {Theme} theme */
export function colourScale(scale, theme) {
  const { colours, low, high } = scale ?? { colours: ["#80889922"], low: 0, high: 1 };
  const stops = colours.map((hex) => onPaper(hex, theme));
  if (stops.length === 1) stops.push(stops[0]);
  /** @param {number} value */
  const at = (value) => {
    const place = Math.min(Math.max((value - low) / (high - low) || 0, 0), 1) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    return mix(stops[below], stops[below + 1], place - below);
  };
  return { stops, low, high, at };
}

/** @param {HTMLElement} root @returns {Theme} */
export function readTheme(root) {
  const style = getComputedStyle(root);
  const rgb = (/** @type {string} */ colour) => (colour.match(/[\d.]+/g) ?? []).slice(0, 3).map(Number);
  return {
    ink: rgb(style.color),
    paper: rgb(style.backgroundColor),
    em: parseFloat(style.fontSize),
    font: style.fontFamily,
  };
}
