// The small pieces that pages are made of.

import * as address from "./address.js";
import { count } from "./format.js";
import { html, noChange, nothing } from "./lit/lit-html.js";

/**
 * A section with a heading. It is not redrawn while text in it is selected, since that would end
 * the selection.
 *
 * @param {string} id @param {unknown} heading @param {unknown} content
 * @param {"wide" | "half"} width
 */
export function panel(id, heading, content, width = "wide") {
  const drawn = document.getElementById(id);
  if (drawn?.dataset.address === address.text() && hasSelection(drawn)) {
    return noChange;
  }
  return html`
    <section id=${id} class=${width} tabindex="-1" aria-labelledby="${id}-heading"
        data-address=${address.text()}>
      <h2 id="${id}-heading">${heading}</h2>
      ${content}
    </section>`;
}

/** @param {Element} element */
export function hasSelection(element) {
  const selection = getSelection();
  return selection?.isCollapsed === false && selection.containsNode(element, true);
}

/** Leaves out the facts that have no value. @param {Record<string, unknown>} values */
export function facts(values) {
  const fact = (/** @type {[string, unknown]} */ [name, value]) =>
    value ? html`<div><dt>${name}</dt><dd>${value}</dd></div>` : nothing;
  return html`<dl class="facts">${Object.entries(values).map(fact)}</dl>`;
}

/** @param {string} text */
export function note(text) {
  return html`<p class="note">${text}</p>`;
}

export const LOADING = note("Loading…");

/** @param {State | Host["state"]} state */
export function badge(state) {
  return html`<span class="badge ${state}">${state}</span>`;
}

/** Returns the state, and the exit status if that says more. @param {Work} work */
export function result({ state, status }) {
  return html`${badge(state)}${state === "failed" && status ? html` <small>status ${status}</small>` : nothing}`;
}

/** @param {string | null} name */
export function hostLink(name) {
  return name && html`<a href=${address.itemLink("hosts", name)}>${name}</a>`;
}

/** A job's hosts may be a list, which leads to its attempts instead. @param {Job} job */
export function hostsOf({ id, host }) {
  return host && /[,[]/.test(host)
    ? html`<a href=${address.itemLink("jobs", id)}>${host}</a>`
    : hostLink(host);
}

/** @param {number} good @param {number} bad @param {number} whole */
export function meter(good, bad, whole) {
  const width = (/** @type {number} */ part) => `width: ${(100 * part) / Math.max(1, whole)}%`;
  return html`
    <span class="meter"
      ><i .style=${width(good)}></i>${bad ? html`<i class="bad" .style=${width(bad)}></i>` : nothing}</span>`;
}

/** @param {Progress} progress @param {number} expected how many there will be, if more than so far */
export function progressBar({ total, finished, failed }, expected = 0) {
  const whole = expected > total ? `about ${count(expected)}` : count(total);
  const failures = failed ? html`, <b class="bad">${count(failed)} failed</b>` : nothing;
  return html`
    ${meter(finished, failed, Math.max(total, expected))}
    <small>${count(finished + failed)} of ${whole} done${failures}</small>`;
}

/** @param {Build} build */
export function buildProgress({ state, progress, jobsLastTime }) {
  return progressBar(progress, state === "running" ? jobsLastTime : 0);
}
