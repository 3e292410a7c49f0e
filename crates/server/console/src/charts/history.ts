// Samples the metrics. Each sample also shows whether the server is answering, which a quiet stream cannot.

import { client } from "../data/api";
import { Cell } from "../data/cell";
import { pause } from "../data/time";
import { between, type Figures, parse, type Reading } from "./metrics";

const INTERVAL = 2000;
const PATIENCE = 4000;
/** Each point covers this many samples, which steadies it on a quiet server. */
const WINDOW = 3;
const KEPT_SECONDS = 300;

export const history = new Cell<Figures[]>([]);
export const isAnswering = new Cell(true);

async function sample(): Promise<string> {
  const signal = AbortSignal.timeout(PATIENCE);
  return (await client.metrics({}, { signal, retries: 0 })).text();
}

export async function readMetrics(signal: AbortSignal): Promise<void> {
  let readings: Reading[] = [];
  while (!signal.aborted) {
    const text = await sample().catch(() => null);
    if (signal.aborted) return;
    const at = performance.now() / 1000;
    const reading = text === null ? null : parse(text, at);
    const figures = reading && readings[0] ? between(readings[0], reading) : null;
    readings = reading ? [...(figures ? readings : []), reading].slice(-WINDOW) : [];
    // A point with no figures breaks the lines.
    history.set([...history.value.filter((point) => point.at >= at - KEPT_SECONDS), figures ?? { at }]);
    isAnswering.set(reading !== null);
    await pause(INTERVAL);
  }
}
