import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { pino } from "pino";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { withRig } from "../../bench/rig/rig.js";
import { Site } from "../../bench/rig/site.js";
import { TopicRules } from "../../gateway/broker/topic-rules.js";
import { acquire, memberOf, settingsFor, startMember, submit } from "../host/members.js";
import { startSite } from "../host/site.js";
import { runNode, userProject } from "../host/user-project.js";
import { eventually, scratchFolder, startBench } from "./bench.js";

type Bench = Awaited<ReturnType<typeof startBench>>;
const ask = async (bench: Bench, path: string) => (await bench.get(path)).json();
const hello = (boot = 7, leaseMs = 1000) =>
  JSON.stringify([1, "line1", boot, 5, leaseMs, 0, 0, 0, 0]);
const memberIds = async (bench: Bench) =>
  (await ask(bench, "/api/groups"))[0]?.members.map(({ id }) => id);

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
    const bench = await startBench({ prefix: "a/b" });
    const [lamp, reader] = [await bench.login("lamp"), await bench.login("reader")];
    for (const { client } of [lamp, reader]) await client.subscribeAsync("#");
    lamp.client.publish("a/b/member/lamp", "[1,");
    lamp.client.publish("a/b/member/lamp", hello());
    await eventually(() => expect(lamp.inbox.map((m) => m.topic)).toContain("a/b/witness/lamp"));
    await eventually(() => expect(JSON.parse(reader.inbox[0].text).members[0].id).toBe("lamp"));
    expect(new Set(reader.inbox.map(({ topic }) => topic))).toEqual(new Set(["a/b/groups/line1"]));
    expect(await bench.metrics()).toContain('{cause="malformed-member"} 1');
  });
});

test("the view has members, the holder, the queue, positions and a clash", async () => {
  const site = await startSite();
  const [a, b, c] = ["a", "b", "c"].map((id) => memberOf(site.start(id)));
  for (const { counter } of [a, b, c]) await submit(counter, 1);
  const grant = await acquire(b.group, "pump");
  const expectView = (part: object) =>
    eventually(async () => expect(await ask(site, "/api/groups")).toMatchObject([part]));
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
  (await site.login("d")).client.publish("driftlock/member/d", hello(7, 60_000));
  await expectView({
    members: [{}, {}, {}, { id: "d", status: "joining" }],
    replicas: [{ positions: [{ behind: 0 }, {}, {}, { id: "d", stamp: 0, behind: 4 }] }],
  });
});

describe("the log file", () => {
  async function usedFolder() {
    const site = await startSite();
    const { counter, clock } = memberOf(site.start("a"));
    await submit(counter, 12345);
    const names = readdirSync(site.dataDir).filter((name) => name.startsWith("groups"));
    const modes = names.map((name) => statSync(join(site.dataDir, name)).mode & 0o777);
    clock.close();
    await site.gateway.close();
    return { dataDir: site.dataDir, path: join(site.dataDir, "groups.sqlite"), modes };
  }

  test.skipIf(process.platform === "win32")("is its owner's, and whole after a stop", async () => {
    const { dataDir, modes } = await usedFolder();
    expect(new Set(modes)).toEqual(new Set([0o600]));
    expect(readdirSync(dataDir)).not.toContain("groups.sqlite-journal");
  });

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
    ["a changed digit", edit((text) => text.replaceAll("[12345]", "[12346]")), "is damaged"],
    ["a byte that is no text", edit((text) => text.replaceAll("345]", "34\xff]")), "is damaged"],
    ["a newer format", setFormat(2), "has format 2"],
    ["another program's tables", setFormat(0), "has format 0"],
  ])("with %s stops the gateway, and is left alone", async (_name, spoil, cause) => {
    const { dataDir, path } = await usedFolder();
    spoil(path);
    const before = readFileSync(path);
    await expect(startBench({ dataDir })).rejects.toThrow(`${path} ${cause}`);
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  test("has one gateway at a time: a second serves time, and takes over later", async () => {
    const dataDir = scratchFolder();
    const [first, second] = [await startSite({ dataDir }), await startSite({ dataDir })];
    const late = memberOf(await second.synced("late"));
    const early = memberOf(first.start("early"));
    await submit(early.counter, 5);
    expect(await ask(second, "/api/status")).toMatchObject({ groupLog: "in-use" });
    expect([await ask(second, "/api/groups"), late.counter.state]).toEqual([[], 0]);
    await new Promise<void>((done) => early.clock.close({}, done));
    await first.gateway.close();
    expect(await submit(late.counter, 1)).toBe(6);
  });
});

test.each([
  ["a stall", () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1300)],
  [
    "a suspend",
    () => {
      const realNow = Date.now;
      const spy = vi.spyOn(Date, "now").mockImplementation(() => realNow() + 3_600_000);
      onTestFinished(() => spy.mockRestore());
    },
  ],
])("after %s a silent member has a whole lease, and then goes", async (_name, interrupt) => {
  const bench = await startBench();
  (await bench.login("lamp")).client.publish("driftlock/member/lamp", hello(7, 2000));
  await eventually(async () => expect(await memberIds(bench)).toEqual(["lamp"]));
  await sleep(600);
  interrupt();
  const resumedMs = performance.now();
  await eventually(async () => expect(await memberIds(bench)).toEqual([]));
  expect(performance.now() - resumedMs).toBeGreaterThan(2000);
});

test("a stop in the midst of commands logs no error, and loses none that was acknowledged", async () => {
  const errors: string[] = [];
  const first = await startSite({
    log: pino({ level: "error" }, { write: (line) => errors.push(line) }),
  });
  const { counter } = memberOf(first.start("a"), { leaseMs: 1000 });
  const next = () => counter.submit(1, (error) => error ?? next());
  next();
  await eventually(() => expect(counter.state).toBeGreaterThan(10));
  await first.gateway.close();
  expect(errors).toEqual([]);
  const second = await startSite({ dataDir: first.dataDir });
  const total = await submit(memberOf(second.start("b")).counter, 0);
  expect([0, 1]).toContain(total - counter.state);
});

describe("the gateway as a process", () => {
  const SUBMITTERS = `
    import { attach, connect, join } from "driftlock/client";
    for (const settings of JSON.parse(process.argv[2])) {
      const group = join(attach(connect(settings)), "line1", { leaseMs: 1000, guardMs: 100 });
      const counts = group.replicate("counts", {}, (all, id) => ({ ...all, [id]: (all[id] ?? 0) + 1 }));
      const next = () => counts.submit(settings.id, (error) => {
        console.log(error ?? settings.id);
        next();
      });
      next();
    }`;

  test("an acknowledged command outlives SIGKILL of the gateway and of every member", () =>
    withRig(async (rig) => {
      const site = new Site(rig);
      await site.startGateway();
      const ids = ["a", "b", "c"];
      const settings = ids.map((id) => settingsFor(site, id));
      const members = runNode(userProject({ "main.js": SUBMITTERS }), [
        "main.js",
        JSON.stringify(settings),
      ]);
      rig.defer(() => members.child.kill("SIGKILL"));
      const ended = members.catch((error) => error.stdout as string);
      let output = "";
      members.child.stdout!.on("data", (text) => (output += text));
      // Enough for snapshots to have replaced some of them.
      await eventually(() => expect(output.split("\n").length).toBeGreaterThan(150));
      const killed = site.killGateway();
      members.child.kill("SIGKILL");
      await killed;
      const acknowledged = String(await ended)
        .trim()
        .split("\n");
      expect(new Set(acknowledged)).toEqual(new Set(ids));

      await site.startGateway();
      const counts = startMember(site, "newcomer").group.replicate("counts", {}, (all, id) => ({
        ...all,
        [id as string]: (all[id] ?? 0) + 1,
      }));
      const state = await submit(counts, "newcomer");
      for (const id of ids) {
        // One more may have been logged, and not yet acknowledged.
        const extra = state[id] - acknowledged.filter((line) => line === id).length;
        expect([0, 1], id).toContain(extra);
      }
    }));

  // The first stops the file from growing, and the second stops even its journal.
  test.runIf(process.platform === "linux").each(["20000", "100"])(
    "with files limited to %s bytes it refuses commands, serves time, and recovers",
    (bytesMax) =>
      withRig(async (rig) => {
        const site = new Site(rig);
        await site.startGateway();
        const limitFiles = (bytes: string) =>
          execFileSync("prlimit", [`--pid=${site["gateway"]!.pid}`, `--fsize=${bytes}:`]);
        const { group, counter } = startMember(site, "a", { leaseMs: 2000 });
        await submit(counter, 1);
        limitFiles(bytesMax);
        const texts = group.replicate("texts", 0, (count) => count + 1);
        const outcomes: unknown[] = [];
        for (let index = 0; index < 30; index++) {
          texts.submit("x".repeat(600), (error) => outcomes.push(error));
        }
        await eventually(async () =>
          expect(await site.ask("/api/status")).toMatchObject({ groupLog: "full" }),
        );
        await eventually(() => expect(group["linkedMember"].refusal).toBe("log full"));
        await expect(submit(counter, 100)).rejects.toBe("log full");
        expect(outcomes.length).toBeLessThan(30);
        const { clock } = startMember(site, "b");
        await eventually(() => expect(clock.status()).toBe("synced"));
        clock.close();

        const rival = await startBench({ dataDir: site["dataDir"] });
        expect(await ask(rival, "/api/status")).toMatchObject({ groupLog: "in-use" });
        await rival.gateway.close();

        limitFiles("unlimited");
        await eventually(() => expect(outcomes).toEqual(Array(30).fill(undefined)));
        expect(await submit(counter, 1)).toBe(2);
        await site.killGateway();
        await site.startGateway();
        const newcomer = startMember(site, "c");
        const reread = newcomer.group.replicate("texts", 0, (count) => count + 1);
        await eventually(() => expect([newcomer.counter.state, reread.state]).toEqual([2, 30]));
      }),
  );
});
