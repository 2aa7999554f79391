// Making elements. Users' text only ever becomes an element's textContent.

/**
 * Append an HTML or SVG element, of the parent's kind.
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string | number} text
 */
export function add(parent, tag, attributes = {}, text = "") {
  const child = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, String(value));
  child.textContent = String(text);
  return /** @type {HTMLElement} */ (parent.appendChild(child));
}

/**
 * Set an element's text, unless it has that text. A screen reader would announce it again.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * A number to so many significant digits.
 * @param {number} value
 * @param {number} digits
 */
export function rounded(value, digits) {
  return Number(value.toPrecision(digits));
}
