// The first page: what goes on, what waits and what has failed, in the whole cluster.

import { listLink } from "../address.js";
import { count } from "../format.js";
import { ATTEMPTS, BUILDS, JOBS, SILENT_ATTEMPTS } from "../lists/kinds.js";
import { summary } from "../lists/list.js";
import { html, nothing } from "../lit/lit-html.js";
import { panel } from "../parts.js";
import { timeline } from "../timeline/timeline.js";

const DAY_MS = 86_400_000;

/** @param {Status} status */
export function overviewPage(status) {
  const failed = summary(
    ATTEMPTS,
    { state: "failed", span: DAY_MS },
    { name: "failed", rows: 5, ifEmpty: "Nothing has failed in the last day.", omitted: ["Ran"] },
  );
  const builds = summary(
    BUILDS,
    {},
    {
      name: "builds",
      rows: 5,
      ifEmpty: "Each run of jmake will be listed here.",
      omitted: ["Started"],
    },
  );
  const waiting = summary(
    JOBS,
    { state: "queued" },
    {
      name: "waiting",
      rows: 10,
      ifEmpty: "Nothing is waiting.",
      omitted: ["Submitted", "Host", "Ran"],
    },
  );
  const running = summary(
    JOBS,
    { state: "running" },
    { name: "running", rows: 10, ifEmpty: "Nothing is running.", omitted: ["Submitted", "Waited"] },
  );
  const ended = summary(
    JOBS,
    { state: "ended" },
    { name: "ended", rows: 5, ifEmpty: "No job has ended yet.", omitted: [] },
  );
  const working = status.hosts.filter((host) => host.takesJobs);
  const sum = (/** @type {"slots" | "running"} */ field) =>
    count(working.reduce((total, host) => total + host[field], 0));
  const totals = html`
    <p class="totals">
      ${total(`${working.length}/${status.hosts.length}`, "hosts take jobs", listLink("hosts"), working.length < status.hosts.length)}
      ${total(`${sum("running")}/${sum("slots")}`, "of their slots busy", listLink("hosts"), !working.length)}
      ${total(running.total, "running", running.link, false)}
      ${total(waiting.total, "waiting", waiting.link, false)}
      ${total(failed.total, "failed in a day", failed.link, !failed.isEmpty)}
    </p>`;
  return html`
    <h1 class="unseen">Overview</h1>
    ${panel("totals", "Totals", totals)}
    ${timeline(status, {})}
    ${silentTasks(status)}
    ${panel("failed", "Failures", failed.content, "half")}
    ${panel("builds", "Builds", builds.content, "half")}
    ${panel("waiting", "Waiting", waiting.content, "half")}
    ${panel("running", "Running", running.content, "half")}
    ${panel("ended", "Ended", ended.content)}`;
}

/** @param {Status} status */
function silentTasks({ hosts }) {
  if (hosts.every(({ state }) => state !== "down" && state !== "suspect")) {
    return nothing;
  }
  const silent = summary(
    SILENT_ATTEMPTS,
    {},
    { name: "silent", rows: 5, ifEmpty: "", omitted: [] },
  );
  return silent.isEmpty ? nothing : panel("silent", "Tasks on silent hosts", silent.content);
}

/** @param {string} figure @param {string} label @param {string} link @param {boolean} isBad */
function total(figure, label, link, isBad) {
  return html`<a href=${link}><b class=${isBad ? "bad" : ""}>${figure}</b> ${label}</a>`;
}
