// The part of the page's address after the #. It holds all that decides what the page shows.

/** Browsers limit how often the address may be replaced, which dragging would exceed. */
const WRITE_DELAY_MS = 150;

let current = "";
let pendingWrite = 0;
let onChange = () => {};

/** @param {() => void} listener is called now, and after every change */
export function watch(listener) {
  onChange = listener;
  addEventListener("hashchange", read);
  read();
}

function read() {
  clearTimeout(pendingWrite);
  current = location.hash.replace(/^#\/?/, "");
  onChange();
}

export function text() {
  return current;
}

/** Returns such as "jobs/17@eagle", still encoded. */
export function path() {
  return current.split("?", 1)[0] ?? "";
}

/** Returns the page's name, and the id or name that follows it. Either may be empty. */
export function route() {
  const [page = "", name = ""] = path().split("/");
  return { page, name: new URLSearchParams(`name=${name}`).get("name") ?? "" };
}

/** @returns {Record<string, string | undefined>} */
export function params() {
  return Object.fromEntries(new URLSearchParams(current.slice(path().length)));
}

/** @param {Params} values */
export function query(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    (value ?? "") === "" ? [] : [`${name}=${encode(String(value))}`],
  );
  return pairs.length ? `?${pairs.join("&")}` : "";
}

/** @param {string} value */
function encode(value) {
  return encodeURIComponent(value).replaceAll("%40", "@");
}

/** @param {string} page @param {Params} values */
export function listLink(page, values = {}) {
  return `#/${page}${query(values)}`;
}

/** @param {"jobs" | "builds" | "hosts"} page @param {string} name @param {Params} values */
export function itemLink(page, name, values = {}) {
  return listLink(`${page}/${encode(name)}`, values);
}

/** Returns a link to this page with some parameters changed. @param {Params} changes */
export function linkWith(changes) {
  return listLink(path(), { ...params(), ...changes });
}

/** Changes some parameters, and adds nothing to the browser's history. @param {Params} changes */
export function update(changes) {
  const link = linkWith(changes);
  current = link.slice("#/".length);
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(() => history.replaceState(null, "", link), WRITE_DELAY_MS);
  onChange();
}
