// Sends calls: credentials, timeouts and retries. The methods for the routes are generated.

import { addressOf, type Parameters } from "./address.js";
import { Credentials, userOf } from "./credentials.js";
import { asError, errorOfAnswer, FanlineError } from "./error.js";
import { Routes } from "./generated/routes.js";
import { isShortEnough, newId } from "./ids.js";
import type { CallOptions, Route } from "./types.js";
import { abortError, backOff, Deadline, sleep, untilAborted } from "./waiting.js";

/** A call fails rather than wait longer than this for `Retry-After`. */
const LONGEST_RETRY_AFTER = 60_000;
/** The longest that the server holds a request with `wait`. */
const LONGEST_WAIT = 60_000;

export interface ClientOptions {
  /** Such as `https://feeds.example.com`, or `""` for the page's own origin. */
  url: string;
  /** The API key, for a back end. */
  key?: string;
  /** A user's token, or a function that gets one. It is called at first, and again when the server refuses the token. */
  token?: string | (() => string | Promise<string>);
  /** How often a call is sent again after a temporary failure. 5 by default. */
  retries?: number;
  /** The longest pause before the first retry, in milliseconds. It doubles each time. 500 by default. */
  retryDelay?: number;
  /** How long one try may take, in milliseconds. 30,000 by default. */
  timeout?: number;
  /** In place of the platform's `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Whether `fetch` gives a body while it is still arriving. By default, whether the platform's does. */
  streaming?: boolean;
}

/** One call, through all its tries. */
interface Call {
  route: Route;
  address: string;
  body: unknown;
  signal: AbortSignal | undefined;
  retries: number;
  timeout: number;
  /** The credential of the latest try, if it got as far as being sent. */
  sentWith?: string;
}

export class Fanline extends Routes {
  readonly retryDelay: number;
  readonly timeout: number;
  readonly streaming: boolean;
  readonly #options: ClientOptions;
  readonly #credentials: Credentials;
  /** For each address, when the writes to it that are under way will have ended. */
  readonly #writes = new Map<string, Promise<unknown>>();

  constructor(options: ClientOptions) {
    super();
    const credential = options.key ?? options.token;
    if (!credential || (options.key && options.token)) throw new TypeError("give either `key` or `token`");
    if (!/^(https?:\/\/|\/|$)/i.test(options.url))
      throw new TypeError("url: it must begin with http:// or https://");
    this.#options = { ...options, url: options.url.replace(/\/+$/, "") };
    this.#credentials = new Credentials(credential);
    this.retryDelay = options.retryDelay ?? 500;
    this.timeout = options.timeout ?? 30_000;
    this.streaming = options.streaming ?? Boolean(new Response("").body);
  }

  protected async call<Answer>(route: Route, input: object, options: CallOptions = {}): Promise<Answer> {
    const { body, ...parameters } = input as Parameters;
    // The purpose of a timeout is to try again, and a batch or a dump may rightly take long.
    const timeout = route.repeat === "never" ? Infinity : this.timeout + (parameters.wait ? LONGEST_WAIT : 0);
    const call: Call = {
      route,
      address: addressOf(route.path, parameters),
      body,
      signal: options.signal,
      retries: options.retries ?? this.#options.retries ?? 5,
      timeout: options.timeout ?? timeout,
    };
    const isUnordered = route.method === "GET" || route.method === "POST";
    return (await (isUnordered ? this.#send(call) : this.#sendInTurn(call))) as Answer;
  }

  /** Otherwise the retry of a like could arrive after the unlike that followed it. */
  #sendInTurn(call: Call): Promise<unknown> {
    const earlier = this.#writes.get(call.address) ?? Promise.resolve();
    const answer = untilAborted(earlier, call.signal).then(() => this.#send(call));
    const ended = Promise.allSettled([earlier, answer]).then(() => {
      if (this.#writes.get(call.address) === ended) this.#writes.delete(call.address);
    });
    this.#writes.set(call.address, ended);
    return answer;
  }

  async #send(call: Call): Promise<unknown> {
    let [failures, hasNewToken, outcomeUnknown] = [0, false, false];
    for (;;) {
      try {
        return await this.#tryOnce(call);
      } catch (error) {
        if (!(error instanceof FanlineError)) throw error;
        if (error.status === 401 && this.#credentials.discard(call.sentWith) && !hasNewToken) {
          hasNewToken = true;
          continue;
        }
        // The try whose answer was lost has deleted it.
        if (outcomeUnknown && call.route.method === "DELETE" && error.code === "not_found") return undefined;

        outcomeUnknown ||= call.route.method !== "GET" && call.sentWith !== undefined && mayBeStored(error);
        const id = call.route.repeat === "with-id" ? idOf(call.body) : undefined;
        const isSafe = !outcomeUnknown || call.route.repeat === "always" || id !== undefined;
        const hasPatience = failures < call.retries && error.retryAfter <= LONGEST_RETRY_AFTER;
        if (!(error.isTemporary && isSafe && hasPatience)) throw Object.assign(error, { outcomeUnknown, id });
        await sleep(error.retryAfter + backOff(this.retryDelay, failures++), call.signal);
        // The token may expire during the pause.
        hasNewToken = false;
      }
    }
  }

  async #tryOnce(call: Call): Promise<unknown> {
    const { route, signal } = call;
    const deadline = new Deadline(call.timeout, signal);
    const reach = async <T>(what: string, step: Promise<T>): Promise<T> => {
      try {
        return await step;
      } catch (cause) {
        if (signal?.aborted) throw abortError(signal);
        const why = deadline.signal.aborted ? `nothing came in ${call.timeout} ms` : asError(cause).message;
        throw new FanlineError("unreachable", 0, `${what}: ${why}`, { cause });
      }
    };
    try {
      call.sentWith = undefined;
      const credential = await reach("getting a token", this.#credentials.get(deadline.signal));
      if (route.repeat === "with-id") call.body = this.#withId(call.body as object, credential);
      const request = requestOf(call, credential, deadline.signal);
      const what = `${route.method} ${route.path}`;
      call.sentWith = credential;
      // Browsers refuse a `fetch` that is called as another object's method.
      const send = this.#options.fetch ?? fetch;
      const response = await reach(what, send(this.#options.url + call.address, request));
      if (response.ok && route.raw) {
        // The caller reads the body, and their signal must still be able to end that.
        signal?.addEventListener("abort", () => deadline.abort(), { once: true });
        return response;
      }
      return answerIn(response, await reach(what, response.text()));
    } finally {
      deadline.release();
    }
  }

  #withId(body: object, credential: string): object {
    if (idOf(body) !== undefined) return body;
    const id = newId(this.#options.key ? undefined : userOf(credential));
    return isShortEnough(id) ? { ...body, id } : body;
  }
}

const idOf = (body: unknown) => (body as { id?: string | null } | undefined)?.id ?? undefined;

/** A 4xx, or `overloaded`, is a refusal before anything is written. */
const mayBeStored = ({ status, code }: FanlineError) =>
  (status < 400 || status >= 500) && code !== "overloaded";

function requestOf({ route, body }: Call, credential: string, signal: AbortSignal): RequestInit {
  const headers: Record<string, string> = { Authorization: `Bearer ${credential}` };
  if (body === undefined || !route.sends) return { method: route.method, headers, signal };
  headers["Content-Type"] = route.sends;
  const content = route.sends === "application/json" ? JSON.stringify(body) : (body as string | Blob);
  return { method: route.method, headers, signal, body: content };
}

function answerIn(response: Response, text: string): unknown {
  if (!response.ok) throw errorOfAnswer(response, text);
  try {
    return response.status === 204 ? undefined : JSON.parse(text);
  } catch {
    throw errorOfAnswer(response, text);
  }
}
