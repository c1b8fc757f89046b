// The timeline: a row for each host, with what ran there and when.

import * as address from "../address.js";
import * as feeds from "../feeds.js";
import { duration, size, time } from "../format.js";
import { repeat } from "../lit/directives/repeat.js";
import { html, nothing } from "../lit/lit-html.js";
import { badge, hostLink, LOADING, meter, panel } from "../parts.js";
import { axis } from "./axis.js";
import { controls } from "./controls.js";
import { track } from "./track.js";

/** The more hosts there are, the less room each gets. The style sheet has a class for each. */
const LAYOUTS = [
  { name: "tall", maxHosts: 1, maxLabelledLanes: 64 },
  { name: "roomy", maxHosts: 8, maxLabelledLanes: 8 },
  { name: "dense", maxHosts: 24, maxLabelledLanes: 1 },
];
const IN_COLUMNS = { name: "dense columns", maxLabelledLanes: 1 };

/**
 * @param {Status} status
 * @param {{ host?: string, build?: string, job?: string, task?: string }} scope selects the attempts
 * @param {Work} [work] the job or build whose time is shown, in place of the cluster's latest work
 * @param {number[]} criticalPath the numbers of the jobs to mark
 */
export function timeline(status, scope, work = undefined, criticalPath = []) {
  const isOver = work !== undefined && work.state !== "running" && work.state !== "queued";
  const wanted = wantedSpan(work, isOver);
  const data = /** @type {Timeline | undefined} */ (
    feeds.get(`${address.path()} timeline`, "timeline", { ...scope, ...wanted })
  );
  if (!data) {
    return panel("timeline", "Timeline", LOADING);
  }
  const span = shownSpan(wanted, data);
  const hosts = status.hosts.filter(({ name }) =>
    work
      ? [...data.bars, ...data.busy].some(({ host }) => host === name)
      : (scope.host ?? name) === name,
  );
  const layout = LAYOUTS.find(({ maxHosts }) => hosts.length <= maxHosts) ?? IN_COLUMNS;
  const critical = new Set(criticalPath);
  const drawing = {
    span,
    data,
    maxLabelledLanes: layout.maxLabelledLanes,
    isCritical: (/** @type {Attempt} */ { id }) => critical.has(Number.parseInt(id, 10)),
  };
  const { buttons, onKey, onPress, onWheel } = controls(span, status.now, isOver);
  const row = (/** @type {Host} */ host) => html`
    <div class="row ${work ? "" : host.state}" data-host=${host.name}>
      <div class="host">${hostLink(host.name)} ${work ? nothing : condition(host)}</div>
      ${track(host, drawing)}
    </div>`;
  return panel(
    "timeline",
    "Timeline",
    html`
      <div @keydown=${onKey}>
        <div class="toolbar">
          <p class="note">${time(span.from)} to ${time(span.to)}, ${duration(span.to - span.from)}</p>
          ${legend(data, critical.size > 0)}
          <a href=${address.listLink("attempts", { ...scope, ...span })}>As a list</a>
          <div class="buttons">${buttons}</div>
        </div>
        <div class="rows ${layout.name}" role="group" tabindex="0" @pointerdown=${onPress} @wheel=${onWheel}
            aria-label="Attempts by host. The arrow keys move, plus and minus zoom, and P pauses.">
          <div class="row heading">${axis(span)}</div>
          ${hosts.length ? repeat(hosts, (host) => host.name, row) : html`<p class="note">Nothing ran in this time.</p>`}
        </div>
      </div>`,
  );
}

/**
 * @param {Work | undefined} work @param {boolean} isOver
 * @returns {{ from?: number, to?: number, span?: number }} what is missing is for the daemon to choose
 */
function wantedSpan(work, isOver) {
  const { from, to, span } = address.params();
  if (from) {
    return to ? { from: Number(from), to: Number(to) } : { from: Number(from) };
  }
  if (span || !work) {
    return span ? { span: Number(span) } : {};
  }
  const margin = Math.ceil((work.end - work.start) / 100) + 5;
  return isOver ? { from: work.start - margin, to: work.end + margin } : { from: work.start - 5 };
}

/**
 * A new span shows at once, with the old data until the new has come.
 *
 * @param {{ from?: number, to?: number, span?: number }} wanted @param {Timeline} data
 */
function shownSpan({ from, to, span }, data) {
  const end = to ?? data.to;
  const start = from ?? (span ? end - span : data.from);
  return start > 0 && start < end && end < 1e15
    ? { from: start, to: end }
    : { from: data.from, to: data.to };
}

/** @param {Host} host */
function condition(host) {
  const figures = `${host.running}/${host.slots} slots · load ${host.load.toFixed(1)} · ${size(host.memory_free_bytes)} free`;
  return html`
    ${badge(host.state)} ${meter(host.running, 0, host.slots)}
    <small>${host.reason ?? figures}</small>`;
}

/** @param {Timeline} data @param {boolean} hasCriticalPath */
function legend(data, hasCriticalPath) {
  const key = (/** @type {string} */ name, text = name) =>
    html`<span><i class="key ${name}"></i>${text}</span>`;
  const keys = data.busy.length
    ? [key("finished", "busy slots; zoom in or open a host for its tasks"), key("failed")]
    : ["running", "silent", "finished", "failed", "cancelled"]
        .filter((state) => data.bars.some((bar) => bar.state === state))
        .map((state) => key(state));
  return html`<p class="legend">${keys}${hasCriticalPath && !data.busy.length ? key("critical", "critical path") : nothing}</p>`;
}
