// Follows, posts, reads a feed and listens for new posts, with types generated from the OpenAPI document.

import { EventSource } from "eventsource";
import createClient from "openapi-fetch";
import type { components, paths } from "./fanline.js";

type Post = components["schemas"]["Post"];

const { FANLINE_URL: url, FANLINE_API_KEY: key, FANLINE_TOKEN: token } = process.env;
if (!url || !key || !token) throw new Error("set FANLINE_URL, FANLINE_API_KEY, and FANLINE_TOKEN for the user sam");

// The key stays on your server. A browser is given only its user's token.
const backend = createClient<paths>({ baseUrl: url, headers: { Authorization: `Bearer ${key}` } });
const browser = createClient<paths>({ baseUrl: url, headers: { Authorization: `Bearer ${token}` } });

async function answer<T>(call: Promise<{ data?: T; error?: components["schemas"]["Problem"] }>): Promise<T> {
  const { data, error } = await call;
  if (error) throw new Error(`${error.code}: ${error.detail}`);
  return data as T;
}

const path = { user: "sam", other: "tess" };
await answer(backend.PUT("/v1/users/{user}/following/{other}", { params: { path } }));
await answer(backend.POST("/v1/posts", { body: { author: "tess", text: "Hello" } }));

const page = await answer(browser.GET("/v1/users/{user}/feed", { params: { path, query: { limit: 5 } } }));
for (const post of page.items) console.log(`page: ${post.author}: ${post.text}`);

// The stream starts at the page's head, so even a post made before it opens is not missed.
await answer(backend.POST("/v1/posts", { body: { author: "tess", text: "Hello again" } }));
const query = new URLSearchParams({ since: page.head, access_token: token });
const events = new EventSource(`${url}/v1/users/sam/feed/live?${query.toString()}`);
const news = await new Promise<Post>((resolve, reject) => {
  events.onmessage = (event: MessageEvent<string>) => resolve(JSON.parse(event.data) as Post);
  events.onerror = (event) => reject(new Error(event.message));
}).finally(() => events.close());
console.log(`live: ${news.author}: ${news.text}`);
