// Turns Prometheus text into the figures that the charts show.

const FEED_ROUTE = /[{,]route="\/v1\/users\/\{\w+\}\/feed"/;

/**
 * @typedef {object} Reading
 * @property {number} at seconds
 * @property {number} inbox feed reads that an inbox served
 * @property {number} pull the other feed reads
 * @property {number} lag
 * @property {Map<number, number>} latency feed reads that took at most each number of seconds
 */

/**
 * @param {string} text
 * @param {number} at
 * @returns {Reading}
 */
export function parse(text, at) {
  const reading = { at, inbox: 0, pull: 0, lag: 0, latency: new Map() };
  for (const [, name, labels = "", value] of text.matchAll(/^fanline_(\w+)(\{.*\})? (\S+)$/gm)) {
    if (name === "delivery_lag_seconds") reading.lag = Number(value);
    if (name === "feed_reads_total") reading[labels.includes('"inbox"') ? "inbox" : "pull"] += Number(value);
    if (name === "http_request_duration_seconds_bucket" && FEED_ROUTE.test(labels)) {
      const bound = Number(labels.match(/[{,]le="(.*?)"/)?.[1].replace("+Inf", "Infinity"));
      reading.latency.set(bound, (reading.latency.get(bound) ?? 0) + Number(value));
    }
  }
  return reading;
}

/**
 * Interpolates within a bucket, as Prometheus does. Null if there were no requests.
 * @param {number[][]} buckets pairs of a bound and a cumulative count, in order
 * @param {number} share
 */
function quantile(buckets, share) {
  const rank = (buckets.at(-1)?.[1] ?? 0) * share;
  if (rank <= 0) return null;
  const index = buckets.findIndex(([, count]) => count >= rank);
  const [[low, below], [high, within]] = [buckets[index - 1] ?? [0, 0], buckets[index]];
  return high === Infinity ? low : low + ((high - low) * (rank - below)) / (within - below);
}

/**
 * What happened between two readings. Null if the counters went back, as they do when a server restarts.
 * @param {Reading} earlier
 * @param {Reading} later
 */
export function between(earlier, later) {
  const [inbox, pull] = [later.inbox - earlier.inbox, later.pull - earlier.pull];
  const buckets = [...later.latency]
    .map(([bound, count]) => [bound, count - (earlier.latency.get(bound) ?? 0)])
    .sort(([one], [other]) => one - other);
  if (inbox < 0 || pull < 0 || buckets.some(([, count]) => count < 0)) return null;
  return {
    at: later.at,
    reads: (inbox + pull) / (later.at - earlier.at),
    hitRate: inbox + pull > 0 ? inbox / (inbox + pull) : null,
    p50: quantile(buckets, 0.5),
    p99: quantile(buckets, 0.99),
    lag: later.lag,
  };
}

/** @typedef {NonNullable<ReturnType<typeof between>>} Figures */
