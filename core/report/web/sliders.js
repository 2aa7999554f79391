// The sliders, each with a box for an exact value. They are the browser's own, for touch and screen readers.

import { add, rounded, write } from "./dom.js";
import { isSame } from "./state.js";
/** @import { State } from "./state.js" */
/** @import { Position, Stepped } from "./types.js" */

/**
 * @typedef {object} Hand How a control tells the explorer what the user does.
 * @property {(control: Element) => void} hold
 * @property {() => void} moved
 * @property {(control: Element) => void} release
 */

const FINE = 500; // positions of the price slider
/** @type {Record<string, number>} */
const DIRECTIONS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

class Slider {
  isDragged = false;
  #isKeyed = false;
  #isTyping = false;
  /** @type {Position | undefined} */ #at;
  /** @type {Element} */ #error;

  /**
   * @param {Element} parent
   * @param {{title: string, hint: string}} words
   * @param {[number, number]} limits Of a typed value.
   * @param {Hand} hand
   * @param {(value: number) => void} typed
   */
  constructor(parent, { title, hint }, [least, most], hand, typed) {
    const row = add(parent, "div", { class: "cs-slider" });
    add(row, "b", {}, title);
    const look = { type: "text", inputmode: "decimal", "aria-label": `Exact ${title}`, placeholder: "none" };
    this.box = /** @type {HTMLInputElement} */ (add(row, "input", look));
    const range = { type: "range", role: "slider", min: 0, "aria-label": title };
    this.range = /** @type {HTMLInputElement} */ (add(row, "input", range));
    this.note = add(row, "small", {}, hint);
    this.#error = add(row, "small", { class: "cs-refused", role: "alert" });
    this.#watchHand(hand);
    // A click selects the number, as Tab does. Otherwise a 2 typed before a 0 would give 20.
    this.box.addEventListener("mousedown", (event) => {
      if (this.box === document.activeElement) return;
      event.preventDefault();
      this.box.focus();
      this.box.select();
    });
    this.box.addEventListener("input", () => (this.#isTyping = true, write(this.#error, "")));
    this.box.addEventListener("blur", () => (this.#isTyping = false, hand.moved()));
    this.box.addEventListener("change", () => {
      const text = this.box.value.trim(), value = text ? Number(text) : NaN, isValid = least <= value && value <= most;
      const wanted = value > most ? `up to ${most.toLocaleString("en")}` : `of at least ${least}, with a point for decimals`;
      write(this.#error, isValid ? "" : `“${text}” was not used. Type a number ${wanted}.`);
      this.#isTyping = false;
      if (isValid) typed(value);
      hand.release(this.box);
    });
  }

  /** @param {Hand} hand */
  #watchHand(hand) {
    const { range } = this;
    const letGo = () => (this.isDragged = this.#isKeyed = false, hand.release(range));
    range.addEventListener("pointerdown", ({ button }) => button || (this.isDragged = true, hand.hold(range)));
    range.addEventListener("keydown", () => (this.#isKeyed = true, hand.hold(range)));
    for (const end of ["pointerup", "touchend", "touchcancel", "keyup", "blur"]) range.addEventListener(end, letGo);
    // A screen reader sends only this. A key that is held down sends it at each step.
    range.addEventListener("change", () => this.#isKeyed || letGo());
  }

  /** @type {(at: Position, position: number, last: number, exact: number | null, spoken: string) => void} */
  show(at, position, last, exact, spoken) {
    this.range.max = String(last);
    this.range.value = String(position);
    this.range.ariaValueText = spoken;
    if (this.#at && !isSame(at, this.#at)) write(this.#error, "");
    this.#at = at;
    const { box } = this, text = exact === null ? "" : String(rounded(exact, 6));
    if (this.#isTyping || box.value === text) return;
    box.value = text;
    if (box === document.activeElement) box.select(); // or what is typed next would be added to the number
  }
}

/**
 * Add the slider for C1 or ε, and return the function that redraws it.
 * @param {Element} parent
 * @param {State} state
 * @param {Stepped} stepped
 * @param {Hand} hand
 */
export function steppedSlider(parent, state, stepped, hand) {
  const { name } = stepped;
  /** @param {number} value Without a server to work out another value, the nearest step is taken. */
  const typed = (value) => {
    const [nearest] = stepped.steps.toSorted((a, b) => Math.abs(a - value) - Math.abs(b - value));
    state.moveStep(name, state.hasServer ? value : nearest);
  };
  const slider = new Slider(parent, stepped, stepped.limits, hand, typed);
  // A typed value is a step of its own, also before the server has heard of it.
  const steps = () => [...new Set([...state.content.sliders.find((s) => s.name === name).steps, state.at[name]])];
  let shown = steps();
  slider.range.addEventListener("input", () => {
    state.moveStep(name, shown[slider.range.valueAsNumber]);
    hand.moved();
  });
  return () => {
    if (!slider.isDragged) shown = steps().sort((a, b) => a - b);
    const value = state.at[name];
    slider.show(state.at, shown.indexOf(value), shown.length - 1, value, String(rounded(value, 3)));
  };
}

/**
 * Add the slider for the price of an attribute, and return the function that redraws it.
 * @param {Element} parent
 * @param {State} state
 * @param {Hand} hand
 */
export function priceSlider(parent, state, hand) {
  const { price } = state.content;
  const slider = new Slider(parent, price, [0, price.most], hand, (c2) => state.jump({ ...state.at, c2, size: null }));
  slider.box.title = price.boxHint;

  /** @param {number} direction Go to the next set, also if no price gives it: keys reach all that a click does. */
  function step(direction) {
    const size = state.shown?.model.size;
    const reachable = (state.sliceAt(state.at)?.models ?? []).filter((model) => model.c2 !== null || model.size);
    const next = direction > 0 ? reachable.findLast((m) => m.size < size) : reachable.find((m) => m.size > size);
    if (next) state.pick(next);
    else state.movePrice(Math.min(Math.max(state.placeOf(state.share) + direction / 25, 0), 1));
  }

  slider.range.addEventListener("keydown", (event) => {
    if (!(event.key in DIRECTIONS) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    step(DIRECTIONS[event.key]);
    hand.moved();
  });
  slider.range.addEventListener("input", () => {
    const position = slider.range.valueAsNumber, change = position - Math.round(FINE * state.placeOf(state.share));
    // A screen reader moves a slider by one position, with no key and no pointer.
    if (Math.abs(change) === 1 && !slider.isDragged) step(change);
    else state.movePrice(position / FINE);
    hand.moved();
  });
  return () => {
    const share = `${rounded(100 * state.share, 2)}% ${price.of}`;
    const exact = state.at.c2 ?? state.shown?.model.c2 ?? null;
    slider.show(state.at, Math.round(FINE * state.placeOf(state.share)), FINE, exact, share);
    write(slider.note, `${share}. ${price.hint}`);
  };
}
