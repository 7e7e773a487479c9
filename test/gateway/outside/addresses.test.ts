/** Moving between addresses. Forwarders to one broker stand for the nodes of a cluster. */
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { Aedes } from "aedes";
import { pino } from "pino";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { portOf } from "../../../firmware/client/clock.js";
import { sendRequest } from "../../../firmware/core/prober.js";
import { connect } from "../../../firmware/client/node.js";
import { closed, next, startSite } from "../../firmware/client/site.js";
import { eventually, scratchFolder, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { startForwarder } from "./forwarder.js";

beforeEach(withoutThreads);

const deadUrl = async () => `mqtt://127.0.0.1:${await lastingPort()}`;

async function startBroker(givenPort = 0) {
  const aedes = await Aedes.createBroker();
  const server = createServer(aedes.handle).listen(givenPort, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => aedes.close(() => void server.close()));
  const { port } = server.address() as AddressInfo;
  return { aedes, url: `mqtt://127.0.0.1:${port}`, addNode: () => startForwarder(() => port) };
}

async function startGateway(urls: string[]) {
  const lines: string[] = [];
  const log = pino({}, { write: (line) => void lines.push(line) });
  const outside = { urls, username: "gateway", password: "hunter2", leaseMs: 1000 };
  const rig = await startRig({ outside, log });
  const states = async () => (await rig.json("/api/status")).brokers.map(({ state }) => state);
  const problems = async () => (await rig.json("/healthz")).problems ?? [];
  return { ...rig, lines, states, problems };
}

function startClient(broker: string[]) {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const clock = connect({ id: "server", broker, dataDir: scratchFolder() });
  onTestFinished(() => closed(clock).finally(() => warn.mockRestore()));
  return { clock, warnings: () => warn.mock.calls.join("\n") };
}

test("the gateway passes over a dead address, and leaves one that closes or falls silent", async () => {
  const broker = await startBroker();
  const [closing, freezing] = [await broker.addNode(), await broker.addNode()];
  const urls = [await deadUrl(), closing.url, freezing.url, broker.url];
  const { gateway, states, problems, lines } = await startGateway(urls);
  expect(gateway.brokerUrl).toBe(closing.url);
  const untilServing = (expected: string) =>
    eventually(async () =>
      expect([(await states()).join(), await problems()]).toEqual([expected, []]),
    );
  await untilServing("unreachable,in use,ready,ready");
  closing.close();
  await untilServing("unreachable,unreachable,in use,ready");
  freezing.freeze();
  await untilServing("unreachable,unreachable,unreachable,in use");
  expect(lines.join()).toContain(`"broker":"${broker.url}","msg":"Connected to the broker"`);
  expect(lines.join()).toContain("does not return the gateway's claim");
  expect(lines.join()).not.toContain("hunter2");
});

test("a start with every address dead names each", async () => {
  const urls = [await deadUrl(), await deadUrl()];
  await expect(startGateway(urls)).rejects.toThrow(new RegExp(urls.join(".*ECONNREFUSED.*\n.*")));
});

test("unrelated brokers are refused at the start, before either has a claim", async () => {
  const [ours, other] = [await startBroker(), await startBroker()];
  const retained: string[] = [];
  for (const { aedes } of [ours, other]) {
    aedes.on("publish", ({ retain, topic }) => retain && retained.push(topic));
  }
  await expect(startGateway([ours.url, other.url])).rejects.toThrow(
    `${other.url} gets no messages from ${ours.url}`,
  );
  expect(retained).toEqual([]);
});

test("an unrelated broker that comes up later is reported, and never moved to", async () => {
  const ours = await (await startBroker()).addNode();
  const lateUrl = await deadUrl();
  const { states, problems } = await startGateway([ours.url, lateUrl]);
  await startBroker(Number(new URL(lateUrl).port));
  await eventually(async () => expect((await problems()).join()).toContain("unrelated"));
  ours.close();
  await eventually(async () => expect(await states()).toEqual(["unreachable", "apart"]));
});

test("a client passes over a dead address, and leaves one that closes or falls silent", async () => {
  const broker = await startBroker();
  const [closing, freezing] = [await broker.addNode(), await broker.addNode()];
  await startGateway([broker.url]);
  const urls = [await deadUrl(), closing.url, freezing.url, broker.url];
  const { clock, warnings } = startClient(urls.map((url) => url.replace("//", "//me:hunter2@")));
  await next(clock, "sync");
  for (const fault of [closing.close, freezing.freeze]) {
    fault();
    await next(clock, "connect");
    await next(clock, "sync");
  }
  expect(warnings().split("\n")).toEqual([
    expect.stringContaining(`${urls[0]}: connect ECONNREFUSED`),
    ...urls.slice(1).map((url) => `driftlock: server: moved to ${url}`),
  ]);
});

test("a list of WebSocket addresses works too", async () => {
  const { gateway, start } = await startSite({
    listeners: { webSocket: { port: 0, origins: [] } },
  });
  const ports = [await lastingPort(), gateway.listenerPorts.webSocket];
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  await next(start("panel", { broker: ports.map((port) => `ws://127.0.0.1:${port}`) }), "sync");
  expect(warn).toHaveBeenLastCalledWith(`driftlock: panel: moved to ws://127.0.0.1:${ports[1]}`);
});

test("a client says so when an address leads to no gateway, and tries the next", async () => {
  const [other, ours] = [await startBroker(), await startBroker()];
  const { clock, warnings } = startClient([other.url, ours.url]);
  await Promise.all([next(clock, "connect"), startGateway([ours.url])]);
  const synced = next(clock, "sync");
  // As the time-out of each request does.
  for (let count = 0; count < 2; count++) sendRequest(portOf(clock).state);
  await synced;
  expect(warnings()).toContain(`no gateway answers through ${other.url}`);
});

test.each([
  [[], "empty list"],
  [["mqtt://127.0.0.1:1", ""], "broker"],
  [["mqtt://127.0.0.1:1", 7], "a list of them"],
  [["mqtt://127.0.0.1:1", "127.0.0.2:1883"], "must start with"],
  [["mqtt://127.0.0.1:1", "mqtt://127.0.0.1:1/"], "lists mqtt://127.0.0.1:1 twice"],
  [["mqtt://127.0.0.1:1", "mqtts://127.0.0.2:1"], "same scheme"],
  [["mqtt://me:hunter2@127.0.0.1:1", "mqtt://me:other@127.0.0.2:1"], "same login"],
  [["ws://127.0.0.1:1/mqtt", "ws://127.0.0.2:1/?key=hunter2"], "same path"],
])("a client refuses the list %j", (broker, cause) => {
  const start = () => connect({ id: "server", broker: broker as string[] });
  expect(start).toThrow(cause);
  expect(start).not.toThrow("hunter2");
});
