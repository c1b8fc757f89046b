// Zooming, moving and pausing the timeline. The span of time is in the address: `from` and `to`
// fix it, and `span` alone makes it end at the present.

import * as address from "../address.js";
import { FIRST_PAGE } from "../lists/filters.js";
import { html } from "../lit/lit-html.js";

const MIN_SPAN_MS = 10;
const MAX_SPAN_MS = 400 * 86_400_000;
const MIN_DRAG_PIXELS = 5;

/** A span that ends less than this before the present counts as following it. */
const PRESENT_MS = 6000;

/** @param {Span} span */
function show({ from, to }) {
  const start = Math.max(1, Math.round(from));
  address.update({ from: start, to: start + Math.round(to - from), span: null, ...FIRST_PAGE });
}

/** @param {Span} span @param {number} share of the span's length; negative is into the past */
function move({ from, to }, share) {
  show({ from: from + share * (to - from), to: to + share * (to - from) });
}

/** @param {Span} span @param {number} factor */
function scaled({ from, to }, factor) {
  return Math.round(Math.min(MAX_SPAN_MS, Math.max(MIN_SPAN_MS, (to - from) * factor)));
}

/** @param {Span} span @param {number} factor @param {number} pivot the share that stays in place */
function zoomAt(span, factor, pivot) {
  const length = scaled(span, factor);
  const from = span.from + pivot * (span.to - span.from - length);
  show({ from, to: from + length });
}

/** Returns where in the tracks an event is, if it is in one. @param {MouseEvent} event */
function trackUnder(event) {
  return event.target instanceof Element
    ? event.target.closest(".track")?.getBoundingClientRect()
    : undefined;
}

/** @param {Span} span @param {PointerEvent} press */
function drag(span, press) {
  const track = trackUnder(press);
  const area = press.currentTarget;
  if (!track || press.button !== 0 || !(area instanceof HTMLElement)) {
    return;
  }
  const dragging = new AbortController();
  const options = { signal: dragging.signal };
  const onMove = (/** @type {PointerEvent} */ event) => {
    const pixels = press.clientX - event.clientX;
    if (area.hasPointerCapture(event.pointerId) || Math.abs(pixels) >= MIN_DRAG_PIXELS) {
      // With the pointer captured, letting go over a bar is no click on it.
      area.setPointerCapture(event.pointerId);
      move(span, pixels / track.width);
    }
  };
  addEventListener("pointermove", onMove, options);
  addEventListener("pointerup", () => dragging.abort(), options);
  addEventListener("pointercancel", () => dragging.abort(), options);
}

/**
 * Returns the buttons, and the handlers of events in the timeline.
 *
 * @param {Span} span what is shown @param {number} now
 * @param {boolean} isOver the timeline is of work that has ended, so there is nothing to follow
 */
export function controls(span, now, isOver) {
  const isFixed = Boolean(address.params().from);
  const isLive = !isFixed && !isOver && span.to > now - PRESENT_MS;
  const zoom = (/** @type {number} */ factor) =>
    isLive
      ? address.update({ span: scaled(span, factor), ...FIRST_PAGE })
      : zoomAt(span, factor, 0.5);
  const release = () => address.update({ from: null, to: null, span: null, ...FIRST_PAGE });
  const isPaused = isFixed || isOver;
  const actions = [
    { text: "←", name: "Earlier", keys: ["ArrowLeft", "a"], act: () => move(span, -0.25) },
    { text: "→", name: "Later", keys: ["ArrowRight", "d"], act: () => move(span, 0.25) },
    { text: "−", name: "Zoom out", keys: ["-", "s"], act: () => zoom(2) },
    { text: "+", name: "Zoom in", keys: ["+", "=", "w"], act: () => zoom(0.5) },
    {
      name: isOver ? "Show all" : isFixed ? "Follow" : "Pause",
      keys: ["p"],
      act: isPaused ? release : () => show(span),
    },
  ];
  return {
    buttons: actions.map(
      ({ text, name, keys, act }) => html`
        <button type="button" aria-label=${name} title="${name} (${keys.at(-1)})" @click=${act}
          >${text ?? name}</button>`,
    ),
    onKey: (/** @type {KeyboardEvent} */ event) => {
      const action = actions.find(({ keys }) => keys.includes(event.key));
      if (action && !event.ctrlKey && !event.altKey && !event.metaKey) {
        event.preventDefault();
        action.act();
      }
    },
    onPress: (/** @type {PointerEvent} */ event) => drag(span, event),
    onWheel: (/** @type {WheelEvent} */ event) => {
      const track = trackUnder(event);
      if (track && event.ctrlKey) {
        event.preventDefault();
        zoomAt(span, 1.003 ** event.deltaY, (event.clientX - track.left) / track.width);
      }
    },
  };
}
