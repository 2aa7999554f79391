// The map: the plane of C1 and C2, cut into the regions in which one set is the best.

import { add, rounded } from "./dom.js";
/** @import { Hand } from "./sliders.js" */
/** @import { State } from "./state.js" */
/** @import { Model } from "./types.js" */

const EDGE = { left: 54, right: 4, top: 6, bottom: 80 }; // around the plane, in pixels
const BEHIND = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1]; // the best score by so much, at which the shade changes
const SHADES = [0.8, 0.62, 0.47, 0.34, 0.22, 0.11, 0.03];
const SNAP = 7; // pixels within which the point lands on the star
const DIGIT_WIDTH = 7;

/** @typedef {{model: Model, set: string, top: number, bottom: number, score?: number}} Cell */

/** @param {Model} model */
const setOf = (model) => model.attributes.toSorted().join();

export class PlaneMap {
  /** @type {Map<string, string>} The outline of each set's region, as a path. */
  #outlines = new Map();
  /** @type {number[]} */ #steps = [];
  #width = 0;
  #height = 0;
  /** @type {Element} */ #region;
  /** @type {Element} */ #point;

  /** @param {HTMLElement} svg @param {State} state @param {Hand} hand */
  constructor(svg, state, hand) {
    this.svg = svg;
    this.state = state;
    svg.addEventListener("pointerdown", (down) => {
      if (down.button) return;
      const box = svg.getBoundingClientRect(), drag = new AbortController(), until = { signal: drag.signal };
      /** @param {PointerEvent} event */
      const follow = (event) => (this.#moveTo(event.clientX - box.left, event.clientY - box.top), hand.moved());
      svg.setPointerCapture(down.pointerId);
      svg.addEventListener("pointermove", follow, until);
      for (const end of ["pointerup", "pointercancel"]) svg.addEventListener(end, () => (drag.abort(), hand.release(svg)), until);
      hand.hold(svg);
      follow(down);
    });
  }

  /** @param {number} column */
  #x = (column) => EDGE.left + (this.#width * column) / this.#steps.length;
  /** @param {number} share */
  #y = (share) => EDGE.top + this.#height * (1 - this.state.placeOf(share));

  /** @returns {{x: number, y: number, model?: Model} | undefined} */
  #starPlace() {
    const { star, at } = this.state, model = star && this.state.modelAt(star), price = star?.c2 ?? model?.handle;
    if (star?.epsilon !== at.epsilon || price === undefined) return undefined;
    return { x: this.#x(this.#steps.indexOf(star.c1) + 0.5), y: this.#y(price / this.state.total(star.c1)), model };
  }

  /** @param {number} x @param {number} y */
  #moveTo(x, y) {
    const { state } = this, star = this.#starPlace(), last = this.#steps.length - 1;
    if (star && Math.hypot(star.x - x, star.y - y) < SNAP) return state.jump(state.star, star.model);
    const column = Math.floor(((x - EDGE.left) / this.#width) * this.#steps.length);
    state.moveStep("c1", this.#steps[Math.min(Math.max(column, 0), last)]);
    state.movePrice(Math.min(Math.max(1 - (y - EDGE.top) / this.#height, 0), 1));
  }

  /** @param {number} c1 @returns {Cell[]} From the top down. */
  #cells(c1) {
    const slice = this.state.sliceAt({ c1, epsilon: this.state.at.epsilon }), total = this.state.total(c1);
    return (slice?.models ?? []).flatMap((model, k) => {
      if (model.from === undefined) return [];
      const top = this.#y((model.to ?? Infinity) / total), bottom = this.#y(model.from / total);
      return bottom > top ? [{ model, set: setOf(model), top, bottom, score: slice.folds[k] ?? undefined }] : [];
    });
  }

  /** @param {Cell[][]} columns */
  #drawRegions(columns) {
    const best = Math.max(...columns.flat().map((cell) => cell.score ?? -Infinity));
    /** @type {(set: string, line: string) => unknown} */
    const outline = (set, line) => this.#outlines.set(set, (this.#outlines.get(set) ?? "") + line);
    this.#outlines.clear();
    columns.forEach((cells, k) => {
      const left = this.#x(k), right = this.#x(k + 1);
      const end = cells.at(-1)?.bottom ?? EDGE.top, across = { x: left, width: right - left };
      add(this.svg, "rect", { ...across, y: end, height: EDGE.top + this.#height - end, class: "cs-unready" });
      for (const { model, set, top, bottom, score } of cells) {
        const box = { ...across, y: top, height: bottom - top };
        const shade = score === undefined ? 0 : SHADES[BEHIND.filter((gap) => best - score > gap).length];
        const cell = add(this.svg, "rect", { ...box, class: "cs-cell", "fill-opacity": shade });
        const names = model.attributes.map((j) => this.state.content.attributes[j].name).join(", ");
        add(cell, "title", {}, (names || "No attribute") + (score === undefined ? "" : `\n${score.toFixed(3)}, cross-validated`));
        if (!model.isProvenBest) add(this.svg, "rect", { ...box, class: "cs-unproven" });
        outline(set, `M${left},${top}H${right}M${left},${bottom}H${right}`);
        for (const [x, neighbour] of /** @type {const} */ ([[left, k - 1], [right, k + 1]])) {
          // The region goes on where the next column has the same set.
          const same = columns[neighbour]?.find((other) => other.set === set) ?? { top: bottom, bottom };
          if (same.top > top) outline(set, `M${x},${top}V${Math.min(same.top, bottom)}`);
          if (same.bottom < bottom) outline(set, `M${x},${Math.max(same.bottom, top)}V${bottom}`);
        }
      }
    });
    add(this.svg, "path", { d: [...this.#outlines.values()].join(""), class: "cs-borders" });
    return best;
  }

  /** @param {Cell[][]} columns Write each count once, in the last column that has room for it. */
  #drawCounts(columns) {
    const written = new Set();
    for (let k = columns.length - 1; k >= 0; k--) {
      for (const { model: { attributes: { length } }, top, bottom } of columns[k]) {
        if (written.has(length) || bottom - top < 11) continue;
        written.add(length);
        add(this.svg, "text", { x: this.#x(k + 0.5), y: (top + bottom) / 2 + 4, class: "cs-count" }, length);
      }
    }
  }

  /** @param {number} best The highest score on the folds. */
  #drawAxes(best) {
    const { svg } = this, floor = EDGE.top + this.#height, right = this.#x(this.#steps.length);
    const [low, high] = this.state.content.price.shares, middle = { "text-anchor": "middle" };
    for (let share = high; share > 2 * low; share /= 10) {
      add(svg, "text", { x: EDGE.left - 4, y: this.#y(share) + 4, "text-anchor": "end" }, `${rounded(100 * share, 1)}%`);
    }
    add(svg, "text", { x: EDGE.left - 4, y: floor, "text-anchor": "end" }, 0);
    const upright = { transform: `translate(11,${EDGE.top + this.#height / 2})rotate(-90)`, class: "cs-count" };
    add(svg, "text", upright, "C2's share: fewer attributes →");
    const powers = this.#steps.filter((c1) => /^1e/.test(c1.toExponential()));
    const every = Math.ceil((powers.length * DIGIT_WIDTH * Math.max(6, `${powers[0]}`.length)) / this.#width);
    for (const c1 of powers.toReversed().filter((_, k) => k % every === 0)) {
      add(svg, "text", { x: this.#x(this.#steps.indexOf(c1) + 0.5), y: floor + 13, ...middle }, c1);
    }
    add(svg, "text", { x: (EDGE.left + right) / 2, y: floor + 28, class: "cs-count" }, "C1: a tighter fit →");
    add(svg, "text", { x: 0, y: floor + 43 }, "Each region is one set. Digits count its attributes.");
    if (best > -Infinity) {
      SHADES.toReversed().forEach((shade, k) => {
        add(svg, "rect", { x: 9 * k, y: floor + 50, width: 9, height: 10, class: "cs-cell", "fill-opacity": shade });
      });
      add(svg, "text", { x: 68, y: floor + 59 }, `Cross-validated ${this.state.content.mapScore}, up to ${best.toFixed(3)}`);
    }
    add(svg, "rect", { x: 0, y: floor + 66, width: 18, height: 10, class: "cs-unproven" });
    add(svg, "text", { x: 23, y: floor + 75 }, "Not proven");
    const star = this.#starPlace();
    if (star) {
      add(svg, "text", { x: star.x, y: star.y + 6, class: "cs-star", ...middle }, "★");
      add(svg, "text", { x: right, y: floor + 75, "text-anchor": "end" }, `★ ${this.state.star.label}`);
    }
  }

  /** Draw the regions anew. This is needed only when slices, ε or the size have changed. */
  draw() {
    const { svg, state } = this, { width, height } = svg.getBoundingClientRect();
    this.#width = width - EDGE.left - EDGE.right;
    this.#height = height - EDGE.top - EDGE.bottom;
    this.#steps = state.content.sliders[0].steps;
    svg.replaceChildren(svg.firstElementChild); // the hatching's pattern stays
    if (this.#width <= 0) return;
    const columns = this.#steps.map((c1) => this.#cells(c1)), best = this.#drawRegions(columns);
    this.#region = add(svg, "path", { class: "cs-region" });
    this.#drawCounts(columns);
    this.#drawAxes(best);
    this.#point = add(svg, "circle", { r: 8, class: "cs-point" });
  }

  /** Move the point to the sliders' position, and outline its region. */
  mark() {
    const { at, share, shown } = this.state, column = this.#steps.findLastIndex((c1) => c1 <= at.c1);
    this.#point?.setAttribute("cx", String(this.#x(Math.max(column, 0) + 0.5)));
    this.#point?.setAttribute("cy", String(this.#y(share)));
    this.#region?.setAttribute("d", (shown && this.#outlines.get(setOf(shown.model))) ?? "");
  }
}
