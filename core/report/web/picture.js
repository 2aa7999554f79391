// Draws the scene that the two sliders stand at, and reports where they were let go.

import { add } from "./dom.js";

/**
 * @typedef {object} Scene The model with one number of attributes.
 * @property {number} count
 * @property {string[]} sentences The headline, for each percentage of customers called.
 * @property {number[]} reached The percentage of leavers reached, likewise.
 * @property {string} groups List items, in which the server has escaped all text.
 *
 * @typedef {object} Picture
 * @property {Scene[]} scenes
 * @property {string} everyone
 * @property {string[]} calls
 * @property {[string, string][]} notes Each one's text and CSS class.
 * @property {[number, number]} start The number of attributes and the percentage called.
 *
 * @typedef {Record<string, string | number>} Attributes
 */

const CHURN = "var(--churn)", FAINT = "var(--faint)", MUTED = "#8A919C";
/** @type {Record<string, [number, number]>} The slider that a key moves, and by how many steps. */
const KEYS = {
  ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [0, -1], PageDown: [0, 1], // a clicker's too
  ArrowDown: [1, -1], ArrowUp: [1, 1],
};

/**
 * @param {HTMLElement} list
 * @param {Scene} scene
 */
function drawGroups(list, scene) {
  list.innerHTML = scene.groups;
  for (let size = 1.12; size > 0.4; size -= 0.04) {
    list.style.fontSize = `${size}em`;
    if (list.scrollHeight <= list.clientHeight) break;
  }
}

/**
 * @param {Element} svg
 * @param {number} reached
 */
function drawPeople(svg, reached) {
  svg.replaceChildren();
  svg.ariaLabel = `${reached} of 100 reached`;
  for (let k = 0; k < 100; k++) {
    const place = { cx: (k % 10) + 0.5, cy: Math.floor(k / 10) + 0.5, r: 0.4 };
    add(svg, "circle", { ...place, fill: k < reached ? CHURN : FAINT });
  }
}

/**
 * @param {Element} svg
 * @param {Scene[]} scenes
 * @param {number} at The position of the scene on view.
 * @param {number} called
 */
function drawCurve(svg, scenes, at, called) {
  svg.replaceChildren();
  svg.ariaLabel = "Leavers reached, by the number of attributes";
  const { width, height } = svg.getBoundingClientRect();
  const em = parseFloat(getComputedStyle(svg).fontSize);
  const x = (/** @type {number} */ k) => em + ((width - 2 * em) * k) / Math.max(scenes.length - 1, 1);
  const y = (/** @type {number} */ reached) => 1.6 * em + (height - 4.2 * em) * (1 - reached / 100);
  const points = scenes.map((scene, k) => [x(k), y(scene.reached[called - 1])]);
  /** @type {(of: number, more: Attributes) => Element} */
  const level = (of, more) => add(svg, "line", { x1: 0, x2: width, y1: y(of), y2: y(of), ...more });
  const middle = { "text-anchor": "middle" };
  for (const end of [0, 100]) level(end, { stroke: FAINT });
  add(svg, "text", { x: width, y: y(100) - 0.5 * em, "text-anchor": "end" }, "All who leave");
  level(called, { stroke: MUTED, "stroke-dasharray": "3 4", "stroke-width": 2 });
  add(svg, "polyline", { points: points.join(" "), fill: "none", stroke: MUTED, "stroke-width": em / 6 });
  points.forEach(([cx, cy], k) => {
    add(svg, "circle", { cx, cy, r: em / (k === at ? 1.8 : 4), fill: k === at ? CHURN : MUTED });
    const side = k === 0 ? "start" : k === scenes.length - 1 ? "end" : "middle";
    const above = scenes[k].reached[called - 1] < 90;
    const label = { x: cx, y: cy + (above ? -0.9 : 1.6) * em, "text-anchor": side, "font-weight": 650 };
    if (k === at) add(svg, "text", label, `${scenes[k].reached[called - 1]}%`);
    add(svg, "text", { x: cx, y: y(0) + 1.1 * em, ...middle }, scenes[k].count);
  });
  add(svg, "text", { x: width / 2, y: height - 0.3 * em, ...middle }, "Attributes (dotted: at random)");
}

/**
 * @param {object} component
 * @param {Picture} component.data
 * @param {ParentNode} component.parentElement
 * @param {(name: string, value: number[]) => void} component.setStateValue
 */
export default function drawPicture({ data, parentElement, setStateValue }) {
  /** @type {HTMLElement & {stop?: () => void}} */
  const stage = parentElement.querySelector(".cs-stage");
  /** @type {(what: string) => HTMLElement[]} */
  const all = (what) => Array.from(stage.querySelectorAll(what));
  const sliders = [...stage.querySelectorAll("input")], [people, curve] = all("svg"), { scenes } = data;
  if (!stage.dataset.counts) { // Streamlit calls this again with each run of the page
    stage.dataset.counts = scenes.map((scene) => scene.count).join();
    [sliders[0].max, sliders[1].max] = [scenes.length - 1, data.calls.length].map(String);
    sliders[0].valueAsNumber = scenes.findIndex((scene) => scene.count === data.start[0]);
    sliders[1].valueAsNumber = data.start[1];
    all(".cs-who span")[0].textContent = `(${data.everyone})`;
    for (const [text, look] of data.notes) add(all("footer")[0], "p", { class: look }, text);
  }

  function draw() {
    const [at, called] = sliders.map((slider) => Number(slider.value)), scene = scenes[at];
    const top = stage.getBoundingClientRect().top + (stage.closest(".stMain") ?? document.documentElement).scrollTop;
    stage.style.height = `${Math.max(innerHeight - top - 12, 420)}px`;
    all("h1")[0].textContent = scene.sentences[called - 1];
    all(".cs-reach h2 b")[0].textContent = `${scene.reached[called - 1]} reached`;
    [String(scene.count), data.calls[called - 1]].forEach((text, k) => {
      all("label b")[k].textContent = sliders[k].ariaValueText = text;
    });
    drawGroups(all("ol")[0], scene);
    drawPeople(people, scene.reached[called - 1]);
    drawCurve(curve, scenes, at, called);
  }

  const report = () => setStateValue("at", [scenes[sliders[0].valueAsNumber].count, sliders[1].valueAsNumber]);
  /** @param {KeyboardEvent} event */
  function press(event) {
    const hidden = stage.closest("[data-retained], [hidden]");
    if (!(event.key in KEYS) || event.altKey || event.ctrlKey || event.metaKey || hidden) return;
    const [which, step] = KEYS[event.key];
    event.preventDefault();
    // The slider that has the keyboard answers all four, as any slider does.
    const slider = event.target === sliders[1] && event.key.startsWith("Arrow") ? sliders[1] : sliders[which];
    slider.stepUp(step);
    draw();
    report();
  }

  const ending = new AbortController(), until = { signal: ending.signal };
  stage.addEventListener("input", draw, until);
  stage.addEventListener("change", report, until);
  addEventListener("keydown", press, until);
  addEventListener("resize", draw, until);
  const moved = new ResizeObserver(draw); // a sidebar or a note has gone
  moved.observe(stage.closest("[data-testid=stMainBlockContainer]") ?? document.body);
  stage.stop?.();
  draw();
  return (stage.stop = () => (ending.abort(), moved.disconnect()));
}
