import { untilAborted } from "./waiting.js";

/** The key or token that a client sends. Calls that need a new token at the same time share one. */
export class Credentials {
  readonly #source: string | (() => string | Promise<string>);
  #current: string | undefined;
  #pending: Promise<string> | undefined;

  constructor(source: string | (() => string | Promise<string>)) {
    this.#source = source;
  }

  async get(signal: AbortSignal): Promise<string> {
    if (typeof this.#source === "string") return this.#source;
    if (this.#current !== undefined) return this.#current;
    const pending = (this.#pending ??= Promise.resolve().then(this.#source));
    try {
      const token = await untilAborted(pending, signal);
      if (typeof token !== "string") throw new TypeError("the token function did not give a string");
      return (this.#current = token);
    } finally {
      // Also after a timeout, so that a source which never answers is asked again.
      if (this.#pending === pending) this.#pending = undefined;
    }
  }

  /** Forgets a token that the server refused, and says whether there is a way to get another. */
  discard(token: string | undefined): boolean {
    if (this.#current === token) this.#current = undefined;
    return typeof this.#source !== "string";
  }
}

/** The `sub` of a token. Whether the token is valid is for the server to say. */
export function userOf(token: string): string | undefined {
  try {
    const bytes = atob((token.split(".")[1] ?? "").replace(/-/g, "+").replace(/_/g, "/"));
    const escaped = bytes.replace(/[^]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);
    return (JSON.parse(decodeURIComponent(escaped)) as { sub?: string }).sub;
  } catch {
    return undefined;
  }
}
