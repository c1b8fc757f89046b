// What the daemon serves under /data. Times are milliseconds since 1970, by the daemon's clock.

/** Only an attempt can be silent: it was running when its host was last heard from. */
type State = "queued" | "running" | "silent" | "finished" | "failed" | "cancelled";

interface Progress {
  total: number;
  finished: number;
  failed: number;
}

/** What jobs, attempts and builds have in common. For one that runs, `end` is the latest news. */
interface Work {
  id: string;
  title: string;
  user: string;
  state: State;
  status: number | null;
  reason: string | null;
  start: number;
  end: number;
}

interface Job extends Work {
  command: string;
  type: string;
  host: string | null;
  build: string | null;
  files: string;
  attempts: number;
  submitted: number;
  cpuMillis: number;
  memoryBytes: number;
  running: number;
  progress: Progress;
}

/** Its `id` is its job's. */
interface Attempt extends Work {
  task: string | null;
  number: number;
  host: string | null;
}

interface Build extends Work {
  directory: string;
  progress: Progress;
  jobsLastTime: number;
  keptHome: { reason: string; count: number }[];
  criticalPath: number[];
}

/** As in `jobctl hosts --json`, with the last two fields added. */
interface Host {
  name: string;
  address: string;
  state: "up" | "suspect" | "down" | "draining" | "owner-active";
  reason: string | null;
  slots: number;
  running: number;
  cpus: number;
  speed: number;
  load: number;
  memory_free_bytes: number;
  memory_total_bytes: number;
  types: Record<string, { slots: number; running: number }>;
  resources: Record<string, { items: number; used: number }>;
  labels: Record<string, string>;
  metrics: Record<string, number | null>;
  view_trouble: string | null;
  controller: string | null;
  takesJobs: boolean;
  alerts: string[];
}

interface Status {
  now: number;
  self: string;
  alerts: string[];
  hosts: Host[];
}

interface ListPage<Row> {
  total: number;
  isTotalCapped: boolean;
  rows: Row[];
  next?: Params;
}

interface Span {
  from: number;
  to: number;
}

/** If the attempts are too many, `busy` sums up their run times, and only failures are bars. */
interface Timeline extends Span {
  bars: Attempt[];
  busy: { host: string; millis: number[] }[];
}

/** A query string. An empty or missing value leaves its name out. */
type Params = Record<string, string | number | null | undefined>;
