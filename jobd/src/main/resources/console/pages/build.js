// The page of one run of jmake.

import { listLink } from "../address.js";
import { count, counted, duration, time } from "../format.js";
import { BUILDS, CRITICAL_PATH, JOBS } from "../lists/kinds.js";
import { fetchRows, list, summary } from "../lists/list.js";
import { table } from "../lists/table.js";
import { html, nothing } from "../lit/lit-html.js";
import { buildProgress, facts, hostLink, LOADING, note, panel, result } from "../parts.js";
import { timeline } from "../timeline/timeline.js";
import { absentPage } from "./absent.js";

const MAX_PATH_ROWS = 10;

/** @type {import("../lists/kinds.js").Kind<Build["keptHome"][number]>} */
const REASONS = {
  page: "",
  noun: "reason",
  states: [],
  filters: [],
  key: (kept) => kept.reason,
  columns: { Why: (kept) => kept.reason, Count: (kept) => count(kept.count) },
};

/** @param {string} id @param {Status} status */
export function buildPage(id, status) {
  const found = fetchRows("build", BUILDS, { build: id });
  const build = found?.rows[0];
  if (!build) {
    return absentPage("Build", id, status, found !== undefined);
  }
  const failed = summary(
    JOBS,
    { build: id, state: "failed" },
    { name: "failed", rows: 10, ifEmpty: "No job has failed.", omitted: ["Submitted", "Waited"] },
  );
  const slowest = summary(
    JOBS,
    { build: id, state: "ended", order: "slowest" },
    {
      name: "slowest",
      rows: 5,
      ifEmpty: "No job has ended.",
      omitted: ["Submitted", "Waited", "Reason"],
    },
  );
  const keptHome = build.keptHome.length
    ? table(REASONS, build.keptHome)
    : note("Nothing had to stay at home.");
  return html`
    <h1>Build ${id}</h1>
    ${panel("facts", "Summary", buildFacts(build))}
    ${timeline(status, { build: id }, build, build.criticalPath)}
    ${panel("failed", "Failed jobs", failed.content, "half")}
    ${panel("kept-home", "What stayed at home", keptHome, "half")}
    ${panel("critical-path", "Critical path", criticalPath(build), "half")}
    ${panel("slowest", "Slowest jobs", slowest.content, "half")}
    ${panel("list", "Jobs", list(JOBS, { build: id }))}`;
}

/** @param {Build} build */
function buildFacts(build) {
  return facts({
    Command: html`<code>${build.title}</code>`,
    State: result(build),
    Reason: build.reason,
    Jobs: buildProgress(build),
    Started: time(build.start),
    Ran: duration(build.end - build.start),
    User: build.user,
    Host: hostLink(build.id.slice(build.id.indexOf("@") + 1)),
    Directory: html`<code>${build.directory}</code>`,
  });
}

/** A short path is shown whole and in order, and of a long one the slowest jobs. @param {Build} build */
function criticalPath({ id, state, criticalPath: numbers }) {
  if (!numbers.length) {
    return note(state === "running" ? "It is known when the build ends." : "The build has none.");
  }
  const params = { build: id, order: "slowest" };
  const page = fetchRows("critical-path", CRITICAL_PATH, { ...params, rows: MAX_PATH_ROWS });
  if (!page) {
    return LOADING;
  }
  const inOrder = [...page.rows].sort((a, b) => a.start - b.start);
  const all = html`<p class="pages"><a href=${listLink(CRITICAL_PATH.page, params)}>These are the slowest. See all</a></p>`;
  return html`
    ${note(`The longest chain of jobs that waited for each other, judged by their files and times: ${counted(numbers.length, "job")}.`)}
    ${table(CRITICAL_PATH, inOrder, ["Submitted", "State", "Reason"])}
    ${page.next ? all : nothing}`;
}
