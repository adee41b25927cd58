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
  /** The scene, once the controls and all its numbers have come too. */
  page: () => document.querySelector(".lcnn-page[data-waiting=false]") ? PROBES.scene() : [undefined],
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
  for (let frames = 1; frames < 3600; frames++) {
    let changed;
    requestAnimationFrame(() =>
      changed = PROBES[probe]().every((now, n) => now !== undefined && now !== before[n])
    );
    const frame = await afterPaint();
    if (changed) return { frames, ...frame };
  }
  throw new Error(`The ${probe} did not change.`);
}

const { fetch: send } = globalThis;
globalThis.fetch = (address, options) => {
  if (String(address).endsWith("/visit")) stopwatch.messages++;
  return send(address, options);
};

globalThis.stopwatch = {
  messages: 0,
  tried: 0,
  cells: new Set(),
  /** From the start of navigation. */
  firstPicture: async (probe) => (await changeOf(probe, [])).end,
  /** Two points of the last panel that can be pointed at, which select different things. */
  twoPlaces() {
    const { player } = document.querySelector("[data-scene]"), { stage } = player;
    const { left, top } = stage.element.getBoundingClientRect();
    const readoutAt = (point) => {
      player.point(stage.choiceAt(...point), stage.panelAt(...point));
      return PROBES.selection()[0];
    };
    for (const { body } of stage.panels.toReversed()) {
      const points = [0.1, 0.3, 0.5, 0.7, 0.9].map((
        s,
      ) => [body.x + s * body.width, body.y + s * body.height]);
      const distinct = new Map(points.map((point) => [JSON.stringify(stage.choiceAt(...point)), point]));
      distinct.delete(undefined);
      const two = [...distinct.values()].slice(-2);
      // A magnifier moves with the selection, so its points may stop changing anything.
      const said = [...two, ...two, ...two].map(readoutAt);
      if (two.length > 1 && said.every((text, n) => n < 2 ? text !== said[1 - n] : text === said[n - 2])) {
        return two.map(([x, y]) => [x + left, y + top]);
      }
    }
  },
  /** A point on one of the network's cells that has not been handed out before. */
  newCell() {
    const { stage } = document.querySelector("[data-scene]").player,
      { left, top } = stage.element.getBoundingClientRect();
    for (let tries = 0; tries < 10_000; tries++) {
      const n = ++this.tried, x = stage.width * (n * 0.7549 % 1), y = stage.height * (n * 0.5698 % 1);
      const { kind, index } = stage.choiceAt(x, y) ?? {};
      if (kind !== "cell" || this.cells.has(index) || y + top > innerHeight) continue;
      this.cells.add(index);
      return [x + left, y + top];
    }
  },
  /** Since the last call. */
  hasNewScene() {
    const before = this.scene;
    [this.scene] = PROBES.scene();
    return this.scene !== before;
  },
  arm(type, probe) {
    const before = PROBES[probe]();
    this.result = new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error(`No answer to ${type}.`)), 60_000);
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
