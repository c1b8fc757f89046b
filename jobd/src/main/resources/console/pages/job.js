// The page of one job, with the attempts of its tasks.

import { itemLink, params } from "../address.js";
import { count, duration, size, time } from "../format.js";
import { ATTEMPTS, JOBS } from "../lists/kinds.js";
import { fetchRows, list } from "../lists/list.js";
import { html, nothing } from "../lit/lit-html.js";
import { facts, hostsOf, panel, progressBar, result } from "../parts.js";
import { timeline } from "../timeline/timeline.js";
import { absentPage } from "./absent.js";

/** @param {string} id @param {Status} status */
export function jobPage(id, status) {
  const found = fetchRows("job", JOBS, { job: id });
  const job = found?.rows[0];
  if (!job) {
    return absentPage("Job", id, status, found !== undefined);
  }
  // A job's times leave out its earlier attempts and its --then line, which the timeline is to show.
  const last = fetchRows("last attempt", ATTEMPTS, { job: id, rows: 1 })?.rows[0] ?? job;
  const lifetime = {
    ...(last.end > job.end && job.state !== "running" && job.state !== "queued" ? last : job),
    start: job.attempts > 1 ? job.submitted : job.start,
  };
  return html`
    <h1>Job ${id}</h1>
    ${panel("facts", "Summary", jobFacts(job))}
    ${job.attempts ? timeline(status, { job: id, task: params().task }, lifetime) : nothing}
    ${panel("list", job.progress.total > 1 ? "Tasks and their attempts" : "Attempts", list(ATTEMPTS, { job: id, user: job.user }))}`;
}

/** @param {Job} job */
function jobFacts(job) {
  const { total, finished, failed } = job.progress;
  const others = total - finished - failed - job.running;
  const hasEnded = job.state !== "running" && job.state !== "queued";
  return facts({
    Command: html`<code>${job.command}</code>`,
    Target: job.title !== job.command && html`<code>${job.title}</code>`,
    State: result(job),
    Reason: job.reason,
    Tasks: total > 1 && progressBar(job.progress),
    "Tasks running": total > 1 && job.running && count(job.running),
    [hasEnded ? "Tasks cancelled" : "Tasks waiting"]: total > 1 && others > 0 && count(others),
    Host: hostsOf(job),
    Build: job.build && html`<a href=${itemLink("builds", job.build)}>${job.build}</a>`,
    User: job.user,
    Type: job.type,
    Files: job.attempts && job.files,
    Submitted: time(job.submitted),
    Waited: duration(job.start - job.submitted),
    Ran: job.attempts && duration(job.end - job.start),
    CPU: job.memoryBytes && duration(job.cpuMillis),
    Memory: job.memoryBytes && size(job.memoryBytes),
  });
}
