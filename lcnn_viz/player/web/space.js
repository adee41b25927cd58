// Paints solids: it turns their cubes, fits them to the panel, and draws them from the back to the front.
/** @import { Camera, Mark, Rgb } from "./types.d.ts" */
/** @import { Cube, Solid } from "./solid.js" */
/** @import { Stage } from "./stage.js" */
import { css, grey, inkOn, isDark, swatch } from "./colours.js";
import { asText, entry } from "./expressions.js";
import { paintMark, tag } from "./marks.js";
import { Panel } from "./panels.js";
import { labelText } from "./pen.js";
import { partWay } from "./solid.js";

/** @typedef {{ rgb: Rgb, label: string, number: string, isHollow: boolean, isLit?: boolean, isRinged?: boolean }} Look */
/** @typedef {{ corners: number[][], shade: number }} Face Around the middle of a cube whose edge is 1. */

/** @type {Camera} */
export const FIRST_CAMERA = { yaw: 0.42, pitch: 0.3, unrolled: 0, goal: 0 };
const CUBE = 0.9; // Of its place, so that a seam shows.
const LARGEST = 4.5; // A cube's edge, in ems.
const MANY_CUBES = 130; // More are drawn with less care.
const AXES = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
const MORPH = 0.25; // The share of the last movement in which squares become circles.
const [STRIPED, SQUARE] = [2, [[-1, -1], [1, -1], [1, 1], [-1, 1]]];

const clamped = (/** @type {number} */ share) => Math.min(Math.max(share, 0), 1);

export class Space extends Panel {
  /** @type {Solid[]} */
  solids = [];

  shown() {
    return { cells: [], x: [], y: [] };
  }

  boxOf() {
    return undefined;
  }

  cellAt() {
    return undefined;
  }

  /** @param {Mark[]} marks @param {Stage} stage @param {"off" | "hidden" | "revealed"} predict */
  paint(marks, stage, predict) {
    const solids = this.solids.filter((solid) => stage.shows(solid));
    const { yaw, pitch, unrolled } = stage.camera;
    for (const solid of this.solids) solid.body = { x: 0, y: 0, width: 0, height: 0 };
    if (!solids.length) return;
    const last = this.solids[0].solid.poses.length - 1;
    const moment = unrolled * last;
    const roundness = clamped((moment - last) / MORPH + 1);
    const slant = 1 - clamped(moment / (2 - MORPH));
    const turn = turning(yaw * slant, pitch * slant);
    const faces = facesOf(turn);
    const disc = [rounded(roundness)];
    const cubes = this.project(solids, moment, turn, stage.theme.em).sort((a, b) => b.depth - a.depth);
    const looks = new Map(solids.flatMap((solid) => looksOf(solid, marks, stage, predict)));
    for (const solid of solids) solid.cutAway = slant ? hiding(solid, looks) : new Set();
    const sizes = new Map(solids.map((solid) => [solid, labelSize(solid, looks, roundness, stage)]));
    /** @param {Cube} cube @param {number} sides */
    const paintOne = (cube, sides) => {
      const look = /** @type {Look} */ (looks.get(cube));
      const isNeuron = cube.solid.solid.numbers !== null;
      const outline = isNeuron && roundness ? disc : faces;
      paintCube(cube, look, outline.slice(0, sides), stage);
      if (cube.solid.cutAway.has(cube)) return;
      const [x, y] = middleOf(outline[0]).map((along, n) => [cube.x, cube.y][n] + along * cube.size * CUBE);
      const box = { x: x - cube.size / 2, y: y - cube.size / 2, width: cube.size, height: cube.size };
      const ink = look.isHollow ? grey(stage.theme, 0.6) : inkOn(look.rgb);
      const label = isNeuron && roundness > 0.5 ? look.number : look.label;
      stage.top.label(label, box, sizes.get(cube.solid) ?? 0, ink, look.isLit ? 700 : 500);
    };
    const buried = new Set(moment > 1 ? [] : solids.flatMap((solid) => buriedIn(solid, turn, looks)));
    for (const cube of cubes) if (!buried.has(cube)) paintOne(cube, 3);
    stage.top.context.globalAlpha = partWay(0.55, 1, roundness);
    for (const mark of marks.filter(({ look }) => look === "wire")) {
      paintMark(roundness < 1 ? { ...mark, labels: null } : mark, stage, predict === "hidden");
    }
    stage.top.context.globalAlpha = 1;
    const lit = cubes.filter((cube) => looks.get(cube)?.isLit); // No edge runs over the numbers in front.
    for (const cube of lit) if (!slant || !lit.some((other) => hides(other, cube))) paintOne(cube, 1);
    for (const solid of solids) {
      const needsTags = roundness === 1 && !sizes.get(solid) && solid.solid.numbers !== null;
      const isLast = solid.solid.numbers !== null &&
        solid !== solids.find((each) => each.solid.numbers !== null);
      if (needsTags) tagLit(solid, looks, isLast ? 1 : -1, stage);
      writeTitle(solid, roundness > 0.5, isLast && roundness > 0.5, needsTags, stage);
    }
  }

  /** Put each cube on the screen. @param {Solid[]} solids @param {number} moment @param {(point: number[]) => number[]} turn @param {number} em */
  project(solids, moment, turn, em) {
    const depths = AXES.map((axis) => turn(axis)[2]);
    const sizes = depths.map(Math.abs);
    const facing = sizes.indexOf(Math.max(...sizes));
    const cubes = solids.flatMap((solid) => {
      const { middles, size } = solid.posed(moment);
      const { cells } = solid.shown();
      return middles.map((middle, n) => {
        const [x, y, depth] = turn(middle);
        const layer = middle[facing] * Math.sign(depths[facing]);
        return { solid, cell: cells[n], x, y, depth, layer, size };
      });
    });
    const all = boundsOf(cubes);
    const { x, y, width, height } = this.body;
    const margin = 2.6 * em;
    const scale = Math.min(width / all.width, (height - 2 * margin) / all.height, LARGEST * em);
    for (const cube of cubes) {
      cube.x = x + width / 2 + scale * (cube.x - all.x - all.width / 2);
      cube.y = y + height / 2 + scale * (cube.y - all.y - all.height / 2);
      cube.depth *= scale;
      cube.size *= scale;
    }
    for (const solid of solids) {
      solid.cubes = new Map(cubes.filter((cube) => cube.solid === solid).map((cube) => [cube.cell, cube]));
      solid.body = boundsOf([...solid.cubes.values()]);
    }
    return cubes;
  }
}

/** Around the upright, and then around the line across. @param {number} yaw @param {number} pitch */
function turning(yaw, pitch) {
  const [cosYaw, sinYaw, cosPitch, sinPitch] = [yaw, pitch].flatMap((
    angle,
  ) => [Math.cos(angle), Math.sin(angle)]);
  return (/** @type {number[]} */ [across, down, away]) => {
    const depth = away * cosYaw - across * sinYaw;
    return [
      across * cosYaw + away * sinYaw,
      down * cosPitch - depth * sinPitch,
      depth * cosPitch + down * sinPitch,
    ];
  };
}

/** The faces that look towards the viewer, the largest first. @param {(point: number[]) => number[]} turn @returns {Face[]} */
function facesOf(turn) {
  const axes = AXES.map(turn);
  const shades = [0.8, 1.12, 1];
  return axes.map((normal, k) => {
    const [first, second] = [axes[(k + 1) % 3], axes[(k + 2) % 3]];
    const side = -Math.sign(normal[2]);
    const corners = SQUARE.map(([a, b]) =>
      [0, 1].map((n) => (side * normal[n] + a * first[n] + b * second[n]) / 2)
    );
    return { corners, shade: shades[k], area: Math.abs(normal[2]) };
  }).filter(({ area }) => area > 0.01).sort((a, b) => b.area - a.area);
}

/** Between a square (0) and a circle (1). @param {number} roundness @returns {Face} */
function rounded(roundness) {
  const corners = Array.from({ length: 24 }, (_, n) => {
    const direction = [Math.cos(n * Math.PI / 12), Math.sin(n * Math.PI / 12)];
    const radius = partWay(0.5 / Math.max(...direction.map(Math.abs)), 0.53, roundness);
    return direction.map((along) => radius * along);
  });
  return { corners, shade: 1 };
}

/** @param {Face} face */
const middleOf = ({ corners }) => [0, 1].map((n) => (corners[0][n] + corners[corners.length / 2][n]) / 2);

/** @param {Cube[]} cubes */
function boundsOf(cubes) {
  const [[left, right], [top, bottom]] = /** @type {const} */ (["x", "y"]).map((axis) => [
    Math.min(...cubes.map((cube) => cube[axis] - 0.7 * cube.size)),
    Math.max(...cubes.map((cube) => cube[axis] + 0.7 * cube.size)),
  ]);
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** Each cube's colour and words. @param {Solid} solid @param {Mark[]} marks @param {Stage} stage @param {string} predict @returns {[Cube, Look][]} */
function looksOf(solid, marks, stage, predict) {
  const { expressions, theme } = stage;
  const { cells } = solid.shown();
  const scale = stage.scaleOf(solid);
  const [values, labels] = [stage.valuesOf(solid, cells), stage.labelsOf(solid, cells)];
  const [textures, numbers] = [solid.data.textures, solid.solid.numbers].map((node) =>
    node === null ? [0] : expressions.value(node, cells)
  );
  const revealed = predict === "off" ? undefined : stage.revealed.get(solid);
  const looks = new Map(cells.map((cell, n) => {
    const isSecret = revealed && !revealed.has(cell);
    const texture = entry(textures, n);
    /** @type {Look} */
    const look = {
      rgb: scale.at(isSecret ? 0 : entry(values, n)),
      label: isSecret ? "" : labels[n],
      number: labelText(entry(numbers, n)),
      isHollow: Boolean(texture) && texture !== STRIPED,
    };
    return [cell, look];
  }));
  for (const mark of marks.filter(({ panel }) => stage.panels[panel] === solid)) {
    const marked = expressions.value(mark.cells, cells);
    const colours = mark.colours === null ? [""] : expressions.value(mark.colours, cells);
    Array.from(marked, (cell) => looks.get(cell)).forEach((look, n) => {
      if (look && mark.look === "ring") look.isRinged = look.isLit = true;
      if (!look || mark.look !== "fill") return;
      Object.assign(look, { rgb: swatch(entry(colours, n) || "", theme).rgb, isLit: true, isHollow: false });
      if (predict === "hidden" && solid.data.secret) look.label = "?";
    });
  }
  return [...looks].map(([cell, look]) => [/** @type {Cube} */ (solid.cubes.get(cell)), look]);
}

/** @param {Cube} cube @param {Cube} behind */
const hides = (cube, behind) =>
  cube.layer < behind.layer - 0.5 &&
  Math.max(Math.abs(cube.x - behind.x), Math.abs(cube.y - behind.y)) < 0.95 * cube.size;

/** The unlit cubes that stand between the viewer and a lit one. @param {Solid} solid @param {Map<Cube, Look>} looks */
function hiding(solid, looks) {
  const cubes = [...solid.cubes.values()];
  const lit = cubes.filter((cube) => looks.get(cube)?.isLit);
  return new Set(
    cubes.filter((cube) => !looks.get(cube)?.isLit && lit.some((behind) => hides(cube, behind))),
  );
}

/** The cubes deep inside a large solid, away from what is cut open. Painting them would take most of the time. @param {Solid} solid @param {(point: number[]) => number[]} turn @param {Map<Cube, Look>} looks */
function buriedIn({ cubes, places, data: { view }, solid }, turn, looks) {
  if (view.length < 3 || cubes.size < MANY_CUBES) return [];
  const all = [...cubes.values()];
  const lit = all.filter((cube) => looks.get(cube)?.isLit);
  const open = boundsOf(lit);
  const skin = all.some((cube) => looks.get(cube)?.isHollow) ? 2 : 1;
  const nearest = solid.poses[0].steps.slice(0, 3).map((step, axis) =>
    turn(step)[2] > 0 ? 0 : view[axis] - 1
  );
  const isOpen = (/** @type {Cube} */ { x, y, size }) =>
    x > open.x - size && x < open.x + open.width + size && y > open.y - size &&
    y < open.y + open.height + size;
  return all.filter((cube, n) =>
    !isOpen(cube) && nearest.every((side, axis) => Math.abs(places[n][axis] - side) >= skin)
  );
}

/** @param {Solid} solid @param {Map<Cube, Look>} looks @param {number} roundness @param {Stage} stage */
function labelSize(solid, looks, roundness, stage) {
  const cubes = [...solid.cubes.values()];
  const side = 0.85 * cubes[0].size;
  const key = solid.solid.numbers !== null && roundness > 0.5 ? "number" : "label";
  return stage.top.fit(cubes.map((cube) => looks.get(cube)?.[key] ?? ""), {
    x: 0,
    y: 0,
    width: side,
    height: side,
  });
}

/** @param {Cube} cube @param {Look} look @param {Face[]} faces @param {Stage} stage */
function paintCube(cube, { rgb, isHollow, isLit, isRinged }, faces, { top: pen, theme }) {
  const { context } = pen;
  const edge = Math.max(CUBE * cube.size, isLit ? 5 : 0);
  const isCut = cube.solid.cutAway.has(cube);
  for (const { corners, shade } of isCut || isHollow ? faces.slice(0, 1) : faces) {
    context.beginPath();
    corners.forEach(([x, y], n) => context[n ? "lineTo" : "moveTo"](cube.x + x * edge, cube.y + y * edge));
    context.closePath();
    if (isCut || isHollow) {
      pen.stroke(`rgb(${theme.ink}, ${isCut ? 0.16 : 0.45})`, 1, isHollow ? [2, 2] : []);
      continue;
    }
    const lighter = isDark(theme.paper) && !isLit ? 1 + 2 * (shade - 1) : shade;
    context.fillStyle = css(rgb.map((channel) => Math.min(channel * lighter, 255)));
    context.fill();
    if (isRinged && edge > 7) pen.stroke(css(theme.ink), Math.min(2, edge / 8));
    else if (edge > 14 && cube.solid.cubes.size < MANY_CUBES && shade === 1) {
      pen.stroke(`rgb(${theme.ink}, 0.22)`, 1);
    }
  }
}

/** Neurons too small for their numbers: those that are lit get one beside them, where there is room. @param {Solid} solid @param {Map<Cube, Look>} looks @param {number} side −1 for above. @param {Stage} stage */
function tagLit(solid, looks, side, stage) {
  const { em } = stage.theme;
  let taken = -Infinity;
  for (const cube of [...solid.cubes.values()].sort((a, b) => a.x - b.x)) {
    const { isLit, number = "" } = looks.get(cube) ?? {};
    const half = 0.27 * em * number.length + 4;
    const x = Math.min(Math.max(cube.x, half), stage.width - half);
    if (!isLit || x - half < taken) continue;
    tag(number, x, cube.y + side * (cube.size / 2 + 0.7 * em), stage);
    taken = x + half;
  }
}

/** @param {Solid} solid @param {boolean} hasUnrolled @param {boolean} below @param {boolean} pastTags @param {Stage} stage */
function writeTitle({ data, solid, body }, hasUnrolled, below, pastTags, stage) {
  const { top: pen, theme, expressions } = stage;
  const { em } = theme;
  const away = (pastTags ? 1.9 : 0.7) * em;
  const [title, note] = [hasUnrolled && solid.lastTitle !== null ? solid.lastTitle : data.title, data.note]
    .map((node) => asText(expressions.value(node)[0] ?? ""));
  const y = below ? body.y + body.height + away : body.y - away;
  const middle = body.x + body.width / 2;
  const [titleWidth, noteWidth] = [
    pen.font(em, 600).widthOf(`${title}  `),
    pen.font(0.85 * em).widthOf(note),
  ];
  const startOf = (/** @type {number} */ length) =>
    Math.max(Math.min(middle - length / 2, stage.width - length), 0);
  const fitsOneLine = hasUnrolled || titleWidth + noteWidth < body.width;
  const start = startOf(titleWidth + noteWidth);
  pen.write(note, fitsOneLine ? start + titleWidth : startOf(noteWidth), y, grey(theme, 0.72));
  pen.font(em, 600).write(
    title,
    fitsOneLine ? start : startOf(titleWidth),
    fitsOneLine ? y : y - 1.1 * em,
    css(theme.ink),
  );
}
