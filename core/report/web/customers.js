// The picture of the customers: each group's histogram along the score, with the boundary and the margin.

import { add } from "./dom.js";
/** @import { Content, Spread } from "./types.js" */

const ABOVE = 18, BELOW = 18; // pixels for the labels

/**
 * @param {Element} svg
 * @param {{width: number, height: number}} size
 * @param {Spread} spread
 * @param {Content["spreadWords"]} words
 */
export function drawCustomers(svg, { width, height }, { heights, band, band_text }, { groups, axis }) {
  const tall = height - ABOVE - BELOW, half = width / 2, reach = tall / groups.length, ground = ABOVE + reach;
  svg.replaceChildren();
  svg.ariaLabel = `The customers, from “${axis[0]}” to “${axis[2]}”. ${band_text}.`;
  add(svg, "rect", { x: half * (1 - band), y: ABOVE, width: width * band, height: tall, class: "cs-margin" });
  groups.forEach(([name, colour], side) => {
    const bar = width / heights[side].length, up = side ? 1 : -1;
    const bars = heights[side].map((h, k) => `M${k * bar},${ground}v${(up * h * (reach - 3)) / 99}h${bar - 1}V${ground}z`);
    add(svg, "path", { d: bars.join(""), fill: colour });
    const corner = side ? { x: width - 4, y: ABOVE + tall - 6, "text-anchor": "end" } : { x: 4, y: ABOVE + 15 };
    add(svg, "text", { ...corner, style: `fill:${colour};font-weight:650;font-size:13px` }, name);
  });
  add(svg, "line", { x1: half, x2: half, y1: ABOVE, y2: ABOVE + tall + 3, stroke: "currentColor", "stroke-width": 1.5 });
  add(svg, "text", { x: half, y: ABOVE - 5, "text-anchor": "middle" }, band_text);
  ["start", "middle", "end"].forEach((anchor, k) => add(svg, "text", { x: k * half, y: height - 3, "text-anchor": anchor }, axis[k]));
}
