// One Plotly figure, in pixels, draws the edges of graphs and the curves of charts.
/** @import { Stage, StagePanel } from "./stage.js" */

/** @type {Promise<unknown> | undefined} */
let loading;
/** The stage that each figure belongs to. It may change while plotly.js loads. @type {WeakMap<Element, Stage>} */
const owners = new WeakMap();

/** Starting plotly.js blocks the page for half a second, so that waits until the first picture is painted. */
function loadPlotly() {
  const { href } = /** @type {HTMLLinkElement} */ (document.getElementById("plotly"));
  return loading ??= new Promise((onload) => {
    const script = Object.assign(document.createElement("script"), { src: href, onload });
    requestAnimationFrame(() => setTimeout(() => document.head.append(script)));
  });
}

/** A scene with no traces never loads plotly.js. @param {Stage} stage */
export async function drawFigure(stage) {
  owners.set(stage.figure, stage);
  stage.tracedFor = stage.zoom.state;
  if (!stage.hasTraces) return globalThis.Plotly?.purge(stage.figure);
  if (!globalThis.Plotly) await loadPlotly();
  if (stage !== owners.get(stage.figure)) return;
  const { width, height } = stage;
  const traces = stage.panels.filter((panel) => stage.shows(panel)).flatMap((panel) =>
    panel.data.traces.map((trace) => placed(trace, panel))
  );
  const layout = {
    width,
    height,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    xaxis: { visible: false, range: [0, width] },
    yaxis: { visible: false, range: [height, 0], scaleanchor: false },
  };
  await Plotly.react(stage.figure, traces, layout, { staticPlot: true });
}

/** A trace that Python drew in the panel's units. @param {StagePanel["data"]["traces"][0]} trace @param {StagePanel} panel */
function placed(trace, panel) {
  const { body, unitX, unitY } = panel;
  const origin = panel.box(0, 0);
  /** @param {(number | null)[]} values @param {number} start @param {number} unit */
  const scaled = (values, start, unit) => values.map((value) => value === null ? null : start + value * unit);
  const [x, y] = [scaled(trace.x, origin.x, unitX), scaled(trace.y, origin.y, unitY)];
  return { ...trace, ...panel.data.zooms ? cutOff(x, y, body.x, body.x + body.width) : { x, y } };
}

/**
 * What lies between two sides, of straight edges. Each is two points and a null.
 * @param {(number | null)[]} x @param {(number | null)[]} y @param {number} left @param {number} right
 */
function cutOff(x, y, left, right) {
  /** @type {Record<"x" | "y", (number | null)[]>} */
  const kept = { x: [], y: [] };
  for (let n = 0; n < x.length; n += 3) {
    const [x0, x1, y0, y1] = [x[n], x[n + 1], y[n], y[n + 1]].map(Number);
    if (Math.max(x0, x1) < left || Math.min(x0, x1) > right) continue;
    const ends = [x0, x1].map((end) => Math.min(Math.max(end, left), right));
    kept.x.push(...ends, null);
    kept.y.push(...x0 === x1 ? [y0, y1] : ends.map((end) => y0 + (y1 - y0) * (end - x0) / (x1 - x0)), null);
  }
  return kept;
}
