// The explorer: sliders, map, headline and charts, which all follow the hand without the server.

import { add, write } from "./dom.js";
import { isSame, State } from "./state.js";
import { priceSlider, steppedSlider } from "./sliders.js";
import { PlaneMap } from "./map.js";
import { drawCustomers } from "./customers.js";
import { modelsToDraw, pathFigure, scoreFigure } from "./charts.js";
/** @import { Hand } from "./sliders.js" */
/** @import { Content, Model, News, Position, Slice } from "./types.js" */

/**
 * @typedef {{react: (plot: Element, data: object[], layout: object, config?: object) => unknown}} Plotly
 * @typedef {HTMLElement & {on?: (event: string, listener: (click: {points: {x: number}[]}) => void) => void}} Plot
 */

const MANY = 8; // attributes, beyond which their names get smaller type
// During a drag these texts keep their heights, or at least do not shrink, so that what is below them stays put.
const STEADIED = { ".cs-headline": "height", ".cs-answer": "min-height", ".cs-proof": "min-height" };
const CONFIG = { displayModeBar: false, doubleClick: false }; // given once, since Plotly is slow to compare it

export class Explorer {
  state = new State();
  /** @type {(at: Position) => void} Called when the hand lets go at another position. */
  report = () => {};
  /** @type {Set<Element>} */ #held = new Set(); // a press on one control comes before the last one hears of its end
  #owesServer = false; // its position is still to be taken, once no hand is on a control
  /** @type {Plotly | undefined} */ #plotly;
  /** @type {PlaneMap | undefined} */ #map;
  /** @type {(() => void)[]} */ #sliders;
  /** @type {Position} */ #reported; // the last position that was let go, or that the server gave
  /** @type {Record<string, unknown[]>} */ #drawnFrom = {};
  /** @type {Map<Element, DOMRect>} */ #boxes = new Map();
  #news = 0; // counts the changes to the slices and to the star
  #looks = 0; // and those to the content and to the page's size
  #frame = 0;

  /**
   * @param {HTMLElement} root The markup of `explorer.html`.
   * @param {Content} content
   */
  constructor(root, content) {
    const { state } = this;
    this.root = root;
    this.take(content);
    /** @type {Hand} */
    const hand = { hold: (what) => this.#hold(what), moved: () => this.#redraw(), release: (what) => this.#release(what) };
    const sliders = this.#part(".cs-sliders"), [first, ...others] = content.sliders;
    sliders.classList.toggle("cs-with-epsilon", others.length > 0);
    this.#sliders = [
      ...(first ? [steppedSlider(sliders, state, first, hand)] : []),
      ...(content.price ? [priceSlider(sliders, state, hand)] : []),
      ...others.map((stepped) => steppedSlider(sliders, state, stepped, hand)),
    ];
    if (content.mapScore) this.#map = new PlaneMap(this.#part(".cs-map svg"), state, hand);
    else this.#arrangeWithoutMap();
    this.resizes = new ResizeObserver((entries) => {
      for (const { target } of entries) this.#boxes.set(target, target.getBoundingClientRect());
      this.#looks++;
      this.#redraw();
    });
    for (const picture of root.querySelectorAll("figure > svg, .cs-plot")) this.resizes.observe(picture);
    this.#draw();
  }

  /** The customers and the cautions take the map's room. */
  #arrangeWithoutMap() {
    this.#part(".cs-map").replaceWith(this.#part(".cs-customers"));
    this.#part(".cs-side").append(this.#part(".cs-cautions"));
    this.#part(".cs-scores").style.gridColumnEnd = "-1";
  }

  /** @param {string} selector @returns {HTMLElement} */
  #part(selector) {
    return this.root.querySelector(selector);
  }

  /**
   * Take the server's content. Its position counts too, unless a report of ours is still on its way there.
   * @param {Content} content
   */
  take(content, hasHeardAll = true) {
    this.state.content = content;
    this.#owesServer = hasHeardAll;
    if (!this.#held.size) this.#followServer();
    this.#looks++;
    this.#redraw();
  }

  #followServer() {
    const { state } = this, { at, present } = state.content;
    if (!this.#owesServer) return;
    // An echo of the hand's own position would move the handle by the rounding of C2.
    if (!(state.at && isSame(at, state.at) && at.c2 !== null)) state.jump(at, present);
    this.#reported = state.at;
    this.#owesServer = false;
  }

  /** @param {Partial<News>} news @param {boolean} isFirst Whether the slices that came before are of other settings. */
  hear({ slices, star, progress }, isFirst = false) {
    if (isFirst) this.state.slices.clear();
    for (const slice of slices) this.state.addSlice(slice);
    if (isFirst || slices.length || JSON.stringify(star) !== JSON.stringify(this.state.star)) this.#news++;
    this.state.star = star;
    if (this.#map) write(this.#part(".cs-map span"), progress || "the best set at each point; drag across it");
    this.#redraw();
  }

  /** @param {Plotly} plotly The charts wait for this. */
  usePlotly(plotly) {
    this.#plotly = plotly;
    this.#redraw();
  }

  /** @param {Element} control */
  #hold(control) {
    for (const [selector, property] of this.#held.size ? [] : Object.entries(STEADIED)) {
      const part = this.#part(selector);
      part.style.setProperty(property, `${part.getBoundingClientRect().height}px`);
    }
    this.#held.add(control);
  }

  /** @param {Element} [control] */
  #release(control) {
    this.#held.delete(control);
    this.#redraw();
    if (this.#held.size) return;
    for (const selector of Object.keys(STEADIED)) this.#part(selector).removeAttribute("style");
    if (isSame(this.state.at, this.#reported)) this.#followServer();
    else this.report(this.#reported = this.state.at);
    this.#owesServer = false;
  }

  #redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  /** @type {(part: string, inputs: unknown[], draw: () => void) => void} Draw a part only if its inputs have changed. */
  #ifChanged(part, inputs, draw) {
    if (!this.#drawnFrom[part]?.every((input, k) => input === inputs[k])) draw();
    this.#drawnFrom[part] = inputs;
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { at, shown } = this.state, slice = this.state.sliceAt(at), proof = this.#part(".cs-proof");
    const model = shown?.model, ghost = this.state.sliceAt(this.#reported);
    // The charts come first. Plotly measures the page, which is quick only while the rest is unchanged.
    if (model && slice && this.#plotly && this.#boxes.size) {
      this.#ifChanged("charts", [model, slice, ghost, this.#looks], () => this.#drawCharts(model, slice, ghost));
    }
    for (const draw of this.#sliders) draw();
    this.#ifChanged("map", [this.#news, this.#looks, at.epsilon], () => this.#map?.draw());
    this.#map?.mark();
    this.root.classList.toggle("cs-waiting", !shown);
    const unknown = this.state.hasServer ? "This position is not worked out yet." : "This file has no model here.";
    write(proof, shown?.proof.text ?? unknown);
    const lines = ghost && ghost !== slice ? "violet: before this drag" : "validation; training dashed";
    write(this.#part(".cs-scores span"), this.#map ? lines : "of each count's best set");
    proof.className = `cs-proof cs-note cs-${shown?.proof.tone ?? "warning"}`;
    proof.title = shown?.proof.detail ?? "";
    if (model) this.#ifChanged("answer", [model, this.#looks], () => this.#drawAnswer(model));
  }

  /** @param {Model} model */
  #drawAnswer(model) {
    const { attributes, spreadWords, scoreTitle, sizeTitle } = this.state.content, headline = this.#part(".cs-headline");
    write(headline, model.headline);
    const [chips, cautions, figures] = [".cs-chips", ".cs-cautions", ".cs-figures"].map((selector) => this.#part(selector));
    for (const part of [chips, figures, cautions]) part.replaceChildren();
    chips.classList.toggle("cs-many", model.attributes.length > MANY);
    for (const { column, name, colour } of model.attributes.map((j) => attributes[j])) {
      add(chips, "span", { class: "cs-chip", style: `--c:${colour}`, title: column }, name);
    }
    for (const texts of model.figures) {
      const figure = add(figures, "div");
      texts.forEach((text, k) => add(figure, k === 1 ? "b" : "span", {}, text));
    }
    for (const text of model.cautions) add(cautions, "div", { class: "cs-note cs-warning", role: "alert" }, text);
    if (model.note) add(cautions, "div", { class: "cs-note", role: "status" }, model.note);
    for (const caption of this.root.querySelectorAll("figcaption")) write(caption, sizeTitle);
    write(this.#part(".cs-scores b"), scoreTitle);
    write(this.#part(".cs-customers span"), spreadWords.title);
    const svg = this.#part(".cs-customers svg"), box = this.#boxes.get(svg);
    if (box) drawCustomers(svg, box, model.spread, spreadWords);
    // A longer headline gets smaller type during a drag, since another line would push the sliders down.
    headline.style.fontSize = "";
    for (let size = 1.4; this.#held.size && size > 0.8 && headline.scrollHeight > headline.clientHeight + 6; size -= 0.1) {
      headline.style.fontSize = `${size}rem`;
    }
  }

  /** @param {Model} model @param {Slice} slice @param {Slice | undefined} ghost */
  #drawCharts(model, slice, ghost) {
    const { content } = this.state, models = modelsToDraw(slice, model);
    /** @type {Plot[]} */
    const [path, scores] = [this.#part(".cs-path .cs-plot"), this.#part(".cs-scores .cs-plot")];
    const earlier = ghost && ghost !== slice ? ghost.models : [];
    const figures = [
      pathFigure(content, models, model, this.#boxes.get(path)),
      scoreFigure(content, models, model, this.#boxes.get(scores), slice, earlier),
    ];
    [path, scores].forEach((plot, k) => {
      const isNew = !plot.on;
      this.#plotly.react(plot, figures[k].data, figures[k].layout, isNew ? CONFIG : undefined);
      if (isNew) plot.on("plotly_click", ({ points }) => this.#pick(points[0].x));
    });
  }

  /** @param {number} size */
  #pick(size) {
    const model = this.state.sliceAt(this.state.at)?.models.find((other) => other.size === size);
    if (!model || (model.c2 === null && !size)) return;
    this.state.pick(model);
    this.#release();
  }
}
