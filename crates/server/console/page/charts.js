// Draws the charts.

import { html, svg } from "./dom.js";
import { compact, count, plural } from "./format.js";

/** @import { Figures } from "./metrics.js" */
/** @import { Stats } from "./types.js" */

const [WIDTH, HEIGHT] = [300, 60];

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {{ figure: keyof Figures, label?: string }[]} lines
 * @property {(value: number) => string} format
 * @property {number} leastTop keeps noise near zero from filling the chart
 */

/**
 * The next of 1, 2, 5, 10, 20, … at any scale.
 * @param {number} value
 */
function roundUp(value) {
  const scale = 10 ** Math.floor(Math.log10(value));
  return scale * ([1, 2, 5].find((step) => step * scale >= value) ?? 10);
}

/**
 * @param {Chart} chart
 * @param {Figures[]} history
 * @param {number} span seconds
 */
export function timeChart({ title, lines, format, leastTop }, history, span) {
  const latest = history.at(-1);
  const top = roundUp(
    Math.max(leastTop, ...lines.flatMap(({ figure }) => history.map((it) => it[figure] ?? 0))),
  );
  const shapes = lines.flatMap(({ figure }, index) => {
    /** @type {number[][][]} A line breaks where there was nothing to measure. */
    const runs = [[]];
    for (const { at, [figure]: value } of history) {
      if (value === null) runs.push([]);
      else runs.at(-1)?.push([WIDTH * (1 - ((latest?.at ?? at) - at) / span), HEIGHT * (1 - value / top)]);
    }
    return runs
      .filter((run) => run.length > 0)
      .map((run) => {
        const line = `M${run[0]}L${run.join("L")}`;
        const area = svg("path", { class: "area", d: `${line}V${HEIGHT}H${run[0][0]}Z` });
        return svg("g", { class: `series-${index}` }, area, svg("path", { class: "line", d: line }));
      });
  });
  const values = lines.map(({ figure, label }, index) => {
    const value = latest?.[figure] ?? null;
    const key = label && html("small", { class: `series-${index}` }, `${label} `);
    return html("span", {}, key, html("b", {}, value === null ? "–" : format(value)));
  });
  const plot = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return html(
    "figure",
    { "aria-label": title },
    html("figcaption", {}, html("span", {}, title), ...values),
    html(
      "div",
      { class: "plot" },
      svg("svg", plot, ...shapes),
      html("small", { "aria-hidden": "true" }, format(top)),
    ),
  );
}

/** @param {Stats} stats */
export function distribution({ users, follows, posts, followers }) {
  if (followers.length === 0) return [html("p", { class: "muted" }, "No users yet.")];
  const most = Math.log1p(Math.max(...followers.map((bucket) => bucket.users)));
  const rows = followers.map(({ from, to, users }) => {
    const bar = html("div", { class: "length" });
    bar.style.width = `${(100 * Math.log1p(users)) / most}%`;
    const range =
      from === to ? count(to) : to <= 1000 ? `${from}–${compact(to)}` : `${compact(from - 1)}–${compact(to)}`;
    return html(
      "tr",
      {},
      html("th", { scope: "row" }, range),
      html("td", {}, bar),
      html("td", {}, count(users)),
    );
  });
  const totals = [plural(users, "user"), plural(follows, "follow"), plural(posts, "post")].join(" · ");
  return [
    html("table", { class: "distribution", "aria-label": "Users by followers" }, html("tbody", {}, ...rows)),
    html("p", { class: "muted" }, totals),
  ];
}
