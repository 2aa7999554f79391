// The explorer as a Streamlit component: it reports the hand's position, and fetches slices as they are worked out.

import { Explorer } from "../../core/report/web/explorer.js";
/** @import { Content, News, Position } from "../../core/report/web/types.js" */

const POLL_MS = 400;

/**
 * @typedef {object} Data
 * @property {Content} content
 * @property {number} heard The number of the last report that the server has applied.
 * @property {string} feed The address of the slices.
 * @property {string} plotly The address of the library.
 */

/** @param {string} url */
function loadPlotly(url) {
  const page = /** @type {Window & {churnsiftPlotly?: Promise<import("../../core/report/web/explorer.js").Plotly>}} */ (window);
  return page.churnsiftPlotly ??= new Promise((resolve, reject) => {
    const onload = () => resolve(Reflect.get(window, "Plotly"));
    const onerror = () => (delete page.churnsiftPlotly, reject(new Error("Plotly could not be loaded.")));
    document.head.append(Object.assign(document.createElement("script"), { src: url, onload, onerror }));
  });
}

/**
 * @param {string} url
 * @returns {Promise<Partial<News> | undefined>} Nothing if the connection dropped, and no slices if the feed is gone.
 */
async function fetchNews(url) {
  try {
    const response = await fetch(url, { method: "POST" });
    return response.ok ? await response.json() : {};
  } catch {
    return undefined;
  }
}

class Link {
  feed = "";
  version = 0;
  isPolling = false;
  isDue = false;

  /** @param {HTMLElement} root @param {Data} data */
  constructor(root, data) {
    this.reports = data.heard;
    this.explorer = new Explorer(root, data.content);
  }

  /** @param {Data} data @param {(name: string, value: object) => void} setStateValue */
  update({ content, heard, feed, plotly }, setStateValue) {
    const { explorer } = this;
    explorer.report = (/** @type {Position} */ at) => setStateValue("at", { ...at, number: ++this.reports });
    explorer.take(content, heard >= this.reports);
    if (feed !== this.feed) {
      [this.feed, this.version] = [feed, 0];
      explorer.hear({ version: 0, slices: [] }, true);
    }
    loadPlotly(plotly).then((library) => explorer.usePlotly(library));
    this.poll();
  }

  // The server works on the slices only while it is asked for them, so leaving the page ends that work.
  async poll() {
    this.isDue = true;
    if (this.isPolling) return;
    this.isPolling = true;
    const { root } = this.explorer;
    while (this.isDue && root.isConnected && !root.closest("[data-retained]")) {
      const { feed } = this;
      this.isDue = false;
      root.dataset.fetching = "";
      const news = await fetchNews(`${feed}?since=${this.version}`);
      if (news?.slices && feed === this.feed) {
        this.explorer.hear(news);
        this.version = news.version;
      }
      if (this.isDue) continue;
      delete root.dataset.fetching;
      this.isDue = !news || Boolean(news.progress);
      if (this.isDue) await new Promise((resolve) => setTimeout(resolve, news ? POLL_MS : 5 * POLL_MS));
    }
    delete root.dataset.fetching;
    this.isPolling = false;
  }
}

/**
 * Streamlit calls this with each run of the page.
 * @param {{data: Data, parentElement: ParentNode, setStateValue: (name: string, value: object) => void}} component
 */
export default function ({ data, parentElement, setStateValue }) {
  /** @type {HTMLElement & {link?: Link}} */
  const root = parentElement.querySelector(".cs-explorer");
  (root.link ??= new Link(root, data)).update(data, setStateValue);
  return () => {
    if (root.isConnected) return;
    root.link.explorer.resizes.disconnect();
  };
}
