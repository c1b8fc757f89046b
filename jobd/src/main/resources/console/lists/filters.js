// The controls above a list. Each sets one parameter of the address.

import * as address from "../address.js";
import { duration, time } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";

/** The parameters that say where a page of a list begins. */
export const FIRST_PAGE = { key: null, skip: null };

/**
 * @template Row
 * @param {import("./kinds.js").Kind<Row>} kind
 * @param {Params} scope what the page itself has settled, and so needs no control
 */
export function filters(kind, scope) {
  const offers = (/** @type {"user" | "host" | "order"} */ name) =>
    kind.filters.includes(name) && !scope[name];
  return html`
    <div class="filters" role="search">
      ${field("Search", "q")}
      ${choice("State", "state", ["any", ...kind.states])}
      ${offers("user") ? field("User", "user") : nothing}
      ${offers("host") ? field("Host", "host") : nothing}
      ${offers("order") ? choice("Order", "order", ["latest", "slowest"]) : nothing}
      ${limits(scope)}
    </div>`;
}

/** @param {string} name */
function setter(name) {
  return (/** @type {{ target: HTMLInputElement | HTMLSelectElement }} */ event) =>
    address.update({ [name]: event.target.value, ...FIRST_PAGE });
}

/** @param {string} label @param {string} name */
function field(label, name) {
  return html`
    <label class=${name}>${label}
      <input type="search" name=${name} maxlength="500" autocapitalize="off" spellcheck="false"
          .value=${address.params()[name] ?? ""} @input=${setter(name)}>
    </label>`;
}

/** @param {string} label @param {string} name @param {string[]} words the first is the default */
function choice(label, name, words) {
  const chosen = address.params()[name] ?? "";
  const option = (/** @type {string} */ word, /** @type {number} */ index) => {
    const value = index ? word : "";
    return html`<option value=${value} .selected=${value === chosen}>${word}</option>`;
  };
  return html`
    <label>${label} <select name=${name} @change=${setter(name)}>${words.map(option)}</select></label>`;
}

/** Shows the limits that came with a link, each as a link that lifts it. @param {Params} scope */
function limits(scope) {
  const { build, job, task, from, to, span } = address.params();
  const limit = (/** @type {string} */ text, /** @type {Params} */ lifted) => html`
    <a class="button" href=${address.linkWith({ ...lifted, ...FIRST_PAGE })}
        aria-label="${text}: remove this limit">${text} ×</a>`;
  const at = (/** @type {string | undefined} */ millis) =>
    Number(millis) < 1e15 ? time(Number(millis)) : "now";
  return [
    build && !scope.build ? limit(`Build ${build}`, { build: null }) : nothing,
    job && !scope.job ? limit(`Job ${job}`, { job: null, task: null }) : nothing,
    task ? limit(`Task ${task}`, { task: null }) : nothing,
    from ? limit(`${at(from)} to ${at(to)}`, { from: null, to: null }) : nothing,
    span && !from ? limit(`The last ${duration(Number(span))}`, { span: null }) : nothing,
  ];
}
