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
function placed(trace, { body, unitX, unitY }) {
  /** @param {(number | null)[]} values @param {number} start @param {number} unit */
  const scaled = (values, start, unit) => values.map((value) => value === null ? null : start + value * unit);
  return { ...trace, x: scaled(trace.x, body.x, unitX), y: scaled(trace.y, body.y, unitY) };
}
