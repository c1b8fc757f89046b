// A whole list, which the address filters and pages, and the first rows of one as a summary.

import * as address from "../address.js";
import * as feeds from "../feeds.js";
import { count, counted } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { LOADING, note } from "../parts.js";
import { FIRST_PAGE, filters } from "./filters.js";
import { table } from "./table.js";

/** @template Row @typedef {import("./kinds.js").Kind<Row>} Kind */

export const PAGE_ROWS = 50;

/**
 * @template Row
 * @param {string} name tells this list from the page's others
 * @param {Kind<Row>} kind @param {Params} params
 */
export function fetchRows(name, kind, params) {
  return /** @type {ListPage<Row> | undefined} */ (
    feeds.get(`${address.path()} ${name}`, "list", { ...params, of: kind.page })
  );
}

/** @template Row @param {Kind<Row>} kind @param {Params} scope @param {string[]} omitted */
export function list(kind, scope = {}, omitted = []) {
  const page = fetchRows("list", kind, { ...address.params(), ...scope, rows: PAGE_ROWS });
  return pagedTable(kind, page, scope, omitted);
}

/**
 * @template Row
 * @param {Kind<Row>} kind @param {ListPage<Row> | undefined} page
 * @param {Params} scope @param {string[]} omitted
 */
export function pagedTable(kind, page, scope = {}, omitted = []) {
  const { key, skip } = address.params();
  return html`
    ${filters(kind, scope)}
    ${page ? (page.rows.length ? table(kind, page.rows, omitted) : nothing) : LOADING}
    <p class="pages">
      <span class="note">${page && total(kind, page)}</span>
      ${key || skip ? html`<a class="button" href=${address.linkWith(FIRST_PAGE)}>First page</a>` : nothing}
      ${page?.next ? html`<a class="button" href=${address.linkWith(page.next)}>Next page</a>` : nothing}
    </p>`;
}

/**
 * @template Row
 * @param {Kind<Row>} kind @param {Params} params
 * @param {{ name: string, rows: number, ifEmpty: string, omitted: string[] }} options
 */
export function summary(kind, params, { name, rows, ifEmpty, omitted }) {
  const page = fetchRows(name, kind, { ...params, rows });
  const link = address.listLink(kind.page, params);
  const all = page?.next
    ? html`<p class="pages"><a href=${link}>See all: ${total(kind, page)}</a></p>`
    : nothing;
  const content = page?.rows.length
    ? html`${table(kind, page.rows, omitted)}${all}`
    : note(ifEmpty);
  return {
    link,
    total: page ? `${count(page.total)}${page.isTotalCapped ? "+" : ""}` : "…",
    isEmpty: !page?.total,
    content: page ? content : LOADING,
  };
}

/** @template Row @param {Kind<Row>} kind @param {ListPage<Row>} page */
function total(kind, page) {
  return `${counted(page.total, kind.noun)}${page.isTotalCapped ? " or more" : ""}`;
}
