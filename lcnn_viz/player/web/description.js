// The picture in words, for a screen reader. The readout then gives the selection.
/** @import { Stage, StagePanel } from "./stage.js" */
import { asText } from "./expressions.js";
import { Grid } from "./panels.js";

/** @type {Record<string, string>} */
const SIGNS = {
  "×": "times",
  "∗": "convolved with",
  "=": "equals",
  "→": "leads to",
  " ": "feeds",
  "←": "comes from",
};
const MOST_BARS = 10;

/** @param {Stage} stage */
export function describe(stage) {
  const { title, caption, arrangements, legend } = stage.scene;
  const listed = (/** @type {StagePanel[]} */ panels) =>
    panels.map((each) => describePanel(each, stage)).join(", ");
  const spoken = (/** @type {string | StagePanel[]} */ item) =>
    typeof item === "string" ? SIGNS[item] ?? item : listed(item);
  const rows = stage.space
    ? [`Solids that can be turned: ${listed(stage.panels.slice(1))}`]
    : (stage.enlarged < 0 ? arrangements[0] : [[[stage.enlarged]]]).map((row) =>
      stage.shownOf(row).map(spoken).join(", ")
    );
  const key = legend.filter(([, , , panels]) => stage.needsKey(panels)).map(([, meaning]) => meaning).join(
    "; ",
  );
  return [title, caption, ...rows, key && `Legend: ${key}`].filter(Boolean).join(". ");
}

/** @param {StagePanel} panel @param {Stage} stage */
function describePanel(panel, stage) {
  const [title, note] = [panel.data.title, panel.data.note].map((node) =>
    asText(stage.expressions.value(node)[0] ?? "")
  );
  return `${title} (${[...note.split("\n"), contentOf(panel, stage)].filter(Boolean).join(", ")})`;
}

/** It gives away nothing that Predict hides. @param {StagePanel} panel @param {Stage} stage */
function contentOf(panel, stage) {
  const { grid, bars, rgb, brush, scale, labels, x, tails, traces, timeline } = panel.data;
  if (brush) return "a pad to draw on";
  if (timeline) return "drawn as lines";
  if (!grid) {
    return tails.length
      ? `a graph of ${x.length} neurons and ${tails.length} edges`
      : traces.length
      ? "a chart"
      : "points";
  }
  if (stage.keepsSecret(panel)) return "hidden";
  if (bars && panel instanceof Grid) {
    const texts = stage.labelsOf(panel, panel.shown().cells.slice(0, MOST_BARS));
    return `bars: ${texts.map((text) => text.replace("\n", " at ")).join("; ")}`;
  }
  const kind = rgb ? "a picture" : labels === null ? "shaded cells" : "a grid of numbers";
  const hasRange = scale && !rgb && (scale.legend || panel.data.colourBar);
  return hasRange ? `${kind} on a scale from ${asText(scale.low, 2)} to ${asText(scale.high, 2)}` : kind;
}
