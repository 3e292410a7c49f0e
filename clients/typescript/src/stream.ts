// Reads a live stream with `fetch`. `EventSource` cannot send a header, hides statuses, and is not everywhere.

import type { Fanline } from "./client.js";
import { asError, FanlineError } from "./error.js";
import type { Input } from "./types.js";
import { abortError, Deadline, untilAborted } from "./waiting.js";

/** The server sends a keep-alive every 15 seconds. */
const LONGEST_SILENCE = 40_000;

export interface LiveEvent {
  /** `message` for a new post, or the event's name. */
  type: string;
  /** Its JSON, or undefined for a block that only has an id. */
  data: unknown;
  id: string | undefined;
}

export interface StreamOptions {
  signal?: AbortSignal;
  /** After this many milliseconds without a byte, the connection counts as dead. */
  silence?: number;
}

/**
 * Opens one live stream, and hands `receive` the events that arrive together. It resolves when `receive` returns
 * "close", and rejects when the stream ends in any other way.
 */
export async function readStream(
  client: Fanline,
  input: Input<"live_feed">,
  receive: (events: LiveEvent[]) => "close" | void,
  { signal, silence = LONGEST_SILENCE }: StreamOptions = {},
): Promise<void> {
  // A stream begins with a block at once, unless a proxy holds it back.
  const deadline = new Deadline(client.timeout, signal);
  const failure = (cause: unknown): never => {
    if (signal?.aborted) throw abortError(signal);
    if (cause instanceof FanlineError) throw cause;
    const why = deadline.signal.aborted ? "it went silent" : asError(cause).message;
    throw new FanlineError("unreachable", 0, `the live stream: ${why}`, { cause });
  };
  try {
    const response = await client.liveFeed(input, { signal: deadline.signal, retries: 0 }).catch(failure);
    const reader = response.body?.getReader() ?? failure("this platform cannot read a body as it arrives");
    const decoder = new TextDecoder();
    let unfinished = "";
    for (;;) {
      const { done, value } = await untilAborted(reader.read(), deadline.signal).catch(failure);
      if (done || deadline.signal.aborted) failure("it ended");
      deadline.restart(silence);
      const blocks = (unfinished + decoder.decode(value, { stream: true })).split("\n\n");
      unfinished = blocks.pop() ?? "";
      const events = blocks
        .map(eventOf)
        .filter((event) => event.data !== undefined || event.id !== undefined);
      if (events.length > 0 && receive(events) === "close") return;
    }
  } finally {
    deadline.abort();
  }
}

/** Fanline ends lines with "\n" alone, and writes an event's JSON on one line. */
function eventOf(block: string): LiveEvent {
  const lines = block.split("\n");
  const field = (name: string) => lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
  const data = field("data");
  return { type: field("event") ?? "message", data: data && (JSON.parse(data) as unknown), id: field("id") };
}
