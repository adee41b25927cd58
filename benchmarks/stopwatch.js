// Runs in the page. Times one answer: from the input event to the end of the frame that shows it.

const afterPaint = () =>
  new Promise((done) =>
    requestAnimationFrame(() => {
      const start = performance.now(), channel = new MessageChannel();
      channel.port1.onmessage = () => done({ start, end: performance.now() });
      channel.port2.postMessage(0);
    })
  );

/** What is on show, as a list of things that must all change. */
const PROBES = {
  selection: () => [document.querySelector("[data-readout]")?.textContent || undefined],
  scene: () => {
    const player = document.querySelector("[data-scene]")?.player;
    return [player?.drawnFor && player.stage.panels.length ? player.stage.scene : undefined];
  },
  page: () => [document.querySelector("[data-test-script-state=notRunning]") ? location.search : undefined],
  figure: () => [document.querySelector("[data-scene][aria-busy=false]") ?? undefined],
  charts: () => {
    const charts = [...document.querySelectorAll("[data-testid=stPlotlyChart]")];
    return Array.from(
      { length: Math.max(charts.length, 3) },
      (_, n) => charts[n]?.querySelector(".js-plotly-plot")?._fullLayout?.meta,
    );
  },
};

/** Resolves once the probe has changed and that has been painted. */
async function changeOf(probe, before = PROBES[probe]()) {
  for (let frames = 1; frames < 1500; frames++) {
    let changed;
    requestAnimationFrame(() =>
      changed = PROBES[probe]().every((now, n) => now !== undefined && now !== before[n])
    );
    const frame = await afterPaint();
    if (changed) return { frames, ...frame };
  }
  throw new Error(`The ${probe} did not change.`);
}

const { send } = WebSocket.prototype;
WebSocket.prototype.send = function (message) {
  stopwatch.messages++;
  send.call(this, message);
};

globalThis.stopwatch = {
  messages: 0,
  /** The middle of each cell of the panel that can be drawn on. */
  canvasCells() {
    const { stage } = document.querySelector("[data-scene]").player,
      { left, top } = stage.element.getBoundingClientRect();
    const panel = stage.panels.find(({ data }) => data.brush),
      boxes = panel.shown().cells.map((cell) => panel.boxOf(cell));
    return boxes.map(({ x, y, width, height }) => [left + x + width / 2, top + y + height / 2]);
  },
  /** From the start of navigation. */
  firstPicture: async (probe) => (await changeOf(probe, [])).end,
  /** Two points of the last panel that can be pointed at, which select different things. */
  twoPlaces() {
    const { stage, choice } = document.querySelector("[data-scene]").player,
      { left, top } = stage.element.getBoundingClientRect();
    for (const { body } of stage.panels.toReversed()) {
      const points = [0.1, 0.3, 0.5, 0.7, 0.9].map((
        share,
      ) => [body.x + share * body.width, body.y + share * body.height]);
      const distinct = new Map(points.map((point) => [JSON.stringify(stage.choiceAt(...point)), point]));
      distinct.delete(undefined), distinct.delete(JSON.stringify(choice));
      if (distinct.size > 1) return [...distinct.values()].slice(-2).map(([x, y]) => [x + left, y + top]);
    }
  },
  arm(type, probe) {
    const before = PROBES[probe]();
    this.result = new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error(`No answer to ${type}.`)), 30_000);
      addEventListener(type, async (event) => {
        const start = performance.now();
        let handled = start;
        addEventListener(type, () => handled = performance.now(), { once: true });
        const frame = await changeOf(probe, before);
        // Work is the handler plus the frame's layout and paint, without the idle wait for the frame.
        resolve({
          latency: frame.end - event.timeStamp,
          frames: frame.frames,
          work: handled - start + frame.end - frame.start,
        });
      }, { capture: true, once: true });
    });
  },
};
