// The pages that are one list each.

import { params } from "../address.js";
import { ATTEMPTS, BUILDS, CRITICAL_PATH, HOSTS, JOBS, SILENT_ATTEMPTS } from "../lists/kinds.js";
import { list, PAGE_ROWS, pagedTable } from "../lists/list.js";
import { html } from "../lit/lit-html.js";
import { panel } from "../parts.js";

/** @type {Map<string, (status: Status) => unknown>} by name in the address */
export const LIST_PAGES = new Map([
  [BUILDS.page, () => page("Builds", list(BUILDS))],
  [JOBS.page, () => page("Jobs", list(JOBS))],
  [
    ATTEMPTS.page,
    () => page(params().state === "failed" ? "Failures" : "Attempts", list(ATTEMPTS)),
  ],
  [SILENT_ATTEMPTS.page, () => page("Tasks on silent hosts", list(SILENT_ATTEMPTS))],
  [CRITICAL_PATH.page, () => page("Critical path", list(CRITICAL_PATH))],
  [
    HOSTS.page,
    (/** @type {Status} */ status) => page("Hosts", pagedTable(HOSTS, hostsPage(status.hosts))),
  ],
]);

/** @param {string} heading @param {unknown} content */
function page(heading, content) {
  return html`<h1>${heading}</h1>${panel("list", "List", content)}`;
}

/** The page has all hosts already, so it filters them itself. @param {Host[]} hosts */
function hostsPage(hosts) {
  const { q = "", state, skip } = params();
  const textOf = (/** @type {Host} */ { name, address, reason, labels }) =>
    [name, address, reason, ...Object.entries(labels).map((label) => label.join("="))]
      .join("\n")
      .toLowerCase();
  const found = hosts.filter(
    (host) => (state ?? host.state) === host.state && textOf(host).includes(q.trim().toLowerCase()),
  );
  const first = Number(skip) || 0;
  const end = first + PAGE_ROWS;
  return {
    total: found.length,
    isTotalCapped: false,
    rows: found.slice(first, end),
    next: end < found.length ? { skip: end } : undefined,
  };
}
