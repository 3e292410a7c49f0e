// Timers and cancellation. React Native has AbortController, but not AbortSignal.any, .timeout or .reason.

const LONGEST_BACK_OFF = 30_000;

/** Doubles with each failure. It is partly random, so that clients do not all come back at once. */
export function backOff(first: number, earlierFailures: number): number {
  return Math.min(LONGEST_BACK_OFF, first * 2 ** earlierFailures) * (0.5 + Math.random() / 2);
}

export function abortError(signal: AbortSignal): Error {
  const reason: unknown = signal.reason;
  return reason instanceof Error ? reason : Object.assign(new Error("aborted"), { name: "AbortError" });
}

/** Settles as `promise` does, or rejects as soon as the signal is aborted. */
export function untilAborted<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = () => reject(abortError(signal));
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  const slept = new Promise<void>((resolve) => (timer = setTimeout(resolve, milliseconds)));
  return untilAborted(slept, signal).finally(() => clearTimeout(timer));
}

/** A signal that is aborted with its parent, or when its time runs out. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #parent: AbortSignal | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  readonly signal = this.#controller.signal;

  constructor(milliseconds: number, parent?: AbortSignal) {
    this.#parent = parent;
    parent?.addEventListener("abort", this.abort);
    this.restart(milliseconds);
    if (parent?.aborted) this.abort();
  }

  restart(milliseconds: number): void {
    clearTimeout(this.#timer);
    if (milliseconds !== Infinity) this.#timer = setTimeout(this.abort, milliseconds);
  }

  readonly abort = (): void => {
    this.release();
    this.#controller.abort();
  };

  /** Lets go of the timer and the parent. */
  release(): void {
    clearTimeout(this.#timer);
    this.#parent?.removeEventListener("abort", this.abort);
  }
}
