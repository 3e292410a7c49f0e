// The one client, and the key that it sends.

import { Fanline, FanlineError } from "fanline-client";

const KEY = "fanline-key";

export const storedKey = (): string | null => sessionStorage.getItem(KEY);

export let client: Fanline;

export function signIn(key: string): void {
  sessionStorage.setItem(KEY, key);
  client = clientWith(key, async (url, request) => {
    const response = await fetch(url, { ...request, cache: "no-store" });
    if (response.status === 401) signOut();
    return response;
  });
}

/** Loading the page again drops everything that the key was used to read. */
export function signOut(): void {
  sessionStorage.removeItem(KEY);
  location.reload();
}

export function clientWith(
  key: string,
  send?: (url: string, request: RequestInit) => Promise<Response>,
): Fanline {
  return new Fanline({
    // Relative to the page, so that the console works under a proxy's prefix.
    url: new URL(".", location.href).href,
    // A header is bytes, and a key may be any UTF-8.
    key: String.fromCharCode(...new TextEncoder().encode(key)),
    retries: 1,
    fetch: send,
  });
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof FanlineError && error.status === status;

export const isTemporary = (error: unknown): boolean => error instanceof FanlineError && error.isTemporary;

/** For `catch`, where a 404 is an answer. */
export function nullIfMissing(error: unknown): null {
  if (hasStatus(error, 404)) return null;
  throw error;
}

export function describe(error: unknown): string {
  if (!(error instanceof FanlineError)) return error instanceof Error ? error.message : String(error);
  if (error.code === "unreachable") return "The server is not answering.";
  return error.status === 0 ? error.detail : `The server said: ${error.detail}`;
}
