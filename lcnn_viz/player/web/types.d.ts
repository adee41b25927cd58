/** The data that wire_format.py sends. The Python classes of the same names explain each field. */

/** The number of a node in `SceneData.nodes`. */
export type Expr = number;
// deno-lint-ignore no-explicit-any
export type Vector = ArrayLike<any>;
export type Rgb = number[];
export type Box = { x: number; y: number; width: number; height: number };

export type Scale = { colours: string[]; low: number; high: number; legend: boolean };

export interface PanelData {
  grid: boolean;
  title: Expr;
  note: Expr;
  values: Expr | null;
  labels: Expr | null;
  textures: Expr | null;
  scale: Scale | null;
  colourBar: boolean;
  zoom: number;
  largest: number | null;
  shrinks: boolean;
  wraps?: boolean;
  titleBeside: boolean;
  centred: boolean;
  secret: boolean;
  telling: boolean;
  brush: string;
  // deno-lint-ignore no-explicit-any
  traces: Record<string, any>[];
  texts: [x: number, y: number, text: string, align: CanvasTextAlign][];
  width: number;
  height: number;
  // A Grid has:
  shape: number[];
  view: number[];
  bars: boolean;
  ruled: boolean;
  first: number[];
  slices: [x: number, y: number][];
  slicePrefix: string | null;
  sliceLabel: [before: string, axes: number[], after: string];
  column: boolean;
  aspect?: number;
  rgb?: boolean;
  ticks?: boolean;
  count: number | null;
  // Lines have:
  timeline?: [length: number, interval: number, unit: string, opensOn: number[]];
  start: number;
  step: number;
  thinned: Expr[];
  shades: Expr[];
  shadeScale: Scale | null;
  names: string[];
  gutter: number;
  colour: string;
  zooms?: boolean;
  // Cuts have:
  cuts?: Cut[];
  through: number[];
  pixels: Expr | null;
  // A Plot has:
  x: number[];
  y: number[];
  diameters: number[];
  tails: number[];
  heads: number[];
  stretch?: boolean;
  nearestX: boolean;
  // A Space has:
  solids?: SolidData[];
  unrolled: number;
}

export type Cut = [
  down: number | null,
  across: number,
  channel: number,
  box: [left: number, top: number, width: number, height: number],
  rows: number,
  columns: number,
];

export interface SolidData {
  grid: number;
  poses: { corner: number[]; steps: number[][]; size: number }[];
  numbers: Expr | null;
  lastTitle: Expr | null;
}

/** How a Space is seen. `unrolled` runs from 0 to 1, and glides towards `goal`. */
export type Camera = { yaw: number; pitch: number; unrolled: number; goal: number };

export interface Mark {
  look: "fill" | "ring" | "dashed" | "box" | "cover" | "badge" | "wire" | "arc" | "veil" | "flow" | "group";
  panel: number;
  cells: Expr;
  colours: Expr | null;
  labels: Expr | null;
  ends: Expr | null;
  endPanel: number | null;
}

export interface Phrase {
  entries: Expr;
  role: "plain" | "strong" | "result" | "code";
  separator: string;
  colours: Expr | null;
  most: number;
}

export interface Address {
  shape: number[];
  names: string[];
  /** How far each axis's first coordinate is from the usual one. */
  shifts: number[];
  kept: Expr | null;
  each: Address | null;
  order: "F" | "C";
  drawn: number[];
}

export interface Part {
  first: number;
  count: number;
  address: Address | null;
  base: number;
  marks: Mark[];
  lines: { when: Expr; working: boolean; phrases: Phrase[] }[];
  targets: { panel: number; index: Expr; edges: boolean }[];
  editor: { name: string; panel: number; cell: Expr; value: Expr; item: Expr } | null;
}

export interface SceneData {
  title: string;
  caption: string;
  slide: string;
  // deno-lint-ignore no-explicit-any
  nodes: [operation: string, ...rest: any[]][];
  panels: PanelData[];
  arrangements: (string | number[])[][][];
  phoneRows: (string | number[])[][];
  kinds: { name: string; plural: string; count: number; restsOn: number; firstPart: number; parts: Part[] }[];
  always: Mark[];
  legend: [swatch: string, meaning: string, colour: string, panels: number[]][];
  scales: [meaning: string, scale: Scale, panels: number[]][];
  actions: Record<string, string | Expr>;
  scrolling: number;
  asks: string[];
  pace: number;
  plays: boolean;
  opensOn: number;
}

export type Choice = { kind: string; index: number };

/** How the page wants a scene shown. */
export interface Options {
  pin: Choice | null;
  /** The player goes back to `pin` only when this changes, so a redraw never undoes a student's steps. */
  jump?: number;
  predict?: boolean;
  /** The panel to enlarge, from 1. */
  panel?: number;
  /** The panels to leave out, from 1. */
  hide?: number[];
  present?: boolean;
}

/** Cuts a text at the terms of a glossary. Each is defined once: `given` has those that were. */
export type Definer = (text: string, given: Set<string>) => { text: string; definition: string }[];

/** Sends the page an event. An export has no page, and so no buttons that need one. */
/** `replaces`: it makes a waiting event of the same name needless. */
export type Send = (event: Record<string, unknown>, replaces?: boolean) => void;

export interface Theme {
  ink: Rgb;
  paper: Rgb;
  /** The size of ordinary text, in pixels. */
  em: number;
  font: string;
}

/** What an export includes. */
export type Wanted = { omitted: number[]; legend: boolean; readout: boolean };

/** A shape is filled unless it has a thickness. Words start at (x, y), on their baseline. */
export type Drawn =
  | { path: string; rgb: Rgb; alpha: number; thickness?: number; dash?: number[] }
  | Omit<Box, "height"> & {
    text: string;
    rgb: Rgb;
    alpha: number;
    size: number;
    weight: number;
    family: string;
  }
  | Box & { image: OffscreenCanvas };

export type Frames = { frames: Drawn[][]; box: Box; paper: Rgb };

declare global {
  // deno-lint-ignore no-explicit-any
  var Plotly: any;
}
