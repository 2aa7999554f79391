// The two Plotly figures of a slice: the feature path and the score by size, with the model on view marked.

/** @import { Content, Model, Slice } from "./types.js" */
/** @typedef {{data: object[], layout: object}} Figure */

const MARKED = "#D55E00", SCORED = "#2F86C5", GREY = "#8A919C", GRID = "rgba(138,145,156,0.22)";
const INTERVAL = "rgba(47,134,197,0.14)", GHOST = "rgba(126,107,214,0.7)";
const WHOLE = 24, READABLE = 20; // a path of up to WHOLE models is drawn to its end
const LABEL_HEIGHT = 13;

/**
 * The models to draw: few enough to read, but reaching past the one on view, which is among them.
 * @param {Slice} slice
 * @param {Model} shown
 */
export function modelsToDraw({ models }, shown) {
  const before = models.filter((model) => model.size < shown.size);
  const all = [...before, shown, ...models.filter((model) => model.size > shown.size)];
  return all.length <= WHOLE + 1 ? all : all.slice(0, 1 + Math.max(READABLE, 10 * Math.ceil((before.length + 1) / 10)));
}

/**
 * Move labels apart, as little as possible and within the limits.
 * @param {number[]} wanted Ascending.
 * @param {number} gap
 * @param {number} high
 */
function apart(wanted, gap, high) {
  const places = [...wanted];
  for (let k = 1; k < places.length; k++) places[k] = Math.max(places[k], places[k - 1] + gap);
  for (let k = places.length - 1; k >= 0; k--) places[k] = Math.min(places[k], (places[k + 1] ?? high + gap) - gap);
  return places;
}

/** @type {(xs: number[], ys: (number | null)[]) => string} An SVG path, which has a gap at each null. */
const pathThrough = (xs, ys) => ys.map((y, k) => y === null ? "" : `${(ys[k - 1] ?? null) === null ? "M" : "L"}${xs[k]},${y}`).join("");

/** @type {(sizes: number[], box: DOMRect, margin: object, yaxis: object) => object} */
function layoutOf(sizes, { width, height }, margin, yaxis) {
  const fixed = { type: "linear", fixedrange: true, zeroline: false, gridcolor: GRID }, room = 0.03 * (sizes.at(-1) - sizes[0]) || 0.5;
  const ticks = sizes.at(-1) < 6 && sizes.every(Number.isInteger) ? { dtick: 1 } : {};
  return {
    width, height, margin: { ...margin, autoexpand: false }, showlegend: false, dragmode: false, hovermode: "closest", hoverdistance: 60,
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)", font: { size: 12 },
    xaxis: { ...fixed, ...ticks, showgrid: false, range: [sizes[0] - room, sizes.at(-1) + room] },
    yaxis: { ...fixed, nticks: 6, ...yaxis },
  };
}

/**
 * Each attribute's influence as the set grows. The attributes on view are in colour, and named.
 * @type {(content: Content, models: Model[], shown: Model, box: DOMRect) => Figure}
 */
export function pathFigure(content, models, shown, box) {
  const x = models.map((model) => model.size), entering = [...new Set(models.flatMap((model) => model.attributes))];
  const top = 1.05 * Math.max(1e-3, ...models.flatMap((model) => model.influences));
  /** @param {number} j An attribute's line rises from zero as it enters, and returns there if it leaves. */
  const heights = (j) => {
    const influences = models.map((model) => model.influences[model.attributes.indexOf(j)]);
    return influences.map((value, k) => value ?? ((influences[k - 1] ?? influences[k + 1]) === undefined ? null : 0));
  };
  // Each trace takes its time to draw, so one with gaps holds many lines.
  /** @type {(attributes: number[], line: object) => object} */
  const trace = (attributes, line) => ({
    x: attributes.flatMap(() => [...x, null]), y: attributes.flatMap((j) => [...heights(j), null]),
    text: attributes.flatMap((j) => [...x, null].map(() => content.attributes[j].label)),
    line, mode: "lines", hovertemplate: "%{text}: %{y:.3r}<extra></extra>",
  });
  const others = trace(entering.filter((j) => !shown.attributes.includes(j)), { color: "rgba(138,145,156,0.4)", width: 1 });
  // A trace has one colour. So the chosen attributes' lines are shapes, and their trace only answers the pointer.
  const chosen = trace(shown.attributes, { color: GREY, width: 0 });
  const lines = shown.attributes.map((j) => ({
    type: "path", path: pathThrough(x, heights(j)), line: { color: content.attributes[j].colour, width: 2.5 },
  }));
  const margin = { l: 46, r: Math.min(140, 0.3 * box.width), t: 6, b: 20 }, tall = box.height - margin.t - margin.b;
  const named = shown.attributes.slice(0, 1 + tall / LABEL_HEIGHT)
    .map((j) => ({ ...content.attributes[j], end: heights(j).at(-1) ?? 0 }))
    .sort((a, b) => a.end - b.end);
  const layout = layoutOf(x, box, margin, { range: [-0.02 * top, top], tickformat: top > 1000 ? "~s" : "~g" });
  // A dot on each line at the model on view, and then each line's name at its end. A dot's text is a space,
  // because Plotly never again labels a point whose text was once empty.
  const marks = {
    x: [...lines.map(() => shown.size), ...named.map(() => x.at(-1))],
    y: [...shown.influences, ...apart(named.map(({ end }) => end), (top * LABEL_HEIGHT) / tall, top)],
    text: [...lines.map(() => " "), ...named.map(({ label }) => `  ${label}`)],
    mode: "markers+text", textposition: "middle right", cliponaxis: false, hoverinfo: "skip",
  };
  const color = [...lines.map(({ line }) => line.color), ...named.map(({ colour }) => colour)];
  const marker = { color, size: color.map((_, k) => k < lines.length ? 8 : 0), opacity: 1, line: { width: 0 } };
  const rule = { type: "line", x0: shown.size, x1: shown.size, y0: 0, y1: 1, yref: "paper", layer: "below" };
  const shapes = [{ ...rule, line: { color: "rgba(213,94,0,0.16)", width: 16 } }, ...lines];
  return { data: [others, chosen, { ...marks, marker, textfont: { color } }], layout: { ...layout, shapes } };
}

/**
 * The score of each size's best set. `ghost` is the path that the drag began from, if that is another.
 * @type {(content: Content, models: Model[], shown: Model, box: DOMRect, slice: Slice, ghost: Model[]) => Figure}
 */
export function scoreFigure(content, models, shown, box, slice, ghost) {
  const sizes = models.map((model) => model.size), format = content.scoreFormat;
  const drawn = models.filter((model) => model.attributes.length), x = drawn.map((model) => model.size);
  const [score, low, high, training] = [0, 1, 2, 3].map((k) => drawn.map((model) => model.score[k] ?? null));
  const earlier = ghost.filter((model) => model.attributes.length && model.size <= sizes.at(-1));
  const values = [...drawn, ...earlier].flatMap((model) => model.score).filter((value) => value !== null);
  let [bottom, top] = values.length ? [Math.min(...values), Math.max(...values)] : [slice.baseline, slice.baseline];
  if (bottom - slice.baseline < (top - bottom) / 2) bottom = Math.min(bottom, slice.baseline); // lower, it would flatten the curve
  const room = 0.08 * (top - bottom) + 1e-3;
  const isProven = (/** @type {Model} */ model) => slice.models.find((other) => other.size === model.size)?.isProven;
  const data = [
    {
      x, y: score, mode: "lines+markers", line: { color: SCORED }, hovertemplate: `%{x}: %{y:${format}}<extra></extra>`,
      marker: { size: 7, symbol: drawn.map((model) => isProven(model) ? "circle" : "circle-open") },
    },
  ];
  const yaxis = { range: [bottom - room, top + room], tickformat: format.replace(/[%f]$/, "~$&") };
  const layout = layoutOf(sizes, box, { l: 46, r: 8, t: 6, b: 20 }, yaxis);
  // What takes no clicks is a shape, which Plotly draws much faster than a trace.
  /** @type {(xs: number[], ys: number[], look: object) => object[]} */
  const through = (xs, ys, look) => ys.length && !ys.includes(null)
    ? [{ type: "path", layer: "below", path: pathThrough(xs, ys), ...look }]
    : [];
  const ring = { type: "circle", xsizemode: "pixel", ysizemode: "pixel", x0: -8, x1: 8, y0: -8, y1: 8 };
  const shapes = [
    ...through([...x, ...x.toReversed()], [...high, ...low.toReversed()], { fillcolor: INTERVAL, line: { width: 0 } }),
    ...through(x, training, { line: { color: GREY, width: 1.5, dash: "dash" } }),
    ...through(earlier.map((m) => m.size), earlier.map((m) => m.score[0]), { line: { color: GHOST, width: 1.5 } }),
    ...through([sizes[0], sizes.at(-1)], [slice.baseline, slice.baseline], { line: { color: GREY, dash: "dot", width: 1.5 } }),
    { ...ring, xanchor: shown.size, yanchor: shown.score[0], line: { color: MARKED, width: 3 } },
  ];
  return { data, layout: { ...layout, shapes } };
}
