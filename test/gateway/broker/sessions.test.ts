import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import type { BrokerLimits } from "../../../gateway/services/broker-rules/limits.js";
import { revokeCredentials } from "../../../gateway/data-folder/credentials.js";
import { Thread } from "../../../gateway/sqlite/thread.js";
import { spawnRig } from "../gateway-process.js";
import { scratchFolder, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { bareClient, publish, sleeper, soon, subscribe, timeRequest } from "./bare-client.js";

const DAY_MS = 86_400_000;
const RETAIN = { retain: true };
/** Each counts for just under 1,300 bytes. */
const long = (topic: string, mark: string, fields = {}) =>
  publish(topic, mark.padEnd(1000), fields);
const marks = (client: { texts(): string[] }) => client.texts().map((text) => text.trim());

beforeEach(() => {
  withoutThreads();
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
});

async function start(limits: Partial<BrokerLimits> = {}, dataDir = scratchFolder()) {
  const lines: { msg: string }[] = [];
  const log = pino({}, { write: (line) => void lines.push(JSON.parse(line)) });
  const site = await startRig({ limits, dataDir, log });
  async function restart() {
    await site.gateway.close();
    return start(limits, dataDir);
  }
  const logged = (fields: object) => expect(lines).toContainEqual(expect.objectContaining(fields));
  return { ...site, restart, logged };
}

/** The gateway has run for so much longer, and has swept. */
function run(forMs: number) {
  const now = performance.now.bind(performance);
  const earlier = vi.isMockFunction(performance.now)
    ? performance.now.getMockImplementation()
    : now;
  const spy = vi
    .spyOn(performance, "now")
    .mockImplementation(() => earlier.call(performance) + forMs);
  onTestFinished(() => spy.mockRestore());
  vi.advanceTimersByTime(1000);
}

describe("a kept session", () => {
  test("gets the QoS 1 messages that it missed, until it acknowledges them", async () => {
    const site = await start();
    await sleeper(site, "lamp", "#");
    const server = await bareClient(site, "server");
    await server.exchange(publish("a", "plain", { qos: 0 }), timeRequest("server"));
    await server.deliver(
      publish("a", "1"),
      publish("driftlock/event/server", "[]"),
      publish("b", "2"),
    );
    vi.advanceTimersByTime(1000);

    const first = await bareClient(site, "lamp");
    expect(first.isResumed).toBe(true);
    expect(first.got("publish")).toMatchObject([
      { topic: "a", dup: false },
      { topic: "b", dup: false },
    ]);
    const [one, two] = first.messages();
    await first.exchange({ cmd: "puback", messageId: one.messageId });
    const second = await bareClient(site, "lamp");
    expect(second.messages()).toMatchObject([{ topic: "b", dup: true, messageId: two.messageId }]);
    await second.acknowledgeAll();
    expect((await bareClient(await site.restart(), "lamp")).texts()).toEqual([]);
  });

  test("is its login's own, and ends with a clean login", async () => {
    const site = await start();
    await sleeper(site, "lamp", "a");
    const pump = await bareClient(site, "pump", { clientId: "lamp" });
    await pump.deliver(publish("a", "1"));
    expect([pump.isResumed, pump.texts()]).toEqual([false, []]);
    await (await bareClient(site, "lamp", { clean: true })).leave();
    site.logged({ msg: "Ended a kept session", login: "lamp", cause: "clean-login", messages: 1 });
    const lamp = await bareClient(await site.restart(), "lamp");
    expect([lamp.isResumed, lamp.texts()]).toEqual([false, []]);
  });

  test("keeps an unsubscription, a will and a cleared topic through a restart", async () => {
    const site = await start();
    const lamp = await bareClient(site, "lamp", {}, subscribe("old"), subscribe("gone"));
    await lamp.exchange({ cmd: "unsubscribe", messageId: 1, unsubscriptions: ["old", "never"] });
    await lamp.leave();
    const will = { topic: "gone", payload: "pump", qos: 1 };
    const pump = await bareClient(site, "pump", { will });
    await pump.deliver(publish("set/a", "a", RETAIN), publish("set/b", "b", RETAIN));
    await pump.deliver(publish("set/a", "", RETAIN));

    const next = await site.restart();
    await (await bareClient(next, "pump")).deliver(publish("old", "unheard"));
    expect((await bareClient(next, "lamp", {}, subscribe("set/+"))).texts()).toEqual(["pump", "b"]);
  });

  test.each(["running", "stopped"])(
    "ends when its login is revoked, with the gateway %s",
    async (state) => {
      let site = await start();
      await sleeper(site, "lamp", "a");
      await (await bareClient(site, "server")).deliver(publish("a", "secret"));
      if (state === "stopped") await site.gateway.close();
      revokeCredentials(site.dataDir, "lamp");
      if (state === "stopped") site = await site.restart();
      await soon(() => site.logged({ login: "lamp", cause: "revoked", messages: 1 }));
      expect(await site.metrics()).toContain('discarded_messages_total{cause="revoked"} 1');
      const lamp = await bareClient(site, "lamp");
      expect([lamp.isResumed, lamp.texts()]).toEqual([false, []]);
    },
  );

  test("loses messages after 7 days and ends after 30, counted across restarts", async () => {
    let site = await start();
    await sleeper(site, "lamp", "a");
    await sleeper(site, "pump", "a");
    await (await bareClient(site, "server", { clean: true })).deliver(publish("a", "old"));
    run(6 * DAY_MS);
    site = await site.restart();
    await (await bareClient(site, "server", { clean: true })).deliver(publish("a", "new"));
    run(2 * DAY_MS);
    site.logged({ msg: "Discarded messages", login: "lamp", cause: "expired", messages: 1 });
    expect(await site.metrics()).toContain('discarded_messages_total{cause="expired"} 2');
    const lamp = await bareClient(site, "lamp");
    expect(lamp.texts()).toEqual(["new"]);
    await lamp.leave();
    run(23 * DAY_MS);
    site.logged({ msg: "Ended a kept session", login: "pump", cause: "session-expired" });
    expect((await bareClient(site, "lamp")).isResumed).toBe(true);
    expect((await bareClient(site, "pump")).isResumed).toBe(false);
  });

  test("makes way only for one of its own login's", async () => {
    const site = await start({ sessionsPerLoginMax: 2, sessionsMax: 3 });
    await sleeper(site, "pump", "a");
    for (const clientId of ["1", "2", "3"]) await sleeper(site, "lamp", "a", { clientId });
    site.logged({ login: "lamp", cause: "session-replaced" });
    await sleeper(site, "door", "a");
    site.logged({ login: "door", cause: "sessions" });
    const resumed = [];
    for (const [name, clientId] of [
      ["pump", "pump"],
      ["lamp", "2"],
      ["lamp", "3"],
      ["door", "door"],
    ]) {
      resumed.push((await bareClient(site, name, { clientId })).isResumed);
    }
    expect(resumed).toEqual([true, true, true, false]);
  });
});

describe("a message with no room", () => {
  test.each([
    ["waiting-for-login", { waitingBytesPerReceiverMax: 3000 }],
    ["waiting-from-login", { waitingBytesPerSenderMax: 3000 }],
    ["waiting-in-all", { waitingBytesMax: 3500 }],
  ])(
    "(%s) pushes nothing out, and is acknowledged only once its session has it",
    async (cause, limits) => {
      const site = await start(limits);
      await sleeper(site, "lamp", "a");
      const server = await bareClient(site, "server");
      await server.deliver(long("a", "1"), long("a", "2"));
      const [third, small] = [long("a", "3"), publish("a", "4")];
      server.send(third, small);
      await server.deliver(publish("elsewhere", ""));
      await server.exchange(timeRequest("server"));
      expect([server.ackedIds().length, server.got("publish").length]).toEqual([3, 1]);
      site.logged({ login: "lamp", cause });
      expect(await site.metrics()).toContain("driftlock_held_messages 2");

      const lamp = await bareClient(site, "lamp");
      expect(marks(lamp)).toEqual(["1", "2", "3", "4"]);
      await lamp.acknowledgeAll();
      await server.exchange();
      expect(server.ackedIds().slice(3)).toEqual([third.messageId, small.messageId]);
      expect(await site.metrics()).toContain("driftlock_waiting_messages 0");
    },
  );

  test("is kept once there is room, and withdrawn if its publisher leaves first", async () => {
    const site = await start({ waitingBytesPerSenderMax: 2000 });
    await sleeper(site, "lamp", "lamp");
    await sleeper(site, "pump", "pump");
    const server = await bareClient(site, "server");
    await server.deliver(long("lamp", "1"));
    await server.exchange(long("pump", "2"), long("pump", "3"));
    await (await bareClient(site, "other")).deliver(long("pump", "other"));
    await (await bareClient(site, "lamp")).acknowledgeAll();
    run(1000);
    await soon(() => expect(server.ackedIds()).toHaveLength(2));
    await server.leave();
    expect(marks(await bareClient(site, "pump"))).toEqual(["2", "other"]);
    expect(marks(await bareClient(await site.restart(), "pump"))).toEqual(["2", "other"]);
  });

  test("passes over an abandoned session after ten minutes, but only if another takes it", async () => {
    const site = await start({ waitingBytesPerSenderMax: 2000 });
    await sleeper(site, "panel", "#");
    const logger = await bareClient(site, "logger", {}, subscribe("reading"));
    const lamp = await bareClient(site, "lamp");
    const sent = [
      long("reading", "1"),
      long("reading", "2"),
      long("panel", "3"),
      long("reading", "4"),
    ];
    await lamp.deliver(sent[0]);
    await lamp.exchange(sent[1], sent[2]);
    await logger.exchange();
    await logger.acknowledgeAll();
    run(500_000);
    await lamp.exchange();
    expect(lamp.ackedIds()).toHaveLength(1);
    run(200_000);
    await lamp.exchange(sent[3]);
    await logger.exchange();
    await logger.acknowledgeAll();
    await lamp.exchange();
    expect(lamp.ackedIds()).toEqual([0, 1, 3].map((at) => sent[at].messageId));
    site.logged({ msg: "Discarded messages", login: "panel", cause: "waiting-full" });
    expect(await site.metrics()).toContain('discarded_messages_total{cause="waiting-full"} 2');
    expect(marks(await bareClient(site, "panel"))).toEqual(["1", "3"]);
  });

  test.each([
    ["retained-full", { retainedBytesPerLoginMax: 500 }],
    ["unacknowledged-full", { waitingBytesMax: 500, heldBytesPerLoginMax: 500 }],
  ])(
    "(%s) is refused with all that follows it, and time goes on until the close",
    async (cause, limits) => {
      const site = await start({ ...limits, refusedMsMax: 200 });
      const lamp = await bareClient(site, "lamp", {}, subscribe("a"));
      const server = await bareClient(site, "server");
      server.send(long("a", "1", RETAIN), publish("a", "2"), timeRequest("server"));
      await server.closed;
      expect(server.packets.slice(2)).toMatchObject([{ topic: "driftlock/time/server" }]);
      await lamp.exchange();
      expect(lamp.texts()).toEqual([]);
      site.logged({ login: "server", cause });
    },
  );
});

describe("the disk", () => {
  test("holds up a PUBACK, and neither the delivery nor a time reply behind it", async () => {
    const site = await start();
    await sleeper(site, "lamp", "a");
    const reader = await bareClient(site, "reader", { clean: true }, subscribe("a"));
    const server = await bareClient(site, "server");
    await server.deliver(publish("b", "written", RETAIN));
    const call = vi.mocked(Thread.prototype.call).getMockImplementation()!;
    let finishWrite = () => {};
    const stall = new Promise<void>((resolve) => (finishWrite = resolve));
    onTestFinished(finishWrite);
    vi.mocked(Thread.prototype.call).mockImplementation(async function (this: object, ...values) {
      await stall;
      return call.apply(this, values);
    });
    await server.exchange(publish("a", "1"), timeRequest("server"));
    await reader.exchange();
    expect([server.ackedIds().length, server.got("publish").length, reader.texts()]).toEqual([
      1,
      1,
      ["1"],
    ]);
    finishWrite();
    await soon(() => expect(server.ackedIds()).toHaveLength(2));
  });

  test("has all that was acknowledged after SIGKILL, and when full stops PUBACKs but not time", async () => {
    const site = await spawnRig();
    await sleeper(site, "lamp", "command");
    const server = await bareClient(site, "server");
    const bytes = Buffer.from([0, 255, 128, 10]);
    const texts = Array.from({ length: 12 }, (_, at) => `${at} °C`);
    await server.deliver(
      publish("tür", bytes, RETAIN),
      ...texts.map((text) => publish("command", text)),
    );

    site.limitFiles("100");
    server.send(publish("command", "late"));
    await soon(async () => expect(await site.metrics()).toContain("driftlock_broker_file_ok 0"));
    expect((await site.json("/healthz")).problems).toContain(
      "Messages cannot be kept: the broker's file is full",
    );
    await server.deliver(publish("unheard", ""));
    await server.exchange(timeRequest("server"));
    expect([server.ackedIds().length, server.got("publish").length]).toEqual([14, 1]);
    site.limitFiles("unlimited");
    await soon(() => expect(server.ackedIds()).toHaveLength(15));
    await site.kill();

    const lamp = await bareClient(await start({}, site.dataDir), "lamp", {}, subscribe("tür"));
    expect(lamp.texts().slice(0, -1)).toEqual([...texts, "late"]);
    expect(lamp.messages().at(-1)).toMatchObject({ payload: bytes, retain: true });
  });

  test("is taken over from another gateway, with what both have", async () => {
    const first = await start();
    await sleeper(first, "lamp", "a");
    await (await bareClient(first, "server")).deliver(
      publish("a", "1"),
      publish("b", "old", RETAIN),
    );
    const second = await start({}, first.dataDir);
    const server = await bareClient(second, "server");
    await server.exchange(publish("b", "new", RETAIN));
    expect(server.ackedIds()).toEqual([]);
    await first.gateway.close();
    run(1000);
    await soon(() => expect(server.ackedIds()).toHaveLength(1));
    expect((await bareClient(second, "lamp", {}, subscribe("b"))).texts()).toEqual(["1", "new"]);
  });

  test("with a damaged file is left alone, and time and live messages go on", async () => {
    const dataDir = scratchFolder();
    const path = join(dataDir, "broker.sqlite");
    writeFileSync(path, "not a database".repeat(100));
    const site = await start({}, dataDir);
    site.logged({ err: expect.objectContaining({ message: expect.stringContaining(path) }) });
    const lamp = await bareClient(site, "lamp", {}, subscribe("a"));
    const live = publish("a", "1");
    await lamp.exchange(publish("b", "2", RETAIN), live, timeRequest("lamp"));
    await lamp.acknowledgeAll();
    expect([lamp.ackedIds(), lamp.got("publish").length]).toEqual([[live.messageId], 2]);
    await site.gateway.close();
    expect(readFileSync(path, "utf8")).toBe("not a database".repeat(100));
  });
});
