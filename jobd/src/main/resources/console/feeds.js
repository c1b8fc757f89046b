// Keeps fetching the data that the page shows. A page asks for its data by name each time it is
// drawn, and gets the latest that has come.

import { query } from "./address.js";

const PERIOD_MS = 1500;
const TIMEOUT_MS = 15_000;

/** While someone types or drags, requests are at least this far apart. */
const MIN_GAP_MS = 200;

const NO_ANSWER = "jobd does not answer, so this is how things last stood. Still trying.";

/** @type {Map<string, Feed>} */
const feeds = new Map();

/** @type {Set<string>} */
const inUse = new Set();

let onChange = () => {};

class Feed {
  /** @type {{ missing?: string | null } | undefined} */
  data = undefined;

  /** @type {string | undefined} why the last request has failed */
  failure = undefined;

  url = "";
  isStopped = false;

  async run() {
    while (!this.isStopped) {
      const url = this.url;
      await this.fetch(url);
      onChange();
      const due = performance.now() + PERIOD_MS;
      do {
        await new Promise((resume) => setTimeout(resume, MIN_GAP_MS));
      } while (!this.isStopped && url === this.url && (performance.now() < due || document.hidden));
    }
  }

  /** @param {string} url */
  async fetch(url) {
    try {
      const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      this.data = response.ok ? await response.json() : this.data;
      this.failure = response.ok ? undefined : (await response.text()).trim();
    } catch {
      this.failure = NO_ANSWER;
    }
  }
}

/** @param {() => void} listener is called whenever a request has ended */
export function watch(listener) {
  onChange = listener;
}

/**
 * Returns the latest data of this name. Just after a change of parameters, it is still the old data.
 *
 * @param {string} name @param {string} path @param {Params} params
 * @returns {unknown} undefined until the first answer
 */
export function get(name, path, params = {}) {
  const known = feeds.get(name);
  const feed = known ?? new Feed();
  feed.url = `data/${path}${query(params)}`;
  feeds.set(name, feed);
  inUse.add(name);
  if (!known) {
    feed.run();
  }
  return feed.data;
}

/** Stops the feeds that nobody has asked for since the last call. */
export function stopUnused() {
  for (const [name, feed] of feeds) {
    if (!inUse.has(name)) {
      feed.isStopped = true;
      feeds.delete(name);
    }
  }
  inUse.clear();
}

/** Returns the reasons why what is shown may be old or incomplete. */
export function problems() {
  const all = [...feeds.values()].flatMap((feed) => feed.failure ?? feed.data?.missing ?? []);
  return [...new Set(all)];
}
