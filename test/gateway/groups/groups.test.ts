import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  GROUP_FORMAT,
  LEASE_MS_MAX,
  NO_OPERATION,
  SEAT_CHANNEL,
} from "../../../firmware/core/group/wire.js";
import { connect, type GroupOptions } from "../../../firmware/client/node.js";
import { TopicRules } from "../../../gateway/services/broker-rules/topic-rules.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { acquire, memberOf, submit } from "../../firmware/client/members.js";
import { closed } from "../../firmware/client/site.js";
import { eventually, scratchFolder, startRig } from "../rig.js";
import { spawnRig } from "../gateway-process.js";
import { stopHostClocks, withoutThreads } from "../stand-ins.js";
import { request } from "../wire-samples.js";

const hello = (leaseMs = LEASE_MS_MAX) =>
  JSON.stringify([
    GROUP_FORMAT,
    "line1",
    7,
    SEAT_CHANNEL,
    5,
    leaseMs,
    0,
    0,
    0,
    [],
    0,
    NO_OPERATION,
  ]);

function startMember({ gateway, dataDir }, id: string, options?: GroupOptions) {
  const broker = `mqtt://127.0.0.1:${gateway.mqttPort}`;
  const clock = connect({ id, broker, dataDir, ...issueCredentials(dataDir, id) });
  onTestFinished(() => closed(clock));
  return memberOf(clock, options);
}

describe("topics", () => {
  test("a login has only its own channel, and nobody publishes as the gateway", () => {
    const rules = new TopicRules("site");
    const topics = ["member/a", "member/b", "witness/a", "witness/b", "groups/line1"];
    const allowed = (may: (topic: string) => boolean) => topics.filter((t) => may(`site/${t}`));
    expect(allowed((topic) => rules.classify("a", topic) !== "forbidden")).toEqual(["member/a"]);
    expect(allowed((topic) => rules.mayRead("a", topic))).toEqual(["witness/a", "groups/line1"]);
    expect(allowed((topic) => rules.mayLeaveWill("a", topic))).toEqual([]);
  });

  test("a wildcard reader sees the group and no channel, and a bad message is counted", async () => {
    withoutThreads();
    const rig = await startRig({ prefix: "a/b" });
    const [lamp, reader] = [await rig.login("lamp"), await rig.login("reader")];
    for (const { client } of [lamp, reader]) await client.subscribeAsync("#");
    lamp.client.publish("a/b/member/lamp", "[1,");
    lamp.client.publish("a/b/member/lamp", hello());
    await eventually(() => expect(lamp.inbox.map((m) => m.topic)).toContain("a/b/witness/lamp"));
    await eventually(() => expect(JSON.parse(reader.inbox[1].text).members[0].id).toBe("lamp"));
    expect(new Set(reader.inbox.map(({ topic }) => topic))).toEqual(
      new Set(["a/b/eras", "a/b/groups/line1"]),
    );
    expect(await rig.metrics()).toContain('{cause="malformed-member"} 1');
  });
});

test("the view has members, the holder, the queue, positions and a clash", async () => {
  withoutThreads();
  const site = await startRig();
  const [a, b, c] = ["a", "b", "c"].map((id) => startMember(site, id, { leaseMs: LEASE_MS_MAX }));
  for (const { counter } of [a, b, c]) await submit(counter, 1);
  const grant = await acquire(b.group, "pump");
  const expectView = (part: object) =>
    eventually(async () => expect(await site.json("/api/groups")).toMatchObject([part]));
  c.group.lock("pump", () => {});
  await expectView({ locks: [{ name: "pump", holder: "b", queue: ["c"] }] });
  // Its command is logged after that request, so its next stamp is the later one.
  await submit(a.counter, 1);
  a.group.lock("pump", () => {});
  await expectView({ locks: [{ holder: "b", queue: ["c", "a"] }] });
  grant.release();
  const twin = await site.login("a", { clientId: "twin" });
  twin.client.publish("driftlock/member/a", hello());
  await expectView({
    name: "line1",
    members: ["a", "b", "c"].map((id) => ({ id, status: "active", clash: id === "a" })),
    locks: [{ holder: "c", queue: ["a"] }],
    replicas: [{ name: "counter", positions: ["a", "b", "c"].map((id) => ({ id, behind: 0 })) }],
  });

  // It joins and then reads nothing.
  (await site.login("d")).client.publish("driftlock/member/d", hello());
  await expectView({
    members: [{}, {}, {}, { id: "d", status: "joining" }],
    replicas: [{ positions: [{ position: 4, behind: 0 }, {}, {}] }],
  });
});

describe("the log file", () => {
  async function usedFolder() {
    const site = await startRig();
    const { counter, clock } = startMember(site, "a");
    await submit(counter, 12345);
    const names = readdirSync(site.dataDir).filter((name) => name.startsWith("groups"));
    const modes = names.map((name) => statSync(join(site.dataDir, name)).mode & 0o777);
    await closed(clock);
    await site.gateway.close();
    return { dataDir: site.dataDir, path: join(site.dataDir, "groups.sqlite"), modes };
  }

  test.skipIf(process.platform === "win32")("is its owner's, and whole after a stop", async () => {
    const { dataDir, modes } = await usedFolder();
    expect(new Set(modes)).toEqual(new Set([0o600]));
    expect(readdirSync(dataDir)).not.toContain("groups.sqlite-journal");
  });

  let soundBytes: Buffer | undefined;
  const edit = (change: (text: string) => string) => (path: string) =>
    writeFileSync(path, change(readFileSync(path, "latin1")), "latin1");
  const setFormat = (format: number) => (path: string) => {
    const database = new Database(path);
    database.exec(`PRAGMA user_version = ${format}`);
    database.close();
  };
  test.each([
    ["other content", edit(() => "not a database ".repeat(50)), "is damaged"],
    ["its end missing", edit((text) => text.slice(0, 5000)), "is damaged"],
    ["a changed digit", edit((text) => text.replaceAll("12345", "12346")), "is damaged"],
    ["a byte that is no text", edit((text) => text.replaceAll("12345", "1234\xff")), "is damaged"],
    ["a newer format", setFormat(3), "has format 3"],
    ["another program's tables", setFormat(0), "has format 0"],
  ])("with %s stops the gateway, and is left alone", async (_name, spoil, cause) => {
    soundBytes ??= readFileSync((await usedFolder()).path);
    const dataDir = scratchFolder();
    const path = join(dataDir, "groups.sqlite");
    writeFileSync(path, soundBytes);
    spoil(path);
    const before = readFileSync(path);
    await expect(startRig({ dataDir })).rejects.toThrow(`${path} ${cause}`);
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  test("has one gateway at a time: a second serves time, and takes over later", async () => {
    const dataDir = scratchFolder();
    const [first, second] = [await startRig({ dataDir }), await startRig({ dataDir })];
    const late = startMember(second, "late", { leaseMs: 1000 });
    await eventually(() => expect(late.clock.status()).toBe("synced"));
    const early = startMember(first, "early", { leaseMs: 1000 });
    await submit(early.counter, 5);
    expect(await second.json("/api/status")).toMatchObject({ groupLog: "in-use" });
    expect([await second.json("/api/groups"), late.counter.state]).toEqual([[], 0]);
    await closed(early.clock);
    await first.gateway.close();
    expect(await submit(late.counter, 1)).toBe(6);
  });
});

test.each([
  ["stall", 1300],
  ["suspend", 3_600_000],
] as const)("after a %s a silent member has a whole lease, and then goes", async (kind, forMs) => {
  withoutThreads();
  const clocks = stopHostClocks();
  const { login, json } = await startRig();
  async function memberIdsAfter(ms: number) {
    await clocks.run(ms);
    return (await json("/api/groups"))[0].members.map(({ id }) => id);
  }
  // The first sweep counts as the end of a stall, and a member is spared only once.
  await clocks.run(500);
  const { client } = await login("lamp");
  await client.publishAsync("driftlock/member/lamp", hello(2000), { qos: 1 });
  expect(await memberIdsAfter(1500)).toEqual(["lamp"]);
  clocks[kind](forMs);
  expect(await memberIdsAfter(2200)).toEqual(["lamp"]);
  expect(await memberIdsAfter(800)).toEqual([]);
});

test("a stop in the midst of commands logs no error, and loses none that was acknowledged", async () => {
  const errors: string[] = [];
  const first = await startRig({
    log: pino({ level: "error" }, { write: (line) => errors.push(line) }),
  });
  const { counter } = startMember(first, "a", { leaseMs: 1000 });
  const next = () => counter.submit(1, (error) => error ?? next());
  next();
  await eventually(() => expect(counter.state).toBeGreaterThan(10));
  await first.gateway.close();
  expect(errors).toEqual([]);
  withoutThreads();
  const second = await startRig({ dataDir: first.dataDir });
  const total = await submit(startMember(second, "b").counter, 0);
  expect([0, 1]).toContain(total - counter.state);
});

describe("the gateway as a process", () => {
  test("an acknowledged command outlives SIGKILL, with no member left to send it again", async () => {
    const countsOf = ({ group }: ReturnType<typeof startMember>) =>
      group.replicate("counts", {}, (all, id: string) => ({ ...all, [id]: (all[id] ?? 0) + 1 }));
    const first = await spawnRig();
    const acknowledged = { a: 0, b: 0, c: 0 };
    const errors: string[] = [];
    const members = Object.keys(acknowledged).map((id) => {
      const member = startMember(first, id, { leaseMs: 1000, guardMs: 100 });
      const counts = countsOf(member);
      const next = () =>
        counts.submit(id, (error) => {
          if (error) return void errors.push(error);
          acknowledged[id] += 1;
          next();
        });
      next();
      return member;
    });
    // Enough for snapshots to have replaced some of them.
    await eventually(() => expect(Math.min(...Object.values(acknowledged))).toBeGreaterThan(50));
    await first.kill();
    expect(errors).toEqual([]);
    await Promise.all(members.map(({ clock }) => closed(clock)));

    withoutThreads();
    const second = await startRig({ dataDir: first.dataDir });
    const state = await submit(countsOf(startMember(second, "newcomer")), "newcomer");
    for (const [id, count] of Object.entries(acknowledged)) {
      // One more may have been logged, and not yet acknowledged.
      expect([0, 1], id).toContain(state[id] - count);
    }
  });

  // The first stops the file from growing, and the second stops even its journal.
  test.runIf(process.platform === "linux").each(["20000", "100"])(
    "with files limited to %s bytes it refuses commands, serves time, and recovers",
    async (bytesMax) => {
      withoutThreads();
      const first = await spawnRig();
      const { group, counter } = startMember(first, "a", { leaseMs: 2000 });
      await submit(counter, 1);
      const twin = await first.login("a", { clientId: "twin" });
      await twin.client.subscribeAsync("driftlock/witness/a");
      first.limitFiles(bytesMax);
      const texts = group.replicate("texts", 0, (count) => count + 1);
      const outcomes: unknown[] = [];
      for (let index = 0; index < 30; index++) {
        texts.submit("x".repeat(600), (error) => outcomes.push(error));
      }
      await eventually(async () =>
        expect(await first.json("/api/status")).toMatchObject({ groupLog: "full" }),
      );
      // By the second refusal, the member has had the first.
      const refusals = () => twin.inbox.filter(({ text }) => text.includes("log full"));
      await eventually(() => expect(refusals().length).toBeGreaterThan(1));
      await expect(submit(counter, 100)).rejects.toBe("log full");
      expect(outcomes.length).toBeLessThan(30);
      expect(await (await first.login("b")).ask(request())).toMatchObject({ sequence: 1 });

      const rival = await startRig({ dataDir: first.dataDir });
      expect(await rival.json("/api/status")).toMatchObject({ groupLog: "in-use" });
      await rival.gateway.close();

      first.limitFiles("unlimited");
      await eventually(() => expect(outcomes).toEqual(Array(30).fill(undefined)));
      expect(await submit(counter, 1)).toBe(2);
      await first.kill();
      const newcomer = startMember(await startRig({ dataDir: first.dataDir }), "c");
      const reread = newcomer.group.replicate("texts", 0, (count) => count + 1);
      await eventually(() => expect([newcomer.counter.state, reread.state]).toEqual([2, 30]));
    },
  );
});
