// The times of day above the timeline.

import { clock, day } from "../format.js";
import { html } from "../lit/lit-html.js";

const DAY_MS = 86_400_000;
const MAX_TICKS = 8;
const STEPS_MS = [
  ...[2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * 1000, count * 60_000]),
  ...[1, 3, 6, 12].map((hours) => hours * 3_600_000),
  ...[1, 2, 7, 14, 28].map((days) => days * DAY_MS),
].sort((a, b) => a - b);

/** Returns how far into the span a time is, in percent. @param {Span} span @param {number} millis */
export function percent({ from, to }, millis) {
  return (100 * (millis - from)) / (to - from);
}

/** @param {Span} span */
export function axis(span) {
  const step =
    STEPS_MS.find((millis) => span.to - span.from <= millis * MAX_TICKS) ??
    (span.to - span.from) / MAX_TICKS;
  const zoneMillis = -60_000 * new Date(span.from).getTimezoneOffset();
  const first = Math.ceil((span.from + zoneMillis) / step) * step - zoneMillis;
  const times = Array.from({ length: MAX_TICKS }, (_, index) => first + index * step);
  const tick = (/** @type {number} */ millis) =>
    html`<span .style=${`left: ${percent(span, millis)}%`}>${label(millis, step)}</span>`;
  return html`<div class="axis" aria-hidden="true">${times.filter((millis) => millis < span.to).map(tick)}</div>`;
}

/** @param {number} millis @param {number} step */
function label(millis, step) {
  if (step >= DAY_MS) return day(millis);
  if (step >= 60_000) return clock(millis).slice(0, -":ss".length);
  if (step >= 1000) return clock(millis);
  return `${clock(millis).slice("hh:".length)}.${String(millis % 1000).padStart(3, "0")}`;
}
