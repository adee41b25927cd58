// Paints a selection's highlights on the top canvas.
/** @import { Box, Mark } from "./types.d.ts" */
/** @import { Stage, StagePanel } from "./stage.js" */
import { css, grey, inkOn, swatch } from "./colours.js";
import { Cuts } from "./cuts.js";
import { entry } from "./expressions.js";
import { paintFlow, paintGroup } from "./flow.js";
import { Grid } from "./panels.js";
import { labelText } from "./pen.js";
import { BAR } from "./scales.js";
import { Lines } from "./signals.js";

const TAG = 0.78; // The size of its text, in ems.

/** @param {Mark} mark @param {Stage} stage @param {boolean} hidden Whether Predict hides the result. */
export function paintMark(mark, stage, hidden) {
  const { expressions, theme, top: pen } = stage;
  const panel = stage.panels[mark.panel];
  const round = panel.isRound;
  if (!stage.shows(panel) || !stage.shows(stage.panels[mark.endPanel ?? mark.panel])) return;
  if (mark.look === "veil") {
    if (expressions.value(mark.cells)[0]) pen.fill(panel.frame, `rgb(${theme.paper}, 0.78)`, false, 3);
    return;
  }

  if (mark.look === "arc") {
    return paintArc(
      panel,
      stage.panels[mark.endPanel ?? mark.panel],
      expressions.value(mark.cells)[0],
      stage,
    );
  }

  const nodes = [mark.cells, mark.ends, mark.colours, mark.labels];
  const memory = new Map();
  const shown = nodes.some((node) => expressions.usesCell(node)) ? panel.shown().cells : [];
  const [cells, ends, colours, labels] = nodes.map((node) =>
    node === null ? [""] : expressions.value(node, shown, memory)
  );
  const other = stage.panels[mark.endPanel ?? mark.panel];
  if (mark.look === "flow") return paintFlow(panel, cells, other, ends, stage);
  if (mark.look === "group") return paintGroup(panel, other, String(labels[0]), stage);

  const count = cells.length && ends.length && Math.max(cells.length, ends.length);
  const places = Array.from({ length: count }, (_, i) => ({ i, cell: entry(cells, i) }));
  /** @param {number} cell */
  const boxesOf = (cell) => panel instanceof Cuts ? panel.boxesOf(cell) : [panel.boxOf(cell) ?? []].flat();
  const visible = places.flatMap(({ i, cell }) => boxesOf(cell).map((box) => ({ i, cell, box })));
  const line = (/** @type {number} */ i) => swatch(entry(colours, i) || "", theme).line;

  if (mark.look === "box" && panel instanceof Grid) {
    for (const { i, cell } of places) {
      for (const box of panel.blockOf(cell, entry(ends, i))) {
        if (panel instanceof Lines) panel.outlineBlock(box, line(i));
        else if (colours.length === 1) pen.outline(box, line(i));
        // Boxes of different colours may overlap, so each is set in by a different amount.
        else {
          pen.trace(box, false, 1 - (i % 4) * Math.min(2.5, panel.unitY / 12));
          pen.stroke(line(i), 2.5);
        }
      }
    }
  } else if (mark.look === "cover" && panel instanceof Grid) {
    for (const { i, cell } of places) {
      for (const box of panel.blockOf(cell, entry(ends, i))) {
        pen.fill(box, swatch(entry(colours, i), theme).paint);
      }
    }
  } else if (mark.look === "fill") {
    const secret = hidden && panel.data.secret;
    const cellLabels = mark.labels === null ? stage.labelsOf(panel, visible.map(({ cell }) => cell)) : [];
    visible.forEach(({ i, box }, n) => {
      const { paint, ink } = swatch(!secret && entry(colours, i) || "", theme);
      const label = secret ? "?" : cellLabels[n] ?? labelText(entry(labels, i));
      pen.fill(
        box,
        paint,
        round,
        round ? 0 : box.height >= 20 ? -1 : box.height >= 7 ? -0.5 : Math.max(0, 1 - box.height / 2),
      );
      pen.label(
        label,
        box,
        n in cellLabels && stage.labelSizes.get(panel) || pen.fit([label], box),
        ink,
        700,
      );
    });
  } else if (mark.look === "badge" && round) {
    nameNodes(panel, visible.map(({ i, box }) => ({ box, name: labelText(entry(labels, i)) })), stage);
  } else if (mark.look === "badge") {
    for (const { i, box } of visible) {
      if (box.height >= 18) tag(labelText(entry(labels, i)), box.x + box.width - 3, box.y + 3, stage);
    }
  } else if (mark.look === "wire") {
    const endPanel = stage.panels[mark.endPanel ?? mark.panel];
    const wires = visible.flatMap(({ i, box }) => {
      const end = endPanel.boxOf(entry(ends, i));
      return end ? [{ i, segment: between(box, end) }] : [];
    });
    for (const { i, segment } of wires) pen.lines([segment], line(i), wires.length > 30 ? 1.5 : 3);
    for (const { i, segment: [x0, y0, x1, y1] } of wires.length <= 16 ? wires : []) {
      const along = cells.length === 1 && wires.length > 1 ? 0.75 - 0.2 * (i % 2) : 0.2 + 0.2 * (i % 2);
      tag(
        labelText(entry(labels, i)),
        x0 + (x1 - x0) * along,
        y0 + (y1 - y0) * along,
        stage,
        entry(colours, i),
      );
    }
  } else {
    for (const { i, box } of visible) pen.outline(box, line(i), round, mark.look === "dashed");
  }
}

/** Outside their row. Where the names would overlap, only every few are written. @param {StagePanel} panel @param {{ box: Box, name: string }[]} nodes @param {Stage} stage */
function nameNodes({ body }, nodes, stage) {
  const size = (stage.isPresented ? 1 : TAG) * stage.theme.em;
  const width = Math.max(...nodes.map(({ name }) => stage.top.font(size, 700).widthOf(name))) + 8;
  const xs = nodes.map(({ box }) =>
    Math.min(Math.max(box.x + box.width / 2, width / 2), stage.width - width / 2)
  );
  let every = 1;
  while (xs.some((x, n) => Math.abs(xs[n + every] - x) < width)) every++;
  for (let n = 0; n < nodes.length; n += every) {
    const { box, name } = nodes[n];
    const isLow = box.y > body.y + body.height / 2;
    tag(name, xs[n], isLow ? box.y + box.height + 0.75 * size : box.y - 0.7 * size, stage, "", size);
  }
}

/** Cover the cells that Predict has not yet revealed. @param {StagePanel} panel @param {Set<number>} revealed @param {Stage} stage */
export function coverSecrets(panel, revealed, stage) {
  // A line or a cut cannot be shown in part.
  if (panel.data.timeline || panel.data.cuts) return stage.top.fill(panel.body, grey(stage.theme, 0.1));
  for (const cell of stage.shows(panel) ? panel.shown().cells : []) {
    const box = panel.boxOf(cell);
    if (box && !revealed.has(cell)) {
      stage.top.fill(box, grey(stage.theme, 0.1), !panel.data.grid, box.height >= 7 ? -0.5 : 0.5);
    }
  }
}

/** Down from one panel, along under the row, and up into another, unless the row has wrapped between them. @param {StagePanel} from @param {StagePanel} to @param {number} depth From 0 to 1. @param {Stage} stage */
function paintArc(from, to, depth, { panels, top: pen, theme }) {
  if (from.frame.y !== to.frame.y) return;
  const forwards = to.body.x > from.body.x;
  const row = panels.filter(({ frame }) => frame.y === to.frame.y);
  const [x0, x1] = [from, to].map(({ body }, end) => body.x + body.width * (forwards === !end ? 0.7 : 0.3));
  const footOf = (/** @type {StagePanel} */ { body, data }) =>
    body.y + body.height + (data.colourBar ? BAR.line * theme.em : 0);
  const [y0, y1] = [from, to].map((panel) => footOf(panel) + 2);
  const tip = 0.25 * theme.em;
  const floor = Math.max(y0, ...row.map(footOf)) + (0.55 + 0.7 * depth) * theme.em;
  const { context } = pen;
  context.beginPath();
  context.moveTo(x0, y0);
  context.arcTo(x0, floor, x1, floor, 2 * tip);
  context.arcTo(x1, floor, x1, y1, tip);
  context.lineTo(x1, y1);
  context.moveTo(x1 - tip, y1 + tip);
  context.lineTo(x1, y1);
  context.lineTo(x1 + tip, y1 + tip);
  pen.stroke(grey(theme, 0.7), 1.5);
}

/** The segment between the rims of two cells. @param {Box} from @param {Box} to */
function between(from, to) {
  const [[x0, y0], [x1, y1]] = [from, to].map((box) => [box.x + box.width / 2, box.y + box.height / 2]);
  const length = Math.hypot(x1 - x0, y1 - y0) || 1;
  const [start, end] = [from.height / 2 / length, 1 - to.height / 2 / length];
  return [x0 + (x1 - x0) * start, y0 + (y1 - y0) * start, x0 + (x1 - x0) * end, y0 + (y1 - y0) * end];
}

/** A few characters on a small plate. @param {string} text @param {number} x @param {number} y @param {Stage} stage */
export function tag(text, x, y, { top: pen, theme }, colour = "", size = TAG * theme.em) {
  if (!text) return;
  const width = pen.font(size, 700).widthOf(text) + 6;
  const { paint, ink } = colour ? swatch(colour, theme) : { paint: css(theme.ink), ink: inkOn(theme.ink) };
  pen.fill({ x: x - width / 2, y: y - 0.58 * size, width, height: 1.1 * size }, paint);
  pen.write(text, x, y, ink, "center");
}
