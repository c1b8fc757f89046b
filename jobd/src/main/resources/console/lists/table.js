// Rows as a table. In a narrow space, the style sheet makes each row a card.

import { repeat } from "../lit/directives/repeat.js";
import { html } from "../lit/lit-html.js";

/**
 * Leaves out the columns in which no row has anything.
 *
 * @template Row
 * @param {import("./kinds.js").Kind<Row>} kind @param {Row[]} rows
 * @param {string[]} omitted the headings of columns to leave out as well
 */
export function table(kind, rows, omitted = []) {
  const columns = Object.entries(kind.columns).filter(
    ([heading, cell]) => !omitted.includes(heading) && rows.some(cell),
  );
  const cells = (/** @type {Row} */ row) =>
    repeat(
      columns,
      ([heading]) => heading,
      ([heading, cell]) => {
        const value = cell(row);
        return html`<td data-heading=${heading} ?data-empty=${!value}>${value}</td>`;
      },
    );
  return html`
    <table>
      <thead><tr>${columns.map(([heading]) => html`<th scope="col">${heading}</th>`)}</tr></thead>
      <tbody>${repeat(rows, kind.key, (row) => html`<tr>${cells(row)}</tr>`)}</tbody>
    </table>`;
}
