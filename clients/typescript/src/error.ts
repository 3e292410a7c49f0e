import type { Schemas } from "./types.js";

/** The server's codes, with one for no answer and one for an answer that is not Fanline's, such as a proxy's. */
export type ErrorCode = Schemas["Problem"]["code"] | "unreachable" | "unexpected_answer";

export class FanlineError extends Error {
  override readonly name = "FanlineError";
  /** The milliseconds that `Retry-After` asked for, or 0. */
  retryAfter = 0;
  /** The write may have been stored although the call failed. */
  outcomeUnknown = false;
  /** The id that a POST was sent with. Sending it again with this id cannot store it twice. */
  id?: string;

  constructor(
    readonly code: ErrorCode,
    /** The HTTP status, or 0 if there was none. */
    readonly status: number,
    readonly detail: string,
    options?: { cause: unknown },
  ) {
    super(`${code}: ${detail}`, options);
  }

  /** Whether the same request may work later. */
  get isTemporary(): boolean {
    // A success that is not JSON is most often a network's sign-in page.
    const isIntercepted = this.code === "unexpected_answer" && this.status < 300;
    return this.code === "unreachable" || isIntercepted || [408, 429, 502, 503, 504].includes(this.status);
  }
}

export function errorOfAnswer(response: Response, text: string): FanlineError {
  const problem = problemIn(text);
  const error = problem
    ? new FanlineError(problem.code, response.status, problem.detail)
    : new FanlineError(
        "unexpected_answer",
        response.status,
        `status ${response.status}: ${text.slice(0, 200)}`,
      );
  const wait = response.headers.get("Retry-After") ?? "0";
  const milliseconds = /^\d+$/.test(wait) ? Number(wait) * 1000 : Date.parse(wait) - Date.now();
  error.retryAfter = milliseconds > 0 ? milliseconds : 0;
  return error;
}

function problemIn(text: string): Schemas["Problem"] | undefined {
  try {
    const problem = JSON.parse(text) as Schemas["Problem"];
    return typeof problem.code === "string" && typeof problem.detail === "string" ? problem : undefined;
  } catch {
    return undefined;
  }
}

export const asError = (thrown: unknown): Error =>
  thrown instanceof Error ? thrown : new Error(String(thrown));
