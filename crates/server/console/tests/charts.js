// The charts, and the arithmetic behind them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { buildSync } from "esbuild";

import { eventually, sees, tabFor } from "./browser.js";
import { serve } from "./server.js";

const [{ text }] = buildSync({ entryPoints: ["src/charts/metrics.ts"], write: false }).outputFiles;
const { between, parse } = await import(`data:text/javascript,${encodeURIComponent(text)}`);

/** The reads are those from an inbox and by pull. The buckets go up to 1 ms, up to 10 ms, and all the way. */
function reading(at, [inbox, pull], buckets) {
  const bucket = "fanline_http_request_duration_seconds_bucket";
  const lines = ["0.001", "0.01", "+Inf"].flatMap((bound, index) => [
    `${bucket}{le="${bound}",method="GET",route="/v1/users/{user}/feed"} ${buckets[index]}`,
    `${bucket}{le="${bound}",method="GET",route="/v1/users/{user}/feed/live"} ${at * 1000}`,
  ]);
  lines.push(
    `fanline_feed_reads_total{source="inbox"} ${inbox}`,
    `fanline_feed_reads_total{source="pull"} ${pull}`,
  );
  return parse([...lines, "fanline_delivery_lag_seconds 0.25", "# EOF"].join("\n"), at);
}

test("figures come from what changed between two readings, and only from the feed's route", () => {
  const first = reading(10, [5, 5], [10, 10, 10]);
  const second = reading(14, [80, 30], [60, 108, 110]);
  assert.deepEqual(between(first, second), {
    at: 14,
    reads: 25,
    hitRate: 0.75,
    p50: 0.001,
    p99: 0.01,
    lag: 0.25,
  });
  assert.equal(between(first, reading(12, [5, 15], [10, 20, 20]))?.p50?.toFixed(4), "0.0055");
  const idle = { at: 12, reads: 0, hitRate: undefined, p50: undefined, p99: undefined, lag: 0.25 };
  assert.deepEqual(between(first, { ...first, at: 12 }), idle);
  assert.equal(between(second, reading(16, [1, 1], [2, 2, 2])), null);
});

test("the charts show the server's reads, latency, lag, hit rate and followers", async (t) => {
  const server = await serve(t);
  const follows = ["ada", "cy", "di"].map((follower) => ({ follower, followee: "bob" }));
  await server.call("POST", "batch", { follows, posts: [{ author: "bob", text: "Hello" }] });
  const page = await tabFor(t, [server.url]);
  await page.goto(server.link(""));
  await sees(page, "4 users · 3 follows · 1 post");
  const rows = await page.getByRole("row").allInnerTexts();
  assert.deepEqual(
    rows.map((row) => row.split(/\s+/)),
    [
      ["0", "3"],
      ["1", "0"],
      ["2", "0"],
      ["3–5", "1"],
    ],
  );

  const expected = [/^[\d.]*[1-9][\d.]*\/s$/, /^[\d.]+ m?s$/, /^[\d.]+ m?s$/, /^0 ms$/, /^100%$/];
  await eventually(async () => {
    await server.call("GET", "users/ada/feed");
    const figures = await page.locator("figcaption b").allTextContents();
    return figures.length === expected.length && figures.every((it, index) => expected[index].test(it));
  }, true);
  for (const name of ["Feed reads", "Latency", "Delivery lag", "Inbox hit rate"]) {
    const line = await page.getByRole("figure", { name }).locator(".line").first().getAttribute("d");
    assert.match(line ?? "", /^M[\d.,L]+$/);
  }
});
