// What a page needs from the browser, and Streamlit does not offer.

const HOLDER = ".stVerticalBlock[class*=st-key-]"; // of a widget and its successors

/** @typedef {Window & {churnsiftFetched?: Set<string>}} Page A window, with its started downloads. */

// Streamlit adds a history entry for each change of the address. Back should leave the page.
function keepOneHistoryEntryPerPage() {
  const push = history.pushState.bind(history);
  history.pushState = (state, unused, url) => {
    if (new URL(url, location.href).pathname === location.pathname) return history.replaceState(state, unused, url);
    push(state, unused, url);
    // Streamlit would keep the last page's scroll position, which hides this one's answer.
    document.querySelector("[data-testid=stMain]")?.scrollTo({ top: 0 });
  };
}

// A widget that the server replaces hands the keyboard to its successor.
function keepFocus() {
  const typedInto = "input:not([role=combobox], [type=file])";
  /** @type {MutationObserver | undefined} */
  let observer;
  addEventListener("pointerdown", () => observer?.disconnect(), true);
  addEventListener("focusin", (event) => {
    const target = /** @type {Element} */ (event.target);
    observer?.disconnect();
    const holder = target.matches(typedInto) && !target.closest(".cs-explorer") && target.closest(HOLDER);
    if (!holder) return;
    observer = new MutationObserver(() => {
      // Streamlit retains the old one beside the new until the page is drawn.
      const replaced = !target.isConnected || target.closest("[data-retained]");
      if (replaced && [target, document.body].includes(document.activeElement)) {
        /** @type {HTMLElement} */
        const successor = holder.querySelector(`${typedInto}:not([data-retained] *)`);
        successor?.focus({ preventScroll: true });
      }
    });
    observer.observe(holder, { childList: true, subtree: true });
  });
}

// A table that the server replaces hands its scroll position to its successor.
function keepScroll() {
  /** @type {MutationObserver | undefined} */
  let observer;
  /** @param {Event} event */
  const remember = (event) => {
    const target = /** @type {Element} */ (event.target);
    const holder = target.matches?.(".dvn-scroller") && target.closest(HOLDER);
    if (!holder) return;
    const top = target.scrollTop;
    observer?.disconnect();
    observer = new MutationObserver(() => {
      if (!target.isConnected) holder.querySelector(".dvn-scroller")?.scrollTo({ top });
    });
    observer.observe(holder, { childList: true, subtree: true, attributes: true });
  };
  addEventListener("scroll", remember, true);
}

/**
 * Fetch a file that the server makes on request, and show a note until it is saved.
 * @param {string} url
 * @param {string} name
 */
async function save(url, name) {
  const note = document.body.appendChild(document.createElement("div"));
  Object.assign(note, { className: "cs-download", role: "status" });
  note.textContent = `Making ${name}…`;
  try {
    const response = await fetch(url, { method: "POST" });
    if (!response.ok) throw new Error(await response.text());
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
    note.remove();
  } catch (error) {
    note.textContent = `${name} could not be made. ${/** @type {Error} */ (error).message} (Click to close.)`;
    note.onclick = () => note.remove();
  }
}

/** @param {{data: Record<string, string>}} component The name of each file to fetch, by address. */
export default function ({ data }) {
  const page = /** @type {Page} */ (window);
  if (!page.churnsiftFetched) {
    page.churnsiftFetched = new Set();
    keepOneHistoryEntryPerPage();
    keepFocus();
    keepScroll();
  }
  for (const [url, name] of Object.entries(data)) {
    if (!page.churnsiftFetched.has(url)) save(url, name);
    page.churnsiftFetched.add(url);
  }
}
