import { once } from "node:events";
import { get, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { pino } from "pino";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import type { FeedMessage } from "../../../gateway/http/feed-types.js";
import { tokenFor } from "../../../gateway/http/access.js";
import { Feed, PAGES_MAX } from "../../../gateway/http/feed.js";
import { createMetrics } from "../../../gateway/http/metrics.js";
import { startHttp } from "../../../gateway/http/server.js";
import { Fleet } from "../../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../../gateway/services/time-service.js";
import { EventInbox } from "../../../gateway/site/event-inbox.js";
import { eventually, scratchFolder, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { reading, request } from "../wire-samples.js";

beforeEach(withoutThreads);

async function open(port: number, path: string, headers: OutgoingHttpHeaders = {}) {
  const [response] = await once(get({ host: "127.0.0.1", port, path, headers }), "response");
  return (response as IncomingMessage).on("error", () => {}).resume();
}

function idleSources(hostSynchronised: boolean | null = null) {
  const status = () => ({ nowMs: 0, era: 1, prefix: "p", groupTroubles: [], hostSynchronised });
  const fleet = new Fleet();
  const counts = { connections: 0, refusedLogins: 0, drops: {} };
  const site = { time: new TimeService(), fleet, eventInbox: new EventInbox() };
  const metrics = createMetrics(status, site, counts, { witness: undefined }, () => []);
  return {
    status,
    fleet,
    metrics,
    feed: new Feed(
      status,
      () => [],
      () => [],
    ),
  };
}

async function serve(sources: ReturnType<typeof idleSources>, token?: string) {
  const options = { host: "127.0.0.1", port: 0, webRoot: scratchFolder(), token };
  const server = await startHttp({ ...options, log: pino({ enabled: false }) }, sources);
  onTestFinished(server.close);
  return server;
}

test("a board's row is in /api/nodes and /metrics", async () => {
  const { gateway, login, rows, metrics } = await startRig();
  const lamp = await login("lamp");
  const atSend = reading(gateway.era, Math.floor(gateway.nowMs()), 3);
  await lamp.ask(
    request({ sequence: 2, driftPpb: -11_409, atSend, answered: 1, roundTripUs: 5210 }),
  );
  expect(await rows()).toMatchObject([
    { id: "lamp", status: "synced", online: true, boundMs: 3, driftPpm: -11.409, rttMs: 5.21 },
  ]);
  await metrics();
  const text = await metrics();
  expect(text).toContain('driftlock_node_drift_ppm{id="lamp"} -11.409\n');
  expect(text).toContain('driftlock_requests_total{outcome="answered"} 1\n');
  expect(text).toContain(`driftlock_era ${gateway.era}\n`);
  expect(text).not.toContain("driftlock_node_error_seconds{");
});

test.each([
  [true, "1"],
  [false, "0"],
  [null, undefined],
])("hostSynchronised %s is %s in /metrics", async (hostSynchronised, figure) => {
  const text = await idleSources(hostSynchronised).metrics.metrics();
  expect(/^driftlock_host_synchronised (.*)/m.exec(text)?.[1]).toBe(figure);
});

test("the feed is a snapshot, then updates with each sample once", async () => {
  const { gateway, login } = await startRig();
  const truth = { id: "lamp", atMs: 1, errorMs: 2 };
  gateway.recordTruth(truth);
  let text = "";
  (await open(gateway.httpPort, "/api/feed")).on("data", (chunk) => (text += chunk));
  const lamp = await login("lamp");
  const readNow = () => reading(gateway.era, gateway.nowMs(), 1);
  const { receivedUs, sentUs } = await lamp.ask(request({ atSend: readNow() }));
  const roundTripUs = 900 + Math.max(sentUs - receivedUs, 0);
  await lamp.ask(request({ sequence: 2, answered: 1, roundTripUs, atReceipt: readNow() }));

  await eventually(() => {
    const events = text.split("\n\n").slice(0, -1);
    const messages: FeedMessage[] = events.map((event) => JSON.parse(event.slice("data: ".length)));
    expect(messages[0]).toMatchObject({ type: "snapshot", gateway: { prefix: "driftlock" } });
    expect(messages.flatMap(({ samples }) => samples)).toMatchObject([{ id: "lamp", rttMs: 0.9 }]);
    expect(messages.flatMap(({ truths }) => truths)).toEqual([truth]);
    expect(messages.flatMap(({ rows }) => rows).at(-1)).toMatchObject({ auditFailures: 0 });
  });
});

test("files come from the web root only, under a strict policy", async () => {
  const rig = await startRig();
  const page = await rig.get("/");
  expect(await page.text()).toBe("<h1>page</h1>");
  expect(page.headers.get("content-security-policy")).toContain("default-src 'none'");
  const port = rig.gateway.httpPort;
  for (const path of ["/../secret.json", "/%2e%2e/secret.json", "/..%2fsecret.json", "/%00"]) {
    expect((await open(port, path)).statusCode).toBe(404);
  }
  expect((await open(port, "/", { range: "bytes=5-2" })).statusCode).toBe(200);
});

test("another site's Host or Origin is refused", async () => {
  const { httpPort } = (await startRig()).gateway;
  const statusWith = async (headers: OutgoingHttpHeaders) =>
    (await open(httpPort, "/api/nodes", headers)).statusCode;
  expect(await statusWith({ host: "localhost:1" })).toBe(200);
  expect(await statusWith({ host: "[::1]:1" })).toBe(200);
  expect(await statusWith({ host: "127.0.0.1.site.test" })).toBe(403);
  expect(await statusWith({ origin: "http://site.test" })).toBe(403);
  expect(await statusWith({ host: "a b" })).toBe(400);
});

test("beyond loopback, HTTP needs a token that lasts", async () => {
  const dataDir = scratchFolder();
  for (const host of ["127.0.0.1", "::1", "localhost"]) {
    expect(tokenFor(host, dataDir)).toBeUndefined();
  }
  const token = tokenFor("0.0.0.0", dataDir)!;
  expect(tokenFor("pi.test", dataDir)).toBe(token);

  const { port, url } = await serve(idleSources(), token);
  for (const path of ["/", "/api/nodes", "/api/feed", "/metrics", "/?token=wrong"]) {
    expect((await open(port, path)).statusCode).toBe(401);
  }
  const cookie = (await fetch(url)).headers.getSetCookie()[0].split(";")[0];
  for (const headers of [{ cookie }, { authorization: `Bearer ${token}`, host: "pi.test" }]) {
    expect((await open(port, "/api/nodes", headers)).statusCode).toBe(200);
  }
});

test("the feed's WebSocket is guarded as HTTP is, and says when it is full", async () => {
  const { port } = await serve(idleSources(), "secret");
  const connect = (headers = {}) => new WebSocket(`ws://127.0.0.1:${port}/api/feed`, { headers });
  const authorization = "Bearer secret";
  await expect(once(connect(), "open")).rejects.toThrow("401");
  const foreign = connect({ authorization, origin: "http://site.test" });
  await expect(once(foreign, "open")).rejects.toThrow("403");

  const pages = Array.from({ length: PAGES_MAX }, () => connect({ authorization }));
  const [[first]] = await Promise.all(pages.map((page) => once(page, "message")));
  expect(JSON.parse(first)).toMatchObject({ type: "snapshot" });
  expect(String((await once(connect({ authorization }), "close"))[1])).toMatch(/^Too many/);
  pages[0].close();
  await eventually(async () =>
    expect((await open(port, "/api/feed", { authorization })).statusCode).toBe(200),
  );
});

test("a program that offers HTTP/2 gets its answers and its events all the same", async () => {
  const { port } = await serve(idleSources());
  const offer = { connection: "Upgrade", upgrade: "h2c" };
  const read = async (path: string) => {
    const [response] = await once(
      get({ host: "127.0.0.1", port, path, headers: offer }),
      "response",
    );
    return String(
      (
        await once(
          response.on("error", () => {}),
          "data",
        )
      )[0],
    );
  };
  expect(await read("/api/status")).toContain('"era":1');
  expect(await read("/api/feed")).toMatch(/^data: {"type":"snapshot"/);
});

const FAULT = "api/demo/fault?id=lamp&kind=cut";

test("a demo's fault needs POST from its own page, a known kind and a known board", async () => {
  const strike = vi.fn((id: string) => id === "lamp");
  const url = (await startRig({ demo: { strike, list: () => [] } })).gateway.dashboardUrl;
  const own = { origin: new URL(url).origin };
  const statusOf = async (path: string, method: string, headers = {}) =>
    (await fetch(url + path, { method, headers })).status;

  expect(await statusOf(FAULT, "GET", own)).toBe(405);
  expect(await statusOf(FAULT, "POST")).toBe(403);
  expect(await statusOf(FAULT, "POST", { origin: "http://site.test" })).toBe(403);
  expect(await statusOf(FAULT, "POST", { origin: "null" })).toBe(403);
  expect(await statusOf(FAULT.replace("cut", "melt"), "POST", own)).toBe(400);
  expect(strike).not.toHaveBeenCalled();

  expect(await statusOf(FAULT.replace("lamp", "ghost"), "POST", own)).toBe(404);
  expect(await statusOf(FAULT, "POST", own)).toBe(204);
  expect(strike).toHaveBeenLastCalledWith("lamp", "cut");
});

test("a real gateway has no such route", async () => {
  const url = (await startRig()).gateway.dashboardUrl;
  const headers = { origin: new URL(url).origin };
  const posted = await fetch(url + FAULT, { method: "POST", headers });
  expect([posted.status, posted.headers.get("allow")]).toEqual([405, "GET, HEAD"]);
  expect((await fetch(url + FAULT)).status).toBe(404);
  expect(await (await fetch(`${url}api/status`)).json()).not.toHaveProperty("demoFaults");
});
