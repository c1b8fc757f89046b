// The kinds of row that can be listed, and their columns.

import { itemLink } from "../address.js";
import { duration, size, time } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { badge, buildProgress, hostLink, hostsOf, meter, progressBar, result } from "../parts.js";

/**
 * @template Row
 * @typedef {object} Kind
 * @property {string} page the name of the page that lists all such rows
 * @property {string} noun
 * @property {string[]} states
 * @property {("user" | "host" | "order")[]} filters those besides text and state
 * @property {(row: Row) => string} key
 * @property {Record<string, (row: Row) => unknown>} columns by heading
 */

const ENDED = ["ended", "finished", "failed", "cancelled"];

/** @param {string} link @param {string} title @param {string} details */
function named(link, title, details) {
  return html`
    <div class="named"><a class="title" href=${link} title=${title}>${title}</a><small>${details}</small></div>`;
}

/** @param {Attempt} attempt */
export function attemptLink({ id, task }) {
  return itemLink("jobs", id, { task });
}

/** Returns such as "17@eagle_3, attempt 2". @param {Attempt} attempt */
export function attemptName({ id, task, number }) {
  return `${id}${task ? `_${task}` : ""}${number > 1 ? `, attempt ${number}` : ""}`;
}

/** @type {Kind<Job>} */
export const JOBS = {
  page: "jobs",
  noun: "job",
  states: ["running", "queued", ...ENDED],
  filters: ["user", "order"],
  key: (job) => job.id,
  columns: {
    Job: (job) => named(itemLink("jobs", job.id), job.title, `${job.id} · ${job.user}`),
    State: (job) =>
      html`${result(job)}${job.progress.total > 1 ? progressBar(job.progress) : nothing}`,
    Host: hostsOf,
    Submitted: (job) => time(job.submitted),
    Waited: (job) => duration(job.start - job.submitted),
    Ran: (job) => (job.attempts ? duration(job.end - job.start) : null),
    Reason: (job) => job.reason,
  },
};

/** @type {Kind<Job>} */
export const CRITICAL_PATH = { ...JOBS, page: "critical-path", states: ENDED };

/** @type {Kind<Attempt>} */
export const ATTEMPTS = {
  page: "attempts",
  noun: "attempt",
  states: ["running", ...ENDED],
  filters: ["user", "host", "order"],
  key: ({ id, task, number, host }) => [id, task, number, host].join(" "),
  columns: {
    Job: (attempt) =>
      named(attemptLink(attempt), attempt.title, `${attemptName(attempt)} · ${attempt.user}`),
    State: result,
    Host: (attempt) => hostLink(attempt.host),
    Started: (attempt) => time(attempt.start),
    Ran: (attempt) => (attempt.host ? duration(attempt.end - attempt.start) : null),
    Reason: (attempt) => attempt.reason,
  },
};

/** @type {Kind<Attempt>} */
export const SILENT_ATTEMPTS = { ...ATTEMPTS, page: "silent-attempts", states: [] };

/** @type {Kind<Build>} */
export const BUILDS = {
  page: "builds",
  noun: "build",
  states: ["running", ...ENDED],
  filters: ["user", "order"],
  key: (build) => build.id,
  columns: {
    Build: (build) =>
      named(
        itemLink("builds", build.id),
        build.title,
        `${build.id} · ${build.user} · ${build.directory}`,
      ),
    State: result,
    Jobs: buildProgress,
    Started: (build) => time(build.start),
    Ran: (build) => duration(build.end - build.start),
    Reason: (build) => build.reason,
  },
};

/** @type {Kind<Host>} */
export const HOSTS = {
  page: "hosts",
  noun: "host",
  states: ["up", "draining", "owner-active", "suspect", "down"],
  filters: [],
  key: (host) => host.name,
  columns: {
    Host: (host) => named(itemLink("hosts", host.name), host.name, host.address),
    State: (host) => badge(host.state),
    Slots: (host) =>
      host.slots
        ? html`${meter(host.running, 0, host.slots)}<small>${host.running} of ${host.slots} busy</small>`
        : null,
    Load: (host) => (host.cpus ? host.load.toFixed(2) : null),
    Free: (host) => (host.cpus ? size(host.memory_free_bytes) : null),
    Controller: (host) => host.controller,
    Reason: (host) => host.reason,
  },
};
