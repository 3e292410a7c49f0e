import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { walk } from "fanline-client";

/** Generous, since only a failing test waits this long. */
const PATIENCE = Number(process.env.PATIENCE ?? 60_000);

export async function eventually(check) {
  for (const end = Date.now() + PATIENCE; ; await sleep(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

export const idsOf = (list) => list.getSnapshot().items.map((item) => item.id);
export const shows = (list, ids) => eventually(() => assert.deepEqual(idsOf(list), ids));
export const reaches = (list, status) => eventually(() => assert.equal(list.getSnapshot().status, status));

export async function all(read) {
  const items = [];
  for await (const item of walk(read)) items.push(item);
  return items;
}

/** The list holds the newest part of `walked`, and all of it if it says that there is no more. */
export function assertInStep(list, walked) {
  const { items, hasMore, full, error } = list.getSnapshot();
  assert.equal(error, null);
  const expected = hasMore || full ? walked.slice(0, Math.max(1, items.length)) : walked;
  assert.deepEqual(
    idsOf(list),
    expected.map((item) => item.id),
  );
  assert.deepEqual(items, expected);
}
