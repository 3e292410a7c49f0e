// What each route takes and gives, read from the generated types.

import type { components, operations } from "./generated/schema.js";

/** Every shape that the OpenAPI document names, as in `Schemas["Group"]`. */
export type Schemas = components["schemas"];
export type Post = Schemas["Post"];
export type Notification = Output<"list_notifications">["items"][number];
/** The counts of notifications, each up to 100. */
export type Badge = Output<"count_notifications">;

/** The parameters of a route's path and query side by side, and its `body`. */
export type Input<Name extends keyof operations> = Present<operations[Name]["parameters"]["path"]> &
  Present<operations[Name]["parameters"]["query"]> &
  Body<operations[Name]>;

/** The JSON of a route's answer, `undefined` for a 204, or the `Response` where the answer is not JSON. */
export type Output<Name extends keyof operations> = Answer<Successes<operations[Name]["responses"]>>;

type Present<Part> = [NonNullable<Part>] extends [never] ? object : NonNullable<Part>;

type Body<Operation extends { requestBody?: unknown }> = [NonNullable<Operation["requestBody"]>] extends [
  never,
]
  ? object
  : Operation extends { requestBody: infer Required }
    ? { body: Content<Required> }
    : { body?: Content<NonNullable<Operation["requestBody"]>> };

type Content<Sent> = Sent extends { content: { "application/json": infer Json } } ? Json : string | Blob;

type Successes<Responses> = Responses[keyof Responses & (200 | 201 | 202 | 204)];

type Answer<Given> = Given extends { content: infer Types }
  ? Types extends { "application/json": infer Json }
    ? Json
    : Response
  : undefined;

export interface Route {
  method: string;
  path: string;
  /** Whether it is safe to send again when its answer is lost. */
  repeat: "always" | "with-id" | "never";
  /** The media type of its body. */
  sends?: string;
  /** Its answer is not JSON. */
  raw?: boolean;
}

export interface CallOptions {
  /** Ends the call and its retries. */
  signal?: AbortSignal;
  /** In place of the client's `retries`. */
  retries?: number;
  /** In place of the client's `timeout`. */
  timeout?: number;
}
