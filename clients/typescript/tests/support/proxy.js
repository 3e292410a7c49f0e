import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";

/**
 * `proxy.fault(call)` says what becomes of each request:
 *
 * - nothing: it is passed on
 * - "lose-request" or "lose-answer": the connection is cut before or after the server has acted
 * - "hold-answer": the server acts, and the client hears nothing
 * - `{ status, headers, body }`: the proxy answers by itself
 * - a promise: the server acts at once, and its answer waits for the promise
 */
export async function startProxy() {
  const listener = createServer((incoming, outgoing) => {
    const { pathname, searchParams } = new URL(incoming.url, proxy.url);
    const call = { method: incoming.method, path: pathname, query: searchParams, at: Date.now(), open: true };
    proxy.calls.push(call);
    outgoing.on("close", () => (call.open = false));
    const fault = proxy.fault(call);
    if (fault?.status) return outgoing.writeHead(fault.status, fault.headers).end(fault.body);
    if (fault === "lose-request" || !proxy.target) return outgoing.destroy();

    const { method, headers } = incoming;
    const onward = request(proxy.target + incoming.url, { method, headers, agent: false }, async (answer) => {
      call.status = answer.statusCode;
      answer.on("error", () => outgoing.destroy());
      if (fault === "lose-answer") return outgoing.destroy();
      if (fault === "hold-answer") return;
      await fault;
      pipeline(answer, outgoing.writeHead(answer.statusCode, answer.headers), () => {});
    });
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");

  const proxy = {
    url: `http://127.0.0.1:${listener.address().port}`,
    target: undefined,
    calls: [],
    fault: () => undefined,
    /** Gives these faults to the next requests, one each. */
    next(...faults) {
      proxy.fault = () => faults.shift();
    },
    callsTo: (end) => proxy.calls.filter((call) => call.path.endsWith(end)),
    close() {
      listener.close();
      listener.closeAllConnections();
    },
  };
  return proxy;
}
