// The server pane: polls the metrics and the statistics, and keeps a short history.

import { describe, repeat } from "./actions.js";
import { call, get } from "./api.js";
import { distribution, timeChart } from "./charts.js";
import { byId, fill, html, setText } from "./dom.js";
import { duration, percent, rate } from "./format.js";
import { between, parse } from "./metrics.js";

/** @import { Chart } from "./charts.js" */
/** @import { Figures, Reading } from "./metrics.js" */

const POLL = 2000;
const STATS_POLL = 10_000;
/** Each point covers this many polls, which steadies it on a quiet server. */
const WINDOW = 3;
const [SHORTEST_SPAN, LONGEST_SPAN] = [20, 300];

/** @type {Chart[]} */
const CHARTS = [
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

/** @param {Figures[]} history */
function draw(history) {
  const span = Math.max(SHORTEST_SPAN, (history.at(-1)?.at ?? 0) - (history[0]?.at ?? 0));
  const words = span < 120 ? `${Math.round(span)} seconds` : `${Math.round(span / 60)} minutes`;
  setText(byId("chart-span", HTMLElement), `last ${words}`);
  fill(byId("charts", HTMLElement), ...CHARTS.map((chart) => timeChart(chart, history, span)));
}

/** @param {AbortSignal} signal */
export function showDashboard(signal) {
  const problem = byId("server-problem", HTMLElement);
  /** @type {Reading[]} */
  let readings = [];
  /** @type {Figures[]} */
  let history = [];
  draw(history);

  void repeat(POLL, signal, async () => {
    try {
      const reading = parse(await (await call("GET", "metrics")).text(), performance.now() / 1000);
      const figures = readings.length > 0 ? between(readings[0], reading) : null;
      readings = figures ? [...readings, reading].slice(-WINDOW) : [reading];
      if (figures) history = [...history, figures].filter(({ at }) => at >= reading.at - LONGEST_SPAN);
      draw(history);
      setText(problem, "");
    } catch (error) {
      setText(problem, `${describe(error)} These charts are out of date.`);
    }
  });

  const followers = byId("followers", HTMLElement);
  void repeat(STATS_POLL, signal, async () => {
    try {
      fill(followers, ...distribution(await get("v1/stats")));
    } catch (error) {
      fill(followers, html("p", { class: "muted" }, describe(error)));
    }
  });
}
