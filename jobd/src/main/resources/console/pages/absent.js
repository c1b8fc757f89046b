// The page of a job or build that cannot be found.

import { html } from "../lit/lit-html.js";
import { LOADING, note } from "../parts.js";

/**
 * @param {"Job" | "Build"} noun @param {string} id @param {Status} status
 * @param {boolean} isAnswered the daemon has said that it finds none
 */
export function absentPage(noun, id, status, isAnswered) {
  const host = status.hosts.find(({ name }) => id.endsWith(`@${name}`));
  const reason =
    host?.state === "down" || host?.state === "suspect"
      ? `It was submitted on ${host.name}, which does not answer.`
      : `There is no such ${noun.toLowerCase()}, or it has left history.`;
  return html`<h1>${noun} ${id}</h1>${isAnswered ? note(reason) : LOADING}`;
}
