// Everything on and around the panels: their colours, titles, ticks, cell labels and the legend.
/** @import { Stage, StagePanel } from "./stage.js" */
/** @import { Pen } from "./pen.js" */
/** @import { Scale } from "./types.d.ts" */
import { css, grey, inkOn, swatch } from "./colours.js";
import { Cuts } from "./cuts.js";
import { asText, entry } from "./expressions.js";
import { Grid } from "./panels.js";
import { imageOf } from "./pixels.js";
import { BAR, drawScale, endsWidth } from "./scales.js";
import { Lines } from "./signals.js";

const TEXTURES = ["", "dotted", "striped", "crossed"];
// Sizes in ems.
const [TITLE, NOTE, LINE, TICK, TICK_LINE, RAMP, ARC] = [1, 0.85, 1.15, 0.75, 1.1, 2, 1.3];
const BESIDE_LINES = 6.5; // For a title beside lines. It is the same for all, so that their times line up.

/** @param {StagePanel} panel @param {Stage} stage */
function heading({ data }, stage) {
  const [title, note] = [data.title, data.note].map((node) => asText(stage.expressions.value(node)[0] ?? ""));
  return {
    title,
    notes: note ? note.split("\n") : [],
    scale: data.scale?.legend && !data.colourBar ? data.scale : null,
  };
}

/** The room that a panel needs around its cells. @param {StagePanel} panel @param {Stage} stage */
export function marginsOf(panel, stage) {
  const { data } = panel;
  const { em } = stage.theme;
  const pen = stage.base;
  const { title, notes, scale } = heading(panel, stage);
  const titleWidth = pen.font(TITLE * em, 600).widthOf(title);
  if (data.titleBeside && data.timeline) {
    return {
      left: (BESIDE_LINES + data.gutter) * em,
      top: 0,
      bottom: data.ticks ? TICK_LINE * em : 0,
      least: 0,
    };
  }
  if (data.titleBeside) return { left: Math.ceil(titleWidth / em + 0.4) * em, top: 0, bottom: 0, least: 0 };
  const noteWidth = Math.max(...["", ...notes].map((note) => pen.font(NOTE * em).widthOf(note))) +
    (scale ? endsWidth(scale, pen) + (RAMP + 1.2) * em : 0);
  const barWidth = data.colourBar && data.scale ? endsWidth(data.scale, pen) + BAR.shortest * em : 0;
  const rowTicks = data.ticks && panel instanceof Grid && !panel.across;
  const left = (data.gutter ?? (rowTicks ? String(data.shape[0]).length * 0.45 + 0.5 : 0)) * em;
  const sliceLabels = data.grid && data.shape.length > 2 && data.slicePrefix !== null;
  const top = (title ? 1.3 : 0) + Math.max(notes.length, scale ? 1 : 0) * LINE +
    (sliceLabels ? 0.95 : 0.15);
  const hasArcs = data.centred && stage.scene.always.some(({ look }) => look === "arc");
  const foot = data.ticks ? TICK_LINE * em : hasArcs ? ARC * em : 2;
  return {
    left,
    top: top * em,
    bottom: foot + (barWidth ? BAR.line * em : 0),
    least: left + Math.max(titleWidth, noteWidth, barWidth),
  };
}

/** @param {StagePanel} panel @param {Stage} stage @param {boolean} covered Whether highlights hide its cells. */
export function letterPanel(panel, stage, covered) {
  const { theme, base: pen } = stage;
  const { frame } = panel;
  pen.clear({ x: frame.x - 4, y: frame.y - 1, width: frame.width + theme.em, height: frame.height + 2 });
  writeHeading(panel, stage);
  if (panel instanceof Lines) return panel.draw();
  if (panel.data.colourBar && !stage.keepsSecret(panel)) drawColourBar(panel, pen);
  if (panel.data.bars) return drawBars(panel, stage);
  if (panel instanceof Cuts) panel.draw();
  else {
    if (panel.data.values !== null) (panel instanceof Grid ? colourGrid : colourNodes)(panel, stage);
    if (panel instanceof Grid) ruleSlices(panel, pen);
    writeCells(panel, stage, covered);
  }
  for (const [x, y, text, align] of panel.data.texts) {
    const at = panel.box(x, y);
    pen.font(NOTE * theme.em).write(text, at.x, at.y, grey(theme, 0.75), align);
  }
}

/** @param {StagePanel} panel @param {Stage} stage */
function writeHeading(panel, stage) {
  const { theme, base: pen } = stage;
  const { em } = theme;
  const { frame, body } = panel;
  const muted = grey(theme, 0.72);
  const { title, notes, scale } = heading(panel, stage);
  const [note = ""] = notes;
  const room = frame.x + frame.width - body.x + 0.7 * em;
  if (panel.data.titleBeside && panel instanceof Lines) {
    const fitting = notes.slice(0, Math.max(Math.floor(body.height / em / NOTE - 0.9), 0));
    const top = body.y + (body.height - fitting.length * NOTE * em) / 2;
    const width = (BESIDE_LINES - 0.3) * em;
    pen.font(NOTE * em, 600).write(title, frame.x, top, css(theme.ink), "left", width);
    pen.font(TICK * em);
    return fitting.forEach((line, n) =>
      pen.write(line, frame.x, top + (n + 1) * NOTE * em, muted, "left", width)
    );
  }
  if (panel.data.titleBeside) {
    return pen.font(NOTE * em, 600).write(title, body.x - 0.4 * em, body.y + body.height / 2, muted, "right");
  }
  pen.font(TITLE * em, 600).write(title, body.x, frame.y + 0.65 * em, css(theme.ink), "left", room);
  const y = frame.y + (title ? 1.85 : 0.6) * em;
  pen.font(NOTE * em);
  notes.forEach((line, n) => pen.write(line, body.x, y + n * LINE * em, muted, "left", room));
  if (scale && !stage.keepsSecret(panel)) {
    drawScale(scale, pen, body.x + (note ? pen.widthOf(note) + 1.1 * em : 0), y, RAMP * em);
  }
}

/** As wide as the cells, within limits. @param {StagePanel} panel @param {Pen} pen */
function drawColourBar({ data: { scale, ticks }, body }, pen) {
  if (!scale) return;
  const { em } = pen.theme;
  const y = body.y + body.height + ((ticks ? TICK_LINE : 0.1) + BAR.line / 2) * em;
  const length = Math.min(Math.max(body.width - endsWidth(scale, pen), BAR.shortest * em), BAR.longest * em);
  drawScale(scale, pen, body.x, y, length);
}

/** @param {StagePanel} panel @param {Stage} stage */
function colourNodes(panel, stage) {
  const { cells } = panel.shown();
  const values = stage.valuesOf(panel, cells);
  const scale = stage.scaleOf(panel);
  cells.forEach((cell, i) => {
    const box = panel.boxOf(cell);
    const value = entry(values, i);
    if (!box || Number.isNaN(value)) return;
    stage.base.fill(box, css(scale.at(value)), true);
    stage.base.stroke(grey(stage.theme, 0.5), 1);
  });
}

/** Each bar runs from 0 to its value, under its label. @param {StagePanel} panel @param {Stage} stage */
function drawBars(panel, stage) {
  const { theme, base: pen } = stage;
  const { cells, x, y } = panel.shown();
  const { low, high, stops } = stage.scaleOf(panel);
  const values = stage.valuesOf(panel, cells);
  stage.labelsOf(panel, cells).forEach((label, i) => {
    const whole = panel.box(x[i], y[i]);
    const box = { ...whole, y: whole.y + 1, height: whole.height - 2 };
    const value = entry(values, i);
    const [left, right = ""] = label.split("\n");
    const middle = box.y + box.height / 2 + 1;
    const [from, to] = [Math.min(value, 0), Math.max(value, 0)].map((end) =>
      box.width * (end - low) / (high - low)
    );
    pen.fill(box, grey(theme, 0.06));
    pen.fill({ ...box, x: box.x + from, width: to - from }, css(stops[value < 0 ? 0 : stops.length - 1]));
    pen.font(Math.min(theme.em, 0.8 * whole.height), 600);
    pen.write(right, box.x + box.width - 4, middle, css(theme.ink), "right");
    pen.write(left, box.x + 4, middle, css(theme.ink), "left", box.width - pen.widthOf(right) - 12);
  });
}

/** A grid's image is kept, from step to step and from scene to scene. @param {StagePanel} panel @param {Stage} stage */
function colourGrid(panel, stage) {
  const { values, shape, view, slices, width, height, count, scale, rgb } = panel.data;
  const n = stage.panels.indexOf(panel);
  const state =
    JSON.stringify([panel.origin, shape, view, slices, width, height, count, scale, rgb, stage.theme]) +
    stage.expressions.spellingOf(Number(values));
  if (stage.images[n]?.state !== state) stage.images[n] = { state, image: gridImage(panel, stage) };
  const { body } = panel;
  stage.base.context.drawImage(stage.images[n].image, body.x, body.y, body.width, body.height);
}

/** @param {StagePanel} panel @param {Stage} stage */
function gridImage(panel, stage) {
  const { cells, x, y } = panel.shown();
  const { width, height, rgb } = panel.data;
  const scale = rgb ? null : stage.scaleOf(panel);
  return imageOf(
    stage.valuesOf(panel, cells),
    cells.length,
    (n) => y[n] * width + x[n],
    [width, height],
    scale,
  );
}

/** Lines between cells, numbers along the edges, and a label over each slice. @param {Grid} grid @param {Pen} pen */
function ruleSlices(grid, pen) {
  const { data, rows, columns, unitX, unitY } = grid;
  const { theme } = pen;
  const muted = grey(theme, 0.68);
  const size = TICK * theme.em;
  const lowest = Math.max(...data.slices.map(([, top]) => top));
  const [firstRow, firstColumn] = grid.oriented(
    grid.origin[0] + data.first[0],
    grid.origin[1] + data.first[1],
  );
  /** @param {number} count @param {number} first @param {number} every @param {(i: number) => void} draw */
  const ticks = (count, first, every, draw) => {
    const round = [1, 2, 5, 10, 20, 50, 100, 200, 500].find((n) => n >= every) ?? 1000;
    for (let i = 0; i < count; i++) if ((first + i) % round === 0 || count < round && !i) draw(i);
  };
  data.slices.forEach(([left, top], slice) => {
    const { x, y, width, height } = grid.box(left, top, columns, rows);
    if (data.ruled && Math.min(unitX, unitY) >= 7) {
      const down = Array.from(
        { length: columns + 1 },
        (_, i) => [x + i * unitX, y, x + i * unitX, y + height],
      );
      const across = Array.from({ length: rows + 1 }, (_, i) => [x, y + i * unitY, x + width, y + i * unitY]);
      pen.lines([...down, ...across], css(theme.paper), unitY < 20 ? 1 : 2);
    }
    pen.font(size);
    if (data.ticks && !left && !grid.across) {
      ticks(
        rows,
        firstRow,
        size / unitY,
        (i) => pen.write(asText(firstRow + i), x - 4, y + (i + 0.5) * unitY, muted, "right"),
      );
    }
    if (data.ticks && top === lowest && !data.column) {
      const every = (pen.widthOf(String(firstColumn + columns)) + 3) / unitX;
      ticks(
        columns,
        firstColumn,
        every,
        (i) =>
          pen.write(asText(firstColumn + i), x + (i + 0.5) * unitX, y + height + 0.8 * size, muted, "center"),
      );
    }
    if (data.shape.length > 2 && data.slicePrefix !== null) {
      const [before, axes, after] = data.sliceLabel;
      const corner = grid.corner(slice);
      const at = axes.map((axis) => asText(corner[axis] + data.first[axis])).join(",");
      const full = before + at + after;
      const room = width + 0.6 * unitX;
      pen.write(pen.widthOf(full) <= room ? full : at, x, y - 0.5 * size, muted, "left", room);
    }
  });
}

/** @param {StagePanel} panel @param {Stage} stage @param {boolean} covered */
function writeCells(panel, stage, covered) {
  const { data } = panel;
  const pen = stage.base;
  stage.labelSizes.set(panel, 0);
  if (Math.min(panel.unitX, panel.unitY) < 5 && data.grid || data.labels === null && data.textures === null) {
    return;
  }
  const { cells, x, y } = panel.shown();
  const values = stage.valuesOf(panel, cells);
  const scale = stage.scaleOf(panel);
  const labels = stage.labelsOf(panel, cells);
  const textures = data.textures === null ? [0] : stage.expressions.value(data.textures, cells);
  const common = data.grid ? pen.fit(labels, panel.box(0, 0)) : 0;
  stage.labelSizes.set(panel, common);
  if (covered) return;
  cells.forEach((cell, i) => {
    const box = data.grid ? panel.box(x[i], y[i]) : panel.boxOf(cell);
    const texture = TEXTURES[entry(textures, i)];
    if (!box) return;
    if (texture) pen.texture(box, texture);
    const colour = texture ? grey(stage.theme, 0.68) : inkOn(scale.at(entry(values, i)));
    if (texture !== "crossed") {
      pen.label(labels[i], box, data.grid ? common : pen.fit([labels[i]], box), colour);
    }
  });
}

/** The legend's entries, wrapped into lines. @param {Stage} stage @param {number} width */
export function legendLines(stage, width) {
  const { em } = stage.theme;
  const pen = stage.base.font(NOTE * em);
  /** @type {{ look: string, meaning: string, colour: string, width: number, scale?: Scale }[]} */
  const entries = stage.scene.legend.filter(([, , , panels]) => stage.needsKey(panels)).map(
    ([look, meaning, colour]) => {
      return { look, meaning, colour, width: pen.widthOf(meaning) + (look === "none" ? 1.2 : 2.6) * em };
    },
  );
  for (const [meaning, scale] of stage.scene.scales.filter(([, , panels]) => stage.needsKey(panels))) {
    const words = pen.font(NOTE * em).widthOf(meaning);
    const bar = endsWidth(scale, pen) + BAR.longest * em;
    entries.push({ look: "none", meaning, colour: "", scale, width: words + bar + 1.7 * em });
  }
  /** @type {(typeof entries)[]} */
  const lines = [];
  let used = Infinity;
  for (const each of entries) {
    if (used + each.width > width) {
      lines.push([]);
      used = 0;
    }
    lines[lines.length - 1].push(each);
    used += each.width;
  }
  return lines;
}

/** @param {Stage} stage @param {ReturnType<typeof legendLines>} lines @param {number} top */
export function writeLegend(stage, lines, top) {
  const { theme, base: pen } = stage;
  const { em } = theme;
  lines.forEach((line, row) => {
    let x = Math.max(0, (stage.width - line.reduce((sum, each) => sum + each.width, -1.2 * em)) / 2);
    const y = top + (row * 1.4 + 0.85) * em;
    for (const { look, meaning, colour, width, scale } of line) {
      const box = { x, y: y - em / 2, width: em, height: em };
      if (look === "striped") pen.fill(box, grey(theme, 0.1));
      if (TEXTURES.includes(look)) pen.texture(box, look);
      if (look === "fill") pen.fill(box, swatch(colour, theme).paint);
      if (look === "ring" || look === "dashed") {
        pen.outline(box, swatch(colour, theme).line, false, look === "dashed");
      }
      if (look === "wire") pen.lines([[x, y, x + em, y]], swatch(colour, theme).line, 2.5);
      const left = x + (look === "none" ? 0 : 1.4 * em);
      pen.font(NOTE * em).write(meaning, left, y, grey(theme, 0.72), "left", stage.width - left);
      if (scale) drawScale(scale, pen, left + pen.widthOf(meaning) + 0.5 * em, y, BAR.longest * em);
      x += width;
    }
  });
}
