// The page of one host, with what has run there.

import { size } from "../format.js";
import { ATTEMPTS } from "../lists/kinds.js";
import { list } from "../lists/list.js";
import { html } from "../lit/lit-html.js";
import { badge, facts, note, panel } from "../parts.js";
import { timeline } from "../timeline/timeline.js";

/** @param {string} name @param {Status} status */
export function hostPage(name, status) {
  const host = status.hosts.find((listed) => listed.name === name);
  return html`
    <h1>Host ${name}</h1>
    ${panel("facts", "Summary", host ? hostFacts(host) : note("It is not in jobd.hosts."))}
    ${host && timeline(status, { host: name })}
    ${panel("list", "What has run here", list(ATTEMPTS, { host: name }, ["Host"]))}`;
}

/** @template Value @param {Record<string, Value>} values @param {(value: Value) => unknown} show */
function pairs(values, show) {
  return Object.entries(values)
    .map(([name, value]) => `${name} ${show(value)}`)
    .join(", ");
}

/** @param {Host} host */
function hostFacts(host) {
  return facts({
    State: badge(host.state),
    Reason: host.reason,
    Alerts: host.alerts.join(" "),
    Address: host.address,
    Controller: host.controller,
    "Slots busy": host.cpus && `${host.running} of ${host.slots}`,
    "By job type": pairs(host.types, (type) => `${type.running}/${type.slots}`),
    Resources: pairs(host.resources, (resource) => `${resource.used}/${resource.items}`),
    CPUs: host.cpus && `${host.cpus}, of speed ${host.speed.toFixed(2)}`,
    Load: host.cpus && host.load.toFixed(2),
    Memory: host.cpus && `${size(host.memory_free_bytes)} free of ${size(host.memory_total_bytes)}`,
    Labels: pairs(host.labels, (value) => `= ${value}`),
    Metrics: pairs(host.metrics, (value) => `= ${value ?? "?"}`),
    "No views": host.view_trouble,
  });
}
