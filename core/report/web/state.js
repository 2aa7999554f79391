// Where the sliders stand, and which of the models that the server has sent is the one for that place.

import { rounded } from "./dom.js";
/** @import { Content, Model, News, Position, Proof, Slice } from "./types.js" */

const DEAD_END = 0.02; // the share of the price slider, at its left end, that stands for 0

/** @type {(a: Position, b: Position) => boolean} */
export const isSame = (a, b) => a.c1 === b.c1 && a.epsilon === b.epsilon && a.c2 === b.c2 && a.size === b.size;

export class State {
  /** @type {Content} */ content;
  /** @type {Position} */ at;
  /** @type {News["star"]} */ star = null;
  /** @type {Map<string, Slice>} */ slices = new Map();
  hasServer = true;
  share = 0.003; // where the price's handle stands; C1 and ε never change it
  // The last position whose price was chosen, and not derived from the share. Coming back to its C1 gives
  // that position again, with nothing lost to rounding.
  /** @type {Position} */ #anchor;
  /** @type {number | undefined} */ #anchoredSize;

  /** @type {(c1: number) => number} The price whose share is 1. */
  total = (c1) => c1 * (this.content.price?.totalPerC1 ?? 1);

  /** @type {(at: {c1: number, epsilon: number}) => Slice | undefined} */
  sliceAt = ({ c1, epsilon }) => this.slices.get(`${c1} ${epsilon}`);

  /** @param {Slice} slice */
  addSlice(slice) {
    this.slices.set(`${slice.c1} ${slice.epsilon}`, slice);
  }

  /** @param {number} share @returns {number} Its place on the price slider, from 0 to 1. */
  placeOf(share) {
    const [low, high] = this.content.price.shares;
    const along = Math.log(Math.max(share, low) / low) / Math.log(high / low);
    return share > 0 ? Math.min(DEAD_END + (1 - DEAD_END) * along, 1) : 0;
  }

  /**
   * Go to an exact position.
   * @param {Position} position
   * @param {Model | null} [model] Its model, which places the handle if the position has no price.
   */
  jump({ c1, epsilon, c2, size }, model) {
    this.at = this.#anchor = { c1, epsilon, c2, size };
    this.#anchoredSize = model?.size;
    const price = c2 ?? model?.handle;
    if (price !== undefined) this.share = price / this.total(c1);
  }

  /** @param {Model} model Choose it by its price if it has one, and otherwise by its size. */
  pick(model) {
    this.jump({ ...this.at, c2: model.c2, size: model.c2 === null ? model.size : null }, model);
  }

  /** @param {number} place On the price slider, from 0 to 1. */
  movePrice(place) {
    const [low, high] = this.content.price.shares;
    const share = place < DEAD_END ? 0 : low * (high / low) ** ((place - DEAD_END) / (1 - DEAD_END));
    this.jump({ ...this.at, c2: rounded(share * this.total(this.at.c1), 3), size: null });
    this.share = share;
  }

  /** @param {"c1" | "epsilon"} name @param {number} value */
  moveStep(name, value) {
    const next = { ...this.at, [name]: value }, anchor = this.#anchor;
    const c2 = (next.c1 === anchor.c1 ? anchor.c2 : null) ?? rounded(this.share * this.total(next.c1), 3);
    this.at = next.c1 === anchor.c1 && next.epsilon === anchor.epsilon ? anchor : { ...next, c2, size: null };
  }

  /** @param {Position} at @returns {Model | undefined} The slice's model for a position, if it has come. */
  modelAt(at) {
    const models = this.sliceAt(at)?.models ?? [];
    if (at.c2 !== null) return models.find((model) => model.from <= at.c2);
    return models.find((model) => model.size === (at.size ?? this.#anchoredSize));
  }

  /** @returns {{model: Model, proof: Proof} | undefined} What to show, if that is known yet. */
  get shown() {
    const { at, present } = this.content;
    if (present && isSame(at, this.at)) return { model: present, proof: present.proof };
    const model = this.modelAt(this.at);
    if (!model) return undefined;
    const { proofs } = this.sliceAt(this.at), isPriced = this.at.c2 !== null;
    const isProven = isPriced ? model.isProvenBest : model.isProven, isEmpty = !model.attributes.length;
    const text = proofs[!isProven ? "none" : isEmpty ? "empty" : isPriced ? "price" : "size"];
    return { model, proof: { text, tone: isProven && !isEmpty ? "good" : "info" } };
  }
}
