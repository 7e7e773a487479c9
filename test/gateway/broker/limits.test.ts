import { once } from "node:events";
import { chmodSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { generate } from "mqtt-packet";
import { pino } from "pino";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { Bucket } from "../../../gateway/broker/allowance.js";
import { TURN_PACKETS_MAX } from "../../../gateway/broker/intake.js";
import { DEFAULT_LIMITS } from "../../../gateway/services/broker-rules/limits.js";
import { Refusals, WARNING_RATE } from "../../../gateway/broker/refusals.js";
import { RowOutbox } from "../../../gateway/broker/row-outbox.js";
import { issueCredentials, loadHttpToken } from "../../../gateway/data-folder/credentials.js";
import { refuse } from "../../../gateway/http/access.js";
import { Site } from "../../firmware/espruino/scripted-site.js";
import { eventually, scratchFolder, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { request } from "../wire-samples.js";

beforeEach(withoutThreads);

const publish = (topic: string, payload: string) =>
  generate({ cmd: "publish", topic, payload, qos: 0, dup: false, retain: false });
const times = <Item>(length: number, make: (at: number) => Item) =>
  Array.from({ length }, (_, at) => make(at));
/** It does not refill within a test. */
const only = (burst: number) => ({ perSecond: 1e-3, burst });

function keptLog() {
  const lines: string[] = [];
  return { lines, log: pino({ level: "trace" }, { write: (line) => void lines.push(line) }) };
}

function fakeMonotonicClock() {
  const clock = { nowMs: 0 };
  const spy = vi.spyOn(performance, "now").mockImplementation(() => clock.nowMs);
  onTestFinished(() => spy.mockRestore());
  return clock;
}

describe("rates", () => {
  test("a bucket refills at its rate, up to its burst, and pays off debt first", () => {
    const clock = fakeMonotonicClock();
    const bucket = new Bucket({ perSecond: 10, burst: 3 });
    clock.nowMs = 60_000;
    expect(times(4, () => bucket.take())).toEqual([true, true, true, false]);
    bucket.charge(4);
    expect(bucket.waitMs()).toBe(500);
    clock.nowMs += 500;
    expect(times(2, () => bucket.take())).toEqual([true, false]);
  });

  test("the firmware's ramp and repeats use a small part of a login's requests", () => {
    const site = new Site();
    const board = site.add();
    for (let step = 0; step < 600; step++) {
      site.run(100);
      board.clock.publish("app", "x");
    }
    const inFirstSecond = site.exchanges.filter(({ atMs }) => atMs < 1000);
    expect(inFirstSecond.length).toBeGreaterThan(3);
    expect(site.exchanges.length).toBeLessThan(DEFAULT_LIMITS.requestRate.burst / 10);
    expect(inFirstSecond.length).toBeLessThan(DEFAULT_LIMITS.requestRate.perSecond / 10);
  });

  test("requests past the rate are dropped, across reconnects, for that login alone", async () => {
    const { login, metrics } = await startRig({ limits: { requestRate: only(5) } });
    const replyCounts: number[] = [];
    for (const name of ["lamp", "lamp", "pump"]) {
      const { client, inbox } = await login(name);
      for (let sequence = 1; sequence <= 8; sequence++) {
        await client.publishAsync(`driftlock/sync/${name}`, request({ sequence }), { qos: 1 });
      }
      replyCounts.push(inbox.length);
    }
    expect(replyCounts).toEqual([5, 0, 5]);
    expect(await metrics()).toContain('driftlock_limited_total{cause="request-rate"} 14');
  });

  test("events past the rate are dropped, and another login's are kept", async () => {
    const { login, metrics } = await startRig({ limits: { eventRate: only(3) } });
    for (const node of ["lamp", "pump"]) {
      const { client } = await login(node);
      for (let lamport = 1; lamport <= 5; lamport++) {
        const report = [1, { node, lamport, vector: { [node]: lamport } }, null, 0];
        await client.publishAsync(`driftlock/event/${node}`, JSON.stringify(report), { qos: 1 });
      }
    }
    await eventually(async () => expect(await metrics()).toContain('{outcome="stored"} 6'));
    expect(await metrics()).toContain('{cause="event-rate"} 4');
  });

  test.each([
    ["app packets", "app", { packetRate: only(20) }],
    ["app bytes", "app", { byteRate: only(2000) }],
    ["group messages", "driftlock/member/lamp", { packetRate: only(20) }],
  ])("%s past the rate are not read, and others are served", async (_name, topic, limits) => {
    const { login, openSocket, metrics } = await startRig({ limits });
    const pump = await login("pump");
    await pump.client.subscribeAsync("app");
    const { socket } = await openSocket("lamp");
    socket.write(Buffer.concat(times(500, () => publish(topic, "x".repeat(100)))));
    await eventually(async () => expect(await metrics()).toContain('{cause="slowed"} 1'));
    expect(await pump.ask(request())).toMatchObject({ sequence: 1 });
    async function takenCount() {
      const toWitness = Number(/"malformed-member"} (\d+)/.exec(await metrics())![1]);
      return toWitness + pump.inbox.filter((each) => each.topic === "app").length;
    }
    await eventually(async () => expect(await takenCount()).toBeGreaterThan(15));
    expect(await takenCount()).toBeLessThanOrEqual(20 + TURN_PACKETS_MAX);
  });

  test("a slowed publisher loses nothing, even if it sends all with its login and leaves", async () => {
    const limits = { packetRate: { perSecond: 2000, burst: 10 } };
    const { dataDir, login, openSocket, metrics } = await startRig({ limits });
    const reader = await login("reader");
    await reader.client.subscribeAsync("app");
    const { username, password } = issueCredentials(dataDir, "lamp");
    const texts = times(300, (at) => `${at}`.padEnd(at % 100 === 0 ? 40_000 : 0));
    (await openSocket()).socket.end(
      Buffer.concat([
        generate({ cmd: "connect", clientId: "a", username, password: Buffer.from(password) }),
        ...texts.map((text) => publish("app", text)),
        generate({ cmd: "disconnect" }),
      ]),
    );
    await eventually(() => expect(reader.inbox.length).toBe(texts.length));
    expect(reader.inbox.map(({ text }) => text)).toEqual(texts);
    expect(await metrics()).not.toContain("dropped_connections_total{");
  });

  test("a request is answered in the middle of another login's burst", async () => {
    const { login, openSocket } = await startRig();
    const pump = await login("pump");
    await pump.client.subscribeAsync("app");
    const { socket } = await openSocket("lamp");
    socket.write(Buffer.concat(times(2000, () => publish("app", ""))));
    await new Promise((resolve) => pump.client.once("message", resolve));
    await pump.ask(request());
    expect(pump.inbox.findIndex(({ topic }) => topic !== "app")).toBeLessThan(1000);
  });
});

test("status rows go out a few in each turn, and a waiting one is replaced", async () => {
  const sent: string[] = [];
  const outbox = new RowOutbox((topic, payload) => void sent.push(topic + payload));
  for (const payload of ["old", "new"]) times(20, (at) => outbox.add(`${at}`, payload));
  await new Promise(setImmediate);
  expect(sent.length).toBeLessThan(10);
  await eventually(() => expect(sent).toEqual(times(20, (at) => `${at}new`)));
});

describe("connections", () => {
  test("idle sockets push each other out, and a board at their address gets in", async () => {
    const limits = { pendingLoginsMax: 3, loginMsMax: 600_000 };
    const { login, openSocket } = await startRig({ limits });
    const pump = await login("pump");
    const idle = [];
    for (let count = 0; count < 5; count++) idle.push(await openSocket());
    const lamp = await login("lamp");
    await Promise.all(idle.slice(0, 3).map(({ closed }) => closed));
    for (const board of [pump, lamp])
      expect(await board.ask(request())).toMatchObject({ boot: 77 });
    expect(idle.map(({ socket }) => socket.destroyed)).toEqual([true, true, true, false, false]);
  });

  test("one past the total is closed", async () => {
    const { login, openSocket, metrics } = await startRig({ limits: { connectionsMax: 1 } });
    const lamp = await login("lamp");
    await (await openSocket()).closed;
    expect(await metrics()).toContain('{cause="too-many-connections"} 1');
    expect(await lamp.ask(request())).toMatchObject({ sequence: 1 });
  });

  test("a login has its share, and may still replace one of its own", async () => {
    const { login } = await startRig({ limits: { connectionsPerLoginMax: 2 } });
    const first = await login("lamp", { clientId: "a" });
    await login("lamp", { clientId: "b" });
    await expect(login("lamp", { clientId: "c" })).rejects.toThrow("Server unavailable");
    await login("lamp", { clientId: "a" });
    await first.closed;
    expect((await login("pump")).client.connected).toBe(true);
  });

  test("logins have a rate, which wrong passwords do not use up", async () => {
    const { login } = await startRig({ limits: { loginRate: only(2) } });
    for (let count = 0; count < 3; count++) {
      await expect(login("lamp", { password: "wrong" })).rejects.toThrow("Not authorized");
    }
    await login("lamp");
    const lamp = await login("lamp");
    await expect(login("lamp")).rejects.toThrow("Server unavailable");
    expect(await lamp.ask(request())).toMatchObject({ sequence: 1 });
  });

  test("a filter too many or too long fails, even within one packet", async () => {
    const { openSocket } = await startRig({ limits: { subscriptionsMax: 2 } });
    const { socket } = await openSocket("lamp");
    async function grants(...topics: string[]) {
      const subscriptions = topics.map((topic) => ({ topic, qos: 0 as const }));
      socket.write(generate({ cmd: "subscribe", messageId: 1, subscriptions }));
      const [suback] = await once(socket, "data");
      return [...suback.subarray(4)];
    }
    expect(await grants("x".repeat(513), "a", "b", "c")).toEqual([128, 0, 0, 128]);
    expect(await grants("a", "c")).toEqual([0, 128]);
  });

  test("one login cannot fill the retained store", async () => {
    const { login } = await startRig({ limits: { retainedBytesPerLoginMax: 2000 } });
    const retain = { retain: true, qos: 1 as const };
    const [lamp, pump] = [await login("lamp"), await login("pump")];
    await lamp.client.publishAsync("a", "x".repeat(1000), retain);
    await lamp.client.publishAsync("a", "y".repeat(1000), retain);
    lamp.client.publish("b", "x".repeat(1000), { retain: true });
    await lamp.closed;
    await pump.client.publishAsync("c", "z".repeat(1000), retain);
    await pump.client.subscribeAsync(["a", "b", "c"]);
    await eventually(() => expect(pump.inbox.map(({ text }) => text[0])).toEqual(["y", "z"]));
  });
});

describe("secrets", () => {
  test("no password reaches the log, whichever field it is sent in", async () => {
    const { lines, log } = keptLog();
    const { dataDir, login } = await startRig({ log });
    const { password } = issueCredentials(dataDir, "lamp");
    for (const wrong of [{ username: password, password: "lamp" }, { password: `${password} ` }]) {
      await expect(login("lamp", { ...wrong, clientId: password })).rejects.toThrow("authorized");
    }
    const lamp = await login("lamp");
    lamp.client.publish(`driftlock/${password}`, password);
    await lamp.closed;
    const warnings = lines.map((line) => JSON.parse(line)).filter((line) => "login" in line);
    expect(warnings.map((line) => line.login)).toEqual([null, "lamp", "lamp"]);
    expect(lines.join()).not.toContain(password);
  });

  test("a flood of refusals is counted in full and logged in part", () => {
    const clock = fakeMonotonicClock();
    const { lines, log } = keptLog();
    const counts = { refusedLogins: 0, drops: {} };
    const refusals = new Refusals(counts, log);
    const refuseOne = () => refusals.login({ login: null, address: "::1" }, "wrong-credentials");
    times(WARNING_RATE.burst + 50, refuseOne);
    clock.nowMs += 1000;
    refuseOne();
    expect(counts.refusedLogins).toBe(WARNING_RATE.burst + 51);
    expect(lines.length).toBe(WARNING_RATE.burst + 1);
    expect(JSON.parse(lines.at(-1)!).unlogged).toBe(50);
  });

  test("every file is its owner's alone, SQLite's side files and a restored secret too", async () => {
    const umask = process.umask(0);
    onTestFinished(() => void process.umask(umask));
    const dataDir = scratchFolder();
    issueCredentials(dataDir, "lamp");
    chmodSync(join(dataDir, "secret.json"), 0o644);
    const { login } = await startRig({ dataDir, historyWritePeriodMs: 0 });
    loadHttpToken(dataDir);
    const lamp = await login("lamp");
    await lamp.ask(request());
    lamp.client.publish("driftlock/member/lamp", '[1,"g",1,0,10000,0,0,0,0]');
    const list = () =>
      readdirSync(dataDir, { recursive: true, encoding: "utf8" }).filter(
        (name) => !/^web/.test(name),
      );
    await eventually(() => {
      for (const file of ["groups", "history"]) expect(list().join()).toContain(`${file}.sqlite-`);
    });
    // A draft may be renamed meanwhile.
    const modeOf = (name: string) =>
      statSync(join(dataDir, name), { throwIfNoEntry: false })?.mode ?? 0;
    expect(list().filter((name) => modeOf(name) % 0o100 !== 0)).toEqual([]);
  });

  test("another site's image or frame is refused, and its link is not", () => {
    const statusOf = (site: string, dest: string) =>
      refuse(
        new URL("http://localhost/"),
        { "sec-fetch-site": site, "sec-fetch-dest": dest },
        undefined,
      )?.status;
    expect([statusOf("cross-site", "image"), statusOf("same-site", "iframe")]).toEqual([403, 403]);
    expect(statusOf("cross-site", "document")).toBeUndefined();
    expect(statusOf("same-origin", "empty")).toBeUndefined();
  });
});
