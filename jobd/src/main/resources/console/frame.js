// What every page has: the links to the others, the clock and the alerts.

import * as address from "./address.js";
import * as feeds from "./feeds.js";
import { clock } from "./format.js";
import { html, nothing } from "./lit/lit-html.js";
import { hasSelection, panel } from "./parts.js";

const PAGES = [
  { label: "Overview", link: address.listLink("") },
  { label: "Builds", link: address.listLink("builds") },
  { label: "Jobs", link: address.listLink("jobs") },
  { label: "Failures", link: address.listLink("attempts", { state: "failed" }) },
  { label: "Hosts", link: address.listLink("hosts") },
];

/** @param {Status | undefined} status @param {unknown} content */
export function frame(status, content) {
  const troubles = /** @type {{ alerts: string[] } | undefined} */ (
    feeds.get("troubles", "troubles")
  );
  const alerts = [...feeds.problems(), ...(status?.alerts ?? []), ...(troubles?.alerts ?? [])];
  const list = html`<ul>${alerts.map((alert) => html`<li>${alert}</li>`)}</ul>`;
  return html`
    <header>
      <p class="name"><b>jobd</b> ${status ? `on ${status.self}` : nothing}</p>
      <nav>${PAGES.map(pageLink)}</nav>
      <p class="clock">
        ${hasSelection(document.body) ? "Selected text is not updated" : status && clock(status.now)}
      </p>
    </header>
    <div role="alert">${alerts.length ? panel("alerts", "Alerts", list) : nothing}</div>
    <main tabindex="-1">${content}</main>`;
}

/** @param {{ label: string, link: string }} page */
function pageLink({ label, link }) {
  const isCurrent = link.split("?", 1)[0] === address.listLink(address.route().page);
  return html`<a href=${link} aria-current=${isCurrent ? "page" : nothing}>${label}</a>`;
}
