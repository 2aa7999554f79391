// The data that `report/explorer/` sends. Python has computed every number, and written every sentence.

/**
 * @typedef {object} Position Where the sliders stand.
 * @property {number} c1
 * @property {number} epsilon
 * @property {number | null} c2 The price of an attribute. Without one, `size` or the server decides.
 * @property {number | null} size That of a picked set.
 *
 * @typedef {object} Spread The picture of the customers, whose axis runs from -1 to 1.
 * @property {number[][]} heights Each group's bars, up to 99.
 * @property {number} band Half the width of the margin.
 * @property {string} band_text
 *
 * @typedef {object} Proof
 * @property {string} text
 * @property {string} tone
 * @property {string} [detail]
 *
 * @typedef {object} Model One set of attributes with its SVM.
 * @property {number} size Its count or its cost.
 * @property {number[]} attributes Positions in `Content.attributes`, the strongest first.
 * @property {number[]} influences
 * @property {string} headline
 * @property {[string, string, string][]} figures Each one's label, value and context.
 * @property {string[]} cautions
 * @property {Spread} spread
 * @property {number[]} score Its value and, for LP-SVM, its interval's ends and the training score.
 * @property {number} handle The price at which the slider's handle stands for this model.
 * @property {number | null} c2 A round price that gives it, if any does.
 * @property {number} [from] The lowest price that gives it.
 * @property {number | null} [to] The highest, if there is one.
 * @property {boolean} [isProven] Whether it is the best of its size.
 * @property {boolean} [isProvenBest] Whether it is the best at all of those prices.
 * @property {Proof} [proof] Only the server's present model has this, and a note.
 * @property {string | null} [note]
 *
 * @typedef {object} Slice The models at one C1 and ε, the smallest first.
 * @property {number} c1
 * @property {number} epsilon
 * @property {Model[]} models
 * @property {(number | null)[]} folds Each model's cross-validated score, once known.
 * @property {number} baseline The score of no model.
 * @property {Record<"price" | "size" | "none" | "empty", string>} proofs
 *
 * @typedef {object} Stepped A slider that has a slice for each of its steps.
 * @property {"c1" | "epsilon"} name
 * @property {string} title
 * @property {string} hint
 * @property {number[]} steps
 * @property {[number, number]} limits Of a typed value.
 *
 * @typedef {object} Price The slider for the price. It measures a share of C1 · totalPerC1.
 * @property {string} title
 * @property {string} hint
 * @property {string} boxHint
 * @property {string} of The words after the share.
 * @property {[number, number]} shares At its ends.
 * @property {number} totalPerC1
 * @property {number} most That can be typed.
 *
 * @typedef {object} Attribute
 * @property {string} column
 * @property {string} name
 * @property {string} label The name, shortened and escaped for Plotly.
 * @property {string} colour
 *
 * @typedef {object} Content Everything but the slices.
 * @property {Position} at
 * @property {Model | null} present The server's model for that position, once it has one.
 * @property {Attribute[]} attributes
 * @property {Stepped[]} sliders
 * @property {Price | null} price
 * @property {string | null} mapScore The name of the score that shades the map, if there is a map.
 * @property {string} scoreTitle
 * @property {string} scoreFormat
 * @property {string} sizeTitle
 * @property {{title: string, groups: [string, string][], axis: string[]}} spreadWords
 *
 * @typedef {object} News
 * @property {number} version
 * @property {Slice[]} slices Those that are new or have changed.
 * @property {(Position & {label: string}) | null} [star] The recommended point.
 * @property {string} [progress] What the server is working on, if anything.
 */

export {};
