// Calls the server. Addresses are relative, so that the console works under a proxy's prefix.

const KEY = "fanline-key";
/** Keeps a request's first line well within what servers and proxies accept. */
const QUERY_BYTES = 4000;
const PATIENCE = 30_000;

/** @typedef {Record<string, string | null | undefined> | string[][]} Query */

/** The status is 0 if no answer came. */
export class Problem extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export function hasStatus(error, status) {
  return error instanceof Problem && error.status === status;
}

export const key = {
  get: () => sessionStorage.getItem(KEY),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(KEY, value.trim()),
  forget: () => sessionStorage.removeItem(KEY),
};

/**
 * A template tag that encodes ids as path segments.
 * @param {TemplateStringsArray} parts
 * @param {string[]} ids
 */
export function path(parts, ...ids) {
  // A browser would resolve these, and the request would go to another route.
  if (ids.some((id) => id === "." || id === "..")) throw new Problem("An id cannot be “.” or “..”.", 400);
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

/**
 * @param {string} method
 * @param {string} address
 * @param {{ query?: Query, body?: object, signal?: AbortSignal }} options
 */
export async function call(
  method,
  address,
  { query = {}, body, signal = AbortSignal.timeout(PATIENCE) } = {},
) {
  const pairs = Array.isArray(query) ? query : Object.entries(query);
  const search = String(
    new URLSearchParams(pairs.flatMap(([name, value]) => (value ? [[name, value]] : []))),
  );
  // A header is bytes, and a key may be any UTF-8.
  const bearer = String.fromCharCode(...new TextEncoder().encode(key.get() ?? ""));
  const response = await fetch(search ? `${address}?${search}` : address, {
    method,
    signal,
    cache: "no-store",
    headers: { Authorization: `Bearer ${bearer}`, ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Problem("The server is not answering.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("key-refused"));
  const { detail } = await response.json().catch(() => ({}));
  throw new Problem(
    detail ? `The server said: ${detail}` : `The server answered ${response.status}.`,
    response.status,
  );
}

/**
 * @template Answer
 * @param {string} address
 * @param {Query} query
 * @returns {Promise<Answer>}
 */
export async function get(address, query = {}) {
  return (await call("GET", address, { query })).json();
}

/**
 * Asks about many ids, in as few requests as their length allows.
 * @template Item
 * @param {string} address
 * @param {string} parameter
 * @param {string[]} ids
 * @param {string[][]} rest of the query
 * @returns {Promise<Item[]>}
 */
export async function getEach(address, parameter, ids, rest = []) {
  if (ids.length === 0) return [];
  const query = ids.map((id) => [parameter, id]);
  if (ids.length > 200 || String(new URLSearchParams(query)).length > QUERY_BYTES) {
    const halves = [ids.slice(0, ids.length >> 1), ids.slice(ids.length >> 1)];
    return (await Promise.all(halves.map((half) => getEach(address, parameter, half, rest)))).flat();
  }
  /** @type {{ items: Item[] }} */
  const { items } = await get(address, [...query, ...rest]);
  return items;
}

/** Gives a draft an id that lasts while it is unchanged, so that sending it again cannot make two. */
export class Drafts {
  #content = "";
  #id = "";

  /**
   * @template Answer
   * @param {string} address
   * @param {object} draft
   * @returns {Promise<Answer>}
   */
  async send(address, draft) {
    const content = JSON.stringify([address, draft]);
    if (content !== this.#content) {
      this.#content = content;
      this.#id = `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
    }
    const response = await call("POST", address, { body: { ...draft, id: this.#id } });
    /** @type {Answer} */
    const answer = await response.json();
    this.#content = "";
    return answer;
  }
}
