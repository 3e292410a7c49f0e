// Turns Prometheus text into the figures that the charts show.

const FEED_ROUTE = /[{,]route="\/v1\/users\/\{\w+\}\/feed"/;

export interface Reading {
  /** In seconds. */
  at: number;
  /** The feed reads that an inbox served, and the others. */
  inbox: number;
  pull: number;
  lag: number;
  /** The feed reads that took at most each number of seconds. */
  latency: Map<number, number>;
}

/** A figure is missing where there was nothing to measure. */
export interface Figures {
  at: number;
  reads?: number;
  hitRate?: number;
  p50?: number;
  p99?: number;
  lag?: number;
}

type Bucket = [bound: number, count: number];

export function parse(text: string, at: number): Reading {
  const reading: Reading = { at, inbox: 0, pull: 0, lag: 0, latency: new Map() };
  for (const [, name, labels = "", value] of text.matchAll(/^fanline_(\w+)(\{.*\})? (\S+)$/gm)) {
    if (name === "delivery_lag_seconds") reading.lag = Number(value);
    if (name === "feed_reads_total") reading[labels.includes('"inbox"') ? "inbox" : "pull"] += Number(value);
    if (name === "http_request_duration_seconds_bucket" && FEED_ROUTE.test(labels)) {
      const bound = Number(labels.match(/[{,]le="(.*?)"/)?.[1]?.replace("+Inf", "Infinity"));
      reading.latency.set(bound, (reading.latency.get(bound) ?? 0) + Number(value));
    }
  }
  return reading;
}

/** Interpolates within a bucket, as Prometheus does. The buckets are in order, and their counts are cumulative. */
function quantile(buckets: Bucket[], share: number): number | undefined {
  const rank = (buckets.at(-1)?.[1] ?? 0) * share;
  if (rank <= 0) return undefined;
  const index = buckets.findIndex(([, count]) => count >= rank);
  const [[low, below], [high, within]] = [buckets[index - 1] ?? [0, 0], buckets[index]!];
  return high === Infinity ? low : low + ((high - low) * (rank - below)) / (within - below);
}

/** What happened between two readings. Null if the counters went back, as they do when a server restarts. */
export function between(earlier: Reading, later: Reading): Figures | null {
  const [inbox, pull] = [later.inbox - earlier.inbox, later.pull - earlier.pull];
  const buckets = [...later.latency]
    .map(([bound, count]): Bucket => [bound, count - (earlier.latency.get(bound) ?? 0)])
    .sort(([one], [other]) => one - other);
  if (inbox < 0 || pull < 0 || buckets.some(([, count]) => count < 0)) return null;
  return {
    at: later.at,
    reads: (inbox + pull) / (later.at - earlier.at),
    hitRate: inbox + pull > 0 ? inbox / (inbox + pull) : undefined,
    p50: quantile(buckets, 0.5),
    p99: quantile(buckets, 0.99),
    lag: later.lag,
  };
}
