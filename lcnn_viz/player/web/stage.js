// The picture: Plotly's edges and curves, a canvas of cells and lettering over them, and a canvas of highlights on top.
/** @import { Choice, Mark, SceneData, Theme, Vector } from "./types.d.ts" */
import { colourScale, grey } from "./colours.js";
import { Cuts } from "./cuts.js";
import { entry, Expressions } from "./expressions.js";
import { drawFigure } from "./figure.js";
import { arrange, isPhone } from "./layout.js";
import { legendLines, letterPanel, marginsOf, writeLegend } from "./lettering.js";
import { coverSecrets, paintMark } from "./marks.js";
import { Grid, Plot, Ruler } from "./panels.js";
import { labelText, Pen } from "./pen.js";
import { Lines } from "./signals.js";
import { FIRST_CAMERA, Space } from "./space.js";
import { Solid } from "./solid.js";
import { Zoom } from "./zoom.js";

/** @typedef {Grid | Plot | Space} StagePanel */

/** @param {Stage} stage @returns {StagePanel[]} */
function panelsOf(stage) {
  const { panels } = stage.scene;
  const solids = (panels[0]?.solids ?? []).map((solid) => new Solid(panels[solid.grid], solid));
  if (solids.length) return [Object.assign(new Space(panels[0]), { solids }), ...solids];
  return panels.map((data) => {
    if (data.timeline) return new Lines(data, stage);
    if (data.cuts) return new Cuts(data, stage);
    if (data.wraps) return new Ruler(data);
    return data.grid ? new Grid(data) : new Plot(data, stage.zoom);
  });
}

export class Stage {
  /** @param {HTMLElement} element @param {SceneData} scene @param {Theme} theme */
  constructor(element, scene, theme) {
    this.element = element;
    this.scene = scene;
    this.theme = theme;
    this.expressions = new Expressions(scene.nodes);
    this.zoom = new Zoom(scene);
    /** The zoom that Plotly's lines were drawn for, and where the selection is along the zoomed axis. */
    this.tracedFor = "";
    this.selectedPlace = NaN;
    /** @type {StagePanel[]} */
    this.panels = panelsOf(this);
    /** A scene in space has this panel, and its solids, and no others. */
    this.space = this.panels.find((panel) => panel instanceof Space);
    this.camera = { ...FIRST_CAMERA };
    this.scales = new Map(this.panels.map((panel) => [panel, colourScale(panel.data.scale, theme)]));
    const canvases = element.querySelectorAll("canvas");
    this.base = new Pen(canvases[0], theme);
    this.top = new Pen(canvases[1], theme);
    this.figure = /** @type {HTMLElement} */ (element.firstElementChild);
    this.width = this.height = 0;
    /** They stand between panels, where lettering would wipe them. @type {{ text: string, x: number, y: number }[]} */
    this.signs = [];
    /** The number of the one panel on show, or −1 for all. */
    this.enlarged = -1;
    /** The numbers of the panels that a link or an export leaves out. @type {number[]} */
    this.omitted = [];
    this.hasTraces = scene.panels.some(({ traces }) => traces.length);
    /** Each grid's colours, a pixel per cell, and what they were made for. @type {{ state: string, image: OffscreenCanvas }[]} */
    this.images = [];
    /** What each panel showed when it was last lettered. @type {Map<StagePanel, string>} */
    this.lettered = new Map();
    /** @type {Map<StagePanel, number>} */
    this.labelSizes = new Map();
    this.isPredicting = this.isPresented = false;
    /** The secret cells that Predict has revealed. */
    this.revealed = new Map(this.panels.filter(({ data }) => data.secret).map((panel) => [panel, new Set()]));
  }

  /** Lay the panels out and draw all but the selection. @param {number} width @param {number} height */
  draw(width, height, sharpness = devicePixelRatio) {
    const { em } = this.theme;
    const inset = 4;
    const alone = this.enlarged >= 0 && !this.space;
    const phone = isPhone(width, em);
    for (const panel of this.panels) {
      panel.body = panel.frame = { x: 0, y: 0, width: 0, height: 0 };
      const mayWrap = phone || this.isPresented && panel instanceof Ruler;
      if (panel instanceof Grid) panel.wrap(mayWrap ? width / (1.4 * em) : Infinity);
    }
    const { phoneRows } = this.scene;
    const offered = phone && phoneRows.length ? [phoneRows] : this.scene.arrangements;
    const arrangements = (alone ? [[[[this.enlarged]]]] : offered).map((rows) =>
      rows.map((row) => this.shownOf(row))
    );
    const margins = new Map(this.panels.map((panel) => [panel, marginsOf(panel, this)]));
    const legend = legendLines(this, width);
    const legendHeight = legend.length * 1.4 * em + inset;
    const layout = arrange(arrangements, {
      margins,
      width: width - 2 * inset,
      height: (alone && phone && this.panels[this.enlarged].data.grid ? 1.6 : 1) * height - legendHeight,
      em,
      alone,
      presented: this.isPresented,
      scrolling: this.scene.scrolling,
    });
    for (const box of this.panels.flatMap(({ body, frame }) => [body, frame])) box.x += inset;
    [this.width, this.height] = [width, Math.ceil(layout.height + legendHeight)];
    this.element.style.height = `${this.height}px`;
    for (const pen of [this.base, this.top]) pen.resize(this.width, this.height, sharpness);
    this.signs = layout.signs.map((sign) => ({ ...sign, x: sign.x + inset }));
    writeLegend(this, legend, layout.height);
    this.lettered.clear();
    return drawFigure(this);
  }

  /**
   * @param {Mark[]} marks
   * @param {StagePanel | undefined} pointedAt It stays still under the pointer.
   * @param {"off" | "hidden" | "revealed"} predict
   */
  paint(marks, pointedAt, predict) {
    const { expressions } = this;
    this.isPredicting = predict !== "off";
    if (predict === "hidden") marks = marks.filter((mark) => !this.panels[mark.panel].data.telling);
    if (!pointedAt) this.followSelection(marks);
    if (this.hasTraces && this.tracedFor !== this.zoom.state) drawFigure(this);
    this.panels.forEach((panel, number) => {
      if (!this.shows(panel)) return;
      const onPanel = marks.filter((mark) =>
        mark.panel === number && mark.look !== "veil" && !expressions.usesCell(mark.cells)
      );
      if (panel instanceof Grid && panel.partial && panel !== pointedAt && onPanel.length) {
        const { cells, ends, look } = onPanel[0];
        const corners = look === "box" && ends !== null ? [cells, ends] : [cells];
        panel.follow(corners.flatMap((node) => Array.from(expressions.value(node))));
      }
      for (const mark of predict === "revealed" && panel.data.secret ? onPanel : []) {
        for (const cell of Array.from(expressions.value(mark.cells))) this.revealed.get(panel)?.add(cell);
      }
      if (this.space) return;
      const { title, note, values, labels, textures } = panel.data;
      const covered = panel.partial && onPanel.some((mark) => this.covers(mark, panel));
      const state = String([
        panel.origin,
        covered,
        this.keepsSecret(panel),
        panel.data.zooms && this.zoom.state,
        expressions.selectionOf([title, note, values, labels, textures]),
      ]);
      if (this.lettered.get(panel) !== state) letterPanel(panel, this, covered);
      this.lettered.set(panel, state);
    });
    this.top.clear({ x: 0, y: 0, width: this.width, height: this.height });
    if (this.space) return this.space.paint(marks, this, predict);
    for (const { text, x, y } of this.signs) {
      this.top.font(1.3 * this.theme.em).write(text, x, y, grey(this.theme, 0.6), "center");
    }
    for (const mark of this.scene.always) paintMark(mark, this, predict === "hidden");
    if (predict !== "off") this.revealed.forEach((cells, panel) => coverSecrets(panel, cells, this));
    for (const mark of marks) paintMark(mark, this, predict === "hidden");
  }

  /** A zoomed scene pans to each new selection. @param {Mark[]} marks */
  followSelection(marks) {
    const { expressions, zoom } = this;
    const selection = JSON.stringify(expressions.variables);
    const mark = marks.findLast(({ panel, look, cells }) =>
      this.panels[panel].data.zooms && ["box", "ring", "fill"].includes(look) && !expressions.usesCell(cells)
    );
    const panel = mark && this.panels[mark.panel];
    const isPlaced = panel instanceof Lines || panel instanceof Plot;
    this.selectedPlace = mark && isPlaced ? panel.placeOf(expressions.value(mark.cells)[0]) : NaN;
    if (selection !== zoom.followed) zoom.reveal(this.selectedPlace);
    zoom.followed = selection;
  }

  /** Then the ends of its colour scale, which are two of its values, are hidden too. @param {StagePanel} panel */
  keepsSecret(panel) {
    return this.isPredicting && panel.data.secret;
  }

  /**
   * What a step is about: the panels that it names, else its selection's detail, else what that lights, else
   * the last panel that it unveils.
   * @param {number[]} named From 1. @param {Mark[]} marks
   */
  subjectOf(named, marks) {
    const [rows] = this.scene.arrangements;
    const shown = this.panels.filter((panel) => this.shows(panel));
    const veils = marks.filter(({ look, cells }) => look === "veil" && this.expressions.value(cells)[0]);
    const veiled = veils.map(({ panel }) => this.panels[panel]);
    const detail = this.scene.asks.length && rows.length > 1
      ? this.shownOf(rows[rows.length - 1]).flat()
      : [];
    const lit = marks.filter(({ look }) => look !== "veil").map(({ panel }) => this.panels[panel]);
    const newest = shown.filter((panel, n) =>
      !veiled.includes(panel) && (veiled.includes(shown[n - 1]) || veiled.includes(shown[n + 1]))
    ).slice(-1);
    const candidates = [named.map((number) => this.panels[number - 1]), detail, lit, newest]
      .map((panels) => shown.filter((each) => panels.includes(each)));
    return candidates.find((panels) => panels.length) ?? shown;
  }

  /** @param {StagePanel} panel */
  shows(panel) {
    const number = this.panels.indexOf(panel);
    if (panel === this.space) return true;
    return this.enlarged < 0 ? !this.omitted.includes(number) : number === this.enlarged;
  }

  /** Whether a legend's entry explains something on show. @param {number[]} panels Those that it is of; none for all. */
  needsKey(panels) {
    return !panels.length || panels.some((number) => this.shows(this.panels[number]));
  }

  /** A row's panels on show. A sign goes when a neighbour does. @param {(string | number[])[]} row */
  shownOf(row) {
    const items = row.map((item) =>
      typeof item === "string" ? item : item.map((n) => this.panels[n]).filter((panel) => this.shows(panel))
    );
    const isGone = (/** @type {number} */ n) => Array.isArray(items[n]) && !items[n].length;
    return items.filter((item, n) =>
      typeof item === "string" ? !isGone(n - 1) && !isGone(n + 1) : !isGone(n)
    );
  }

  /** The number of the panel whose title is here, or −1. @param {number} x @param {number} y */
  titleAt(x, y) {
    return this.panels.findIndex(({ frame: f, body }) =>
      x >= f.x && x < f.x + f.width && y >= f.y && y < Math.min(body.y, f.y + 1.3 * this.theme.em)
    );
  }

  /** Whether the mark paints over every cell on show. @param {Mark} mark @param {StagePanel} panel */
  covers({ look, cells }, panel) {
    if (look !== "fill" || panel.unitY < 7) return false; // Smaller cells have no labels to save.
    const filled = new Set(Array.from(this.expressions.value(cells)));
    return panel.shown().cells.every((cell) => filled.has(cell));
  }

  /** @param {number} x @param {number} y */
  panelAt(x, y) {
    return this.panels.findLast(({ body: b }) =>
      x >= b.x && x < b.x + b.width && y >= b.y && y < b.y + b.height
    );
  }

  /** What pointing here selects. @param {number} x @param {number} y @returns {Choice | undefined} */
  choiceAt(x, y) {
    const panel = this.panelAt(x, y);
    if (!panel) return;
    const cell = panel.cellAt(x, y);
    const edge = cell === undefined && panel instanceof Plot ? panel.edgeAt(x, y) : undefined;
    for (const kind of this.scene.kinds) {
      for (const part of kind.parts) {
        for (const target of part.targets) {
          const pointed = target.edges ? edge : cell;
          if (this.panels[target.panel] !== panel || pointed === undefined) continue;
          const index = this.expressions.value(target.index, [pointed])[0];
          if (index >= 0 && index < part.count) return { kind: kind.name, index: part.first + index };
        }
      }
    }
  }

  /** @param {StagePanel} panel */
  scaleOf(panel) {
    return /** @type {ReturnType<typeof colourScale>} */ (this.scales.get(panel));
  }

  /** @param {StagePanel} panel @param {Vector} cells */
  valuesOf({ data }, cells) {
    return data.values === null ? [0] : this.expressions.value(data.values, cells);
  }

  /** @param {StagePanel} panel @param {number[]} cells */
  labelsOf({ data }, cells) {
    const labels = data.labels === null ? [""] : this.expressions.value(data.labels, cells);
    return cells.map((_, i) => labelText(entry(labels, i)));
  }
}
