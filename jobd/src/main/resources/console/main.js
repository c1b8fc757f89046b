// Draws the page that the address names, and draws it again when the address or the data changes.
// lit-html puts all values into the page as text, and changes only what differs.

import * as address from "./address.js";
import * as feeds from "./feeds.js";
import { frame } from "./frame.js";
import { keyed } from "./lit/directives/keyed.js";
import { html, render } from "./lit/lit-html.js";
import { buildPage } from "./pages/build.js";
import { hostPage } from "./pages/host.js";
import { jobPage } from "./pages/job.js";
import { LIST_PAGES } from "./pages/lists.js";
import { overviewPage } from "./pages/overview.js";
import { LOADING, note } from "./parts.js";

/** @type {Map<string, (name: string, status: Status) => unknown>} */
const ITEM_PAGES = new Map([
  ["builds", buildPage],
  ["jobs", jobPage],
  ["hosts", hostPage],
]);

let drawnPath = "";
let isDrawDue = false;

/** @param {Status} status */
function page(status) {
  const { page, name } = address.route();
  if (!page) {
    return overviewPage(status);
  }
  const content = name ? ITEM_PAGES.get(page)?.(name, status) : LIST_PAGES.get(page)?.(status);
  return (
    content ?? html`<h1>No such page</h1>${note("The links above lead to all that there is.")}`
  );
}

function draw() {
  isDrawDue = false;
  const focused = document.activeElement;
  const focusedSection = focused?.closest("section");
  const status = /** @type {Status | undefined} */ (feeds.get("status", "status"));
  const content = status ? keyed(address.path(), page(status)) : LOADING;
  feeds.stopUnused();
  render(frame(status, content), document.body);
  document.title = `${document.querySelector("h1")?.textContent?.trim() ?? "Console"} · jobd`;

  if (drawnPath !== address.path()) {
    drawnPath = address.path();
    document.querySelector("main")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (focused instanceof HTMLElement && focused !== document.activeElement) {
    // A row loses the focus when it moves in its list, or leaves it.
    (focused.isConnected ? focused : focusedSection)?.focus({ preventScroll: true });
  }
}

function drawSoon() {
  if (!isDrawDue) {
    isDrawDue = true;
    requestAnimationFrame(draw);
  }
}

feeds.watch(drawSoon);
address.watch(drawSoon);
drawnPath = address.path();
document.addEventListener("selectionchange", drawSoon);
