// The charts, and the arithmetic behind them.

import assert from "node:assert/strict";
import { test } from "node:test";

import { readEvents } from "../page/live.js";
import { between, parse } from "../page/metrics.js";
import { eventually, sees, serve, visit } from "./support.js";

/**
 * @param {number} at
 * @param {number[]} reads from an inbox, and by pull
 * @param {number[]} buckets up to 1 ms, up to 10 ms, and all
 */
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
  const idle = { at: 12, reads: 0, hitRate: null, p50: null, p99: null, lag: 0.25 };
  assert.deepEqual(between(first, { ...first, at: 12 }), idle);
  assert.equal(between(second, reading(16, [1, 1], [2, 2, 2])), null);
});

test("events are read whole however the stream is cut", async () => {
  const bytes = new TextEncoder().encode('id: a\n\n: keep-alive\n\nid: b\ndata: {"text":"é界"}\n\nid: cut');
  const body = new ReadableStream({
    start(stream) {
      bytes.forEach((byte) => stream.enqueue(Uint8Array.of(byte)));
      stream.close();
    },
  });
  /** @type {unknown[]} */
  const events = [];
  await readEvents(new Response(body), (id, data) => id && events.push([id, data]));
  assert.deepEqual(events, [
    ["a", undefined],
    ["b", '{"text":"é界"}'],
  ]);
});

test("the charts show the server's reads, latency, lag, hit rate and followers", async (t) => {
  const server = await serve(t);
  const follows = ["ada", "cy", "di"].map((follower) => ({ follower, followee: "bob" }));
  await server.call("POST", "batch", { follows, posts: [{ author: "bob", text: "Hello" }] });
  await visit(server.link(""), async (page) => {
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
});
