import type { Schemas } from "fanline-client";
import { useEffect } from "preact/hooks";

import { Pending } from "../controls/lists";
import { client } from "../data/api";
import { useStore } from "../data/cell";
import { useLoad } from "../data/load";
import { compact, count, duration, percent, plural, rate } from "../format";
import { history } from "./history";
import { type Chart, TimeChart } from "./time-chart";

const SHORTEST_SPAN = 20;
/** The server keeps its statistics for a while, so an event is no reason to ask again. */
const STATS_INTERVAL = 10_000;

const CHARTS: Chart[] = [
  { title: "Feed reads", lines: [{ figure: "reads" }], format: rate, leastTop: 1 },
  {
    title: "Latency",
    lines: [
      { figure: "p50", label: "p50" },
      { figure: "p99", label: "p99" },
    ],
    format: duration,
    leastTop: 0.001,
  },
  { title: "Delivery lag", lines: [{ figure: "lag" }], format: duration, leastTop: 0.1 },
  { title: "Inbox hit rate", lines: [{ figure: "hitRate" }], format: percent, leastTop: 1 },
];

export function ServerPane() {
  const points = useStore(history);
  const span = Math.max(SHORTEST_SPAN, (points.at(-1)?.at ?? 0) - (points[0]?.at ?? 0));
  const stats = useLoad(
    () => client.getStats(),
    () => false,
  );
  useEffect(() => {
    const timer = setInterval(() => document.hidden || stats.reload(), STATS_INTERVAL);
    return () => clearInterval(timer);
  }, []);
  return (
    <>
      <section class="card">
        <h2>
          This node{" "}
          <small>
            last {span < 120 ? `${Math.round(span)} seconds` : `${Math.round(span / 60)} minutes`}
          </small>
        </h2>
        <div class="charts">
          {CHARTS.map((chart) => (
            <TimeChart key={chart.title} {...chart} points={points} span={span} />
          ))}
        </div>
      </section>
      <section class="card">
        <h2>
          Users by followers <small>log scale</small>
        </h2>
        {stats.value ? <Distribution {...stats.value} /> : <Pending error={stats.error} />}
      </section>
    </>
  );
}

function rangeOf({ from, to }: Schemas["Bucket"]): string {
  if (from === to) return count(to);
  return `${to <= 1000 ? from : compact(from - 1)}–${compact(to)}`;
}

function Distribution({ users, follows, posts, followers }: Schemas["Stats"]) {
  if (followers.length === 0) return <p class="muted">No users yet.</p>;
  const most = Math.log1p(Math.max(...followers.map((bucket) => bucket.users)));
  return (
    <div>
      <table class="distribution" aria-label="Users by followers">
        <tbody>
          {followers.map((bucket) => (
            <tr key={bucket.from}>
              <th scope="row">{rangeOf(bucket)}</th>
              <td>
                <div class="length" style={{ width: `${(100 * Math.log1p(bucket.users)) / most}%` }} />
              </td>
              <td>{count(bucket.users)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="muted">
        {[plural(users, "user"), plural(follows, "follow"), plural(posts, "post")].join(" · ")}
      </p>
    </div>
  );
}
