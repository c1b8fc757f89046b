// Draws what /overview says, again and again. Text reaches the page only as text nodes.

const PERIOD_MS = 1500;
const TABLE_ROWS = 7;
const MOST_SLOT_CELLS = 32;
const MOST_LANES = 64;
const MOST_ROOMY_HOSTS = 7;
const TINTS = ["#5eb1ef", "#b79cf5", "#4cc38a", "#f0b849", "#52d3d3", "#e58fc7"];
const BUILT_IN = ["gcc", "link", "default"];

// The timeline takes the shortest of these, in seconds, that shows all the jobs that ended in the last hour.
const SPANS = [60, 300, 900, 3600];

const byId = (id) => document.getElementById(id);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const started = (job) => Date.parse(job.submitted) + 1000 * job.wait_seconds;
const ended = (job) => started(job) + 1000 * job.run_seconds;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function duration(seconds) {
  const whole = Math.round(seconds);
  if (seconds < 1) return `${Math.round(1000 * seconds)} ms`;
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min` + (whole % 60 ? ` ${whole % 60} s` : "");
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

function size(bytes) {
  return bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MB` : `${(bytes / 2 ** 30).toFixed(1)} GB`;
}

function tint(target, type, types) {
  target.style.setProperty("--tint", TINTS[Math.max(0, types.indexOf(type)) % TINTS.length]);
  return target;
}

function drawTotals({ hosts, history }, running, queued, now) {
  const answering = hosts.filter((host) => !["down", "suspect"].includes(host.state));
  const failed = history.filter((job) => job.state === "failed" && ended(job) > now - 3600e3).length;
  const total = (label, value, className = "") => element("div", "", element("dt", "", label), element("dd", className, value));
  byId("totals").replaceChildren(
    total("hosts", `${answering.length}/${hosts.length}`, answering.length < hosts.length ? "bad" : ""),
    total("slots busy", `${sum(answering, (host) => host.running)}/${sum(answering, (host) => host.slots)}`),
    total("running", running.length),
    total("queued", queued.length),
    total("failed lately", failed, failed ? "bad" : ""),
  );
}

function card(host) {
  const cells = Math.min(host.slots, MOST_SLOT_CELLS);
  const busy = Math.ceil((cells * host.running) / Math.max(1, host.slots));
  const facts = `${host.running}/${host.slots} slots · load ${host.load.toFixed(1)} · ${size(host.memory_free_bytes)} free`;
  return element(
    "div",
    "card",
    element("div", "caption", element("span", "name", host.name), element("span", "state", host.state)),
    element("div", "slots", ...Array.from({ length: cells }, (_, cell) => element("i", cell < busy ? "busy" : ""))),
    element("div", "facts", host.state === "down" ? host.address : facts),
  );
}

// Each job takes the first lane that is free when it starts. Times come from several clocks, so a little overlap is let pass.
function timeline(host, jobs, types, now, spanMs) {
  const laneEnds = [];
  const bars = jobs.map((job) => {
    const end = job.state === "running" ? Infinity : ended(job);
    let lane = laneEnds.findIndex((laneEnd) => laneEnd <= started(job) + 20);
    lane = lane < 0 ? Math.min(laneEnds.length, MOST_LANES - 1) : lane;
    laneEnds[lane] = end;
    return { job, lane, from: Math.max(started(job), now - spanMs), to: Math.min(end, now) };
  });
  const lanes = Math.max(laneEnds.length, Math.min(host.slots, MOST_LANES));
  const drawn = element("div", "timeline");
  for (const { job, lane, from, to } of bars) {
    const bar = tint(element("div", `job ${job.state}`, element("span", "", job.name)), job.type, types);
    bar.title = `${job.id} ${job.user}, ${job.state}, ${duration(job.run_seconds)}\n${job.name}`;
    bar.style.right = `${(100 * (now - to)) / spanMs}%`;
    bar.style.width = `${(100 * (to - from)) / spanMs}%`;
    bar.style.top = `${(100 * lane) / lanes}%`;
    bar.style.height = `${100 / lanes}%`;
    drawn.append(bar);
  }
  const note = host.reason ?? host.script_trouble;
  if (note) drawn.append(element("div", "reason", note));
  return drawn;
}

function drawHosts({ hosts, history }, running, now) {
  // A job may end between the two listings, and so be in both.
  const over = new Set(history.map((job) => job.id));
  const jobs = [...history, ...running.filter((job) => !over.has(job.id))].sort((a, b) => started(a) - started(b));
  const recent = jobs.filter((job) => job.hosts.length && (job.state === "running" || ended(job) > now - 1000 * SPANS.at(-1)));
  const span = SPANS.find((seconds) => recent.every((job) => job.state === "running" || ended(job) > now - 1000 * seconds)) ?? SPANS.at(-1);
  const types = [...new Set([...BUILT_IN, ...hosts.flatMap((host) => Object.keys(host.types)).sort()])];
  const byHost = new Map(hosts.map((host) => [host.name, []]));
  for (const job of recent) job.hosts.forEach((name) => byHost.get(name)?.push(job));

  byId("legend").replaceChildren(...types.filter((type) => recent.some((job) => job.type === type)).map((type) => tint(element("span", "", type), type, types)));
  byId("ticks").replaceChildren(...[5, 4, 3, 2, 1, 0].map((fifths) => element("span", "", fifths ? `−${duration((span * fifths) / 5)}` : "now")));
  byId("hosts").classList.toggle("dense", hosts.length > MOST_ROOMY_HOSTS);
  byId("hosts").replaceChildren(
    ...hosts.map((host) => element("div", `row host ${host.state}`, card(host), timeline(host, byHost.get(host.name), types, now, 1000 * span))),
  );
}

// A column is a heading, a width in percent, and what a job has there.
function drawTable(id, columns, jobs, whenEmpty) {
  const headings = columns.map(([heading, width]) => {
    const cell = element("th", "", heading);
    cell.style.width = `${width}%`;
    return cell;
  });
  const shown = jobs.length > TABLE_ROWS && id === "queue" ? TABLE_ROWS - 1 : TABLE_ROWS;
  const rows = jobs.slice(0, shown).map((job) => {
    const cells = columns.map(([, , value]) => Object.assign(element("td", "", value(job)), { title: value(job) }));
    return element("tr", job.state === "failed" ? "bad" : "", ...cells);
  });
  if (!jobs.length || shown < TABLE_ROWS) {
    const rest = element("td", "faint", jobs.length ? `and ${jobs.length - shown} more` : whenEmpty);
    rows.push(element("tr", "", Object.assign(rest, { colSpan: columns.length })));
  }
  byId(id).replaceChildren(element("tr", "", ...headings), ...rows);
}

function progress({ tasks }) {
  return tasks.total > 1 ? `${tasks.finished + tasks.failed}/${tasks.total} done; ` : "";
}

function outcome(job) {
  return job.state === "failed" ? `failed (${job.status})` : job.state;
}

function draw(overview) {
  const { now, jobs, history } = overview;
  const running = jobs.filter((job) => job.state === "running");
  const queued = jobs.filter((job) => job.state === "queued");
  const who = [["Job", 17, (job) => job.id], ["User", 10, (job) => job.user]];
  document.title = `jobd on ${overview.self}`;
  byId("self").textContent = `on ${overview.self}`;
  byId("clock").textContent = new Date(now).toLocaleTimeString();
  drawTotals(overview, running, queued, now);
  drawHosts(overview, running, now);
  drawTable(
    "queue",
    [...who, ["Command", 22, (job) => job.name], ["Waited", 14, (job) => duration(job.wait_seconds)], ["Why", 37, (job) => progress(job) + (job.reason ?? "")]],
    [...queued, ...running.filter((job) => job.reason)],
    "Nothing is waiting.",
  );
  drawTable(
    "history",
    [...who, ["Command", 30, (job) => job.name], ["Host", 13, (job) => job.host ?? ""], ["Ran", 14, (job) => duration(job.run_seconds)], ["Result", 16, outcome]],
    history.toReversed(),
    "No job has ended yet.",
  );
}

function warn(text, stale) {
  Object.assign(byId("trouble"), { textContent: text ?? "", hidden: !text });
  document.body.classList.toggle("stale", stale);
}

async function refresh() {
  try {
    const overview = await (await fetch("overview", { signal: AbortSignal.timeout(15000) })).json();
    draw(overview);
    warn(overview.trouble, false);
  } catch {
    warn("jobd does not answer, so this is how things last stood. Still trying.", true);
  }
  setTimeout(refresh, PERIOD_MS);
}

refresh();
