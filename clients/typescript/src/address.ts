import { FanlineError } from "./error.js";

type Value = string | number | boolean;
export type Parameters = Record<string, Value | Value[] | null | undefined>;

/** Fills in a route's path, and puts the other parameters into the query. */
export function addressOf(template: string, parameters: Parameters): string {
  const rest = { ...parameters };
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const id = String(rest[name] ?? "");
    delete rest[name];
    // `fetch` would resolve these, and so call another route.
    if (["", ".", ".."].includes(id)) {
      throw new FanlineError("invalid_parameter", 0, `${name}: an id cannot be empty, "." or ".."`);
    }
    return encodeURIComponent(id);
  });
  const query = Object.entries(rest).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${encodeURIComponent(name)}=${encodeURIComponent(value)}`),
  );
  return query.length > 0 ? `${path}?${query.join("&")}` : path;
}
