// Stands in for plotly.js where its 5 MB cannot come along. It draws a figure's lines as SVG.

/** @typedef {{ x: (number | null)[], y: (number | null)[], opacity?: number, fillcolor?: string, line?: { color?: string, width?: number, dash?: string } }} Line */

/** @param {string} tag @param {object} attributes */
function svgElement(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** A null lifts the pen. @param {Line} line */
function pathOf(
  { x, y, opacity = 1, fillcolor = "none", line: { color = "gray", width = 2, dash = "solid" } = {} },
) {
  const isDrawn = (/** @type {number} */ n) => typeof x[n] === "number" && typeof y[n] === "number";
  const d = x.map((_, n) => isDrawn(n) ? `${isDrawn(n - 1) ? "L" : "M"}${x[n]},${y[n]}` : "").join("");
  const dashes = dash === "solid" ? "none" : `${3 * width}`;
  return svgElement("path", {
    d,
    opacity,
    fill: fillcolor,
    stroke: color,
    "stroke-width": width,
    "stroke-dasharray": dashes,
  });
}

Object.assign(globalThis, {
  Plotly: {
    /** @param {Element} figure @param {Line[]} lines @param {{ width: number, height: number }} size */
    react(figure, lines, { width, height }) {
      figure.replaceChildren(svgElement("svg", { style: `width: ${width}px; height: ${height}px` }));
      figure.children[0].append(...lines.map(pathOf));
    },
    purge: (/** @type {Element} */ figure) => figure.replaceChildren(),
  },
});
