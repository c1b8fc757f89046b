// What one host ran in the span of time: a bar for each attempt, or how busy its slots were.

import { duration } from "../format.js";
import { ATTEMPTS, attemptLink, attemptName } from "../lists/kinds.js";
import { repeat } from "../lit/directives/repeat.js";
import { html, nothing } from "../lit/lit-html.js";
import { percent } from "./axis.js";

/** A host with few attempts at a time has up to this many lanes, so that idle slots show. */
const MAX_IDLE_LANES = 4;
const MIN_LABEL_PERCENT = 4;

/**
 * @typedef {object} Drawing
 * @property {Span} span what is shown, which may differ from the span of the data
 * @property {Timeline} data
 * @property {number} maxLabelledLanes
 * @property {(attempt: Attempt) => boolean} isCritical
 */

/** @param {Host} host @param {Drawing} drawing */
export function track(host, drawing) {
  const { span, data } = drawing;
  const attempts = data.bars
    .filter((bar) => bar.host === host.name)
    .sort((a, b) => a.start - b.start);
  const bars = inLanes(attempts);
  const lanes = Math.max(
    1,
    Math.min(host.slots, MAX_IDLE_LANES),
    ...bars.map(({ lane }) => lane + 1),
  );
  const busy = data.busy.find((sums) => sums.host === host.name);
  return html`
    <div class="track" .style=${`--lanes: ${lanes}`}>
      ${busy ? busyChart(busy.millis, host, drawing) : nothing}
      ${repeat(
        bars.filter(({ attempt }) => attempt.end >= span.from && attempt.start <= span.to),
        ({ attempt }) => ATTEMPTS.key(attempt),
        ({ attempt, lane }) => bar(attempt, lane, lanes, drawing),
      )}
    </div>`;
}

/** Gives each attempt the first lane that is free when it starts. @param {Attempt[]} attempts */
function inLanes(attempts) {
  /** @type {number[]} */
  const laneEnds = [];
  return attempts.map((attempt) => {
    const free = laneEnds.findIndex((end) => end <= attempt.start);
    const lane = free < 0 ? laneEnds.length : free;
    laneEnds[lane] = attempt.end;
    return { attempt, lane };
  });
}

/**
 * Bars are too many for the Tab key. The link to the list of them serves the keyboard.
 *
 * @param {Attempt} attempt @param {number} lane @param {number} lanes @param {Drawing} drawing
 */
function bar(attempt, lane, lanes, { span, maxLabelledLanes, isCritical }) {
  const left = Math.max(0, percent(span, attempt.start));
  const width = Math.min(100, percent(span, attempt.end)) - left;
  const outcome = `${attemptName(attempt)}: ${attempt.state}, ${duration(attempt.end - attempt.start)}`;
  const label = attempt.task ? `${attempt.task} · ${attempt.title}` : attempt.title;
  return html`
    <a class="bar ${attempt.state} ${isCritical(attempt) ? "critical" : ""}" href=${attemptLink(attempt)}
        tabindex="-1" draggable="false" title=${[attempt.title, outcome, attempt.reason ?? ""].join("\n").trim()}
        .style=${`left: ${left}%; width: ${width}%; --lane: ${lane}`}
      >${lanes <= maxLabelledLanes && width >= MIN_LABEL_PERCENT ? label : nothing}</a>`;
}

/** @param {number[]} millis the run time in each part of the data's span @param {Host} host @param {Drawing} drawing */
function busyChart(millis, host, { span, data }) {
  const partMillis = (data.to - data.from) / millis.length;
  const full = Math.max(1, host.slots * partMillis, ...millis);
  const steps = millis.map(
    (sum, part) => `${part},${1 - sum / full} ${part + 1},${1 - sum / full}`,
  );
  const left = percent(span, data.from);
  return html`
    <svg class="busy" role="img" aria-label="How busy ${host.name} was" preserveAspectRatio="none"
        viewBox="0 0 ${millis.length} 1" .style=${`left: ${left}%; width: ${percent(span, data.to) - left}%`}>
      <polygon points="0,1 ${steps.join(" ")} ${millis.length},1"></polygon>
    </svg>`;
}
