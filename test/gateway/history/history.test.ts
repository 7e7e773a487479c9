import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { describe, expect, test } from "vitest";
import { History, QUERIES_MAX, QUEUED_MAX } from "../../../gateway/history/history.js";
import { Fleet } from "../../../gateway/services/fleet/fleet.js";
import { EventInbox } from "../../../gateway/site/event-inbox.js";
import { sample } from "../../web/fixtures.js";
import { type clientsOf, eventually, scratchFolder, startRig } from "../rig.js";
import { spawnRig } from "../gateway-process.js";
import { withoutThreads } from "../stand-ins.js";
import { reading, request } from "../wire-samples.js";

type Clients = ReturnType<typeof clientsOf>;
const stateOf = async ({ json }: Clients) => (await json("/api/status")).history;
const sampleCountOf = async ({ json }: Clients) =>
  (await json("/api/history?id=lamp&points=1")).points[0]?.count;

/** Boots "lamp", and has it ask until the history holds two samples. */
async function recordLamp(rig: Clients) {
  const lamp = await rig.login("lamp");
  let reply = await lamp.ask(request({ status: "unsynced" }));
  for (let sequence = 2; sequence <= 4; sequence++) {
    // Samples are stored to the millisecond, and two in one would be one row of a trace.
    await sleep(3);
    const now = reading(reply.era, reply.sentUs / 1000, 5);
    const report = { answered: sequence - 1, roundTripUs: 900, atReceipt: now };
    reply = await lamp.ask(request({ sequence, ...report, atSend: now }));
  }
  await eventually(async () => expect(await sampleCountOf(rig)).toBe(2));
  return lamp;
}

/** A data folder whose gateway heard "lamp" and then stopped. */
async function usedFolder() {
  const rig = await startRig();
  await recordLamp(rig);
  await rig.gateway.close();
  return { dataDir: rig.dataDir, path: join(rig.dataDir, "history.sqlite") };
}

test("boards, samples and timelines survive a restart, in an owner-only file", async () => {
  const { dataDir, path } = await usedFolder();
  expect(statSync(path).mode & 0o777).toBe(0o600);
  const rig = await startRig({ dataDir });
  expect(await rig.rows()).toMatchObject([
    { id: "lamp", online: false, condition: "offline", status: "synced" },
  ]);
  await eventually(async () => {
    const { timeline } = await rig.json("/api/history?id=lamp");
    const words = timeline.map((event: Record<string, string>) => event.condition ?? event.kind);
    // The gateway closed the connection, so the board was never seen to go offline.
    expect(words.slice(0, 4)).toEqual(["era", "boot", "unsynced", "synced"]);
    expect(words.slice(4).sort()).toEqual(["era", "not recorded"]);
  });
  const csv = await rig.get("/api/history.csv?id=lamp");
  expect(csv.headers.get("content-disposition")).toBe('attachment; filename="lamp.csv"');
  expect(await csv.text()).toMatch(/^id,time,.*\nlamp,/);
  expect(await (await rig.get("/api/history.trace.csv?id=lamp")).text()).toMatch(/^time_s.*\n0,/);
});

test("a sample that is completed after a step back stays in the pass of its exchange", async () => {
  withoutThreads();
  const clock = { era: 1, timeMs: 5_000_000, nowMs: () => clock.timeMs, monotonicMs: () => 0 };
  const [fleet, log] = [new Fleet(), pino({ enabled: false })];
  const history = new History({
    dataDir: scratchFolder(),
    fleet,
    eventInbox: new EventInbox(),
    clock,
    log,
  });
  await history.open();
  clock.timeMs += 60_000;
  history.tick(fleet.takeChanges());
  Object.assign(clock, { era: 2, timeMs: 5_010_000 });
  history.addSample(sample("a", 5_050_000), 0);
  history.addSample(sample("a", 5_010_000, { era: 2 }), 0);
  await eventually(async () => {
    history.tick(fleet.takeChanges());
    const range = { id: "a", fromMs: 0, toMs: 6e6 };
    const answer = await history.answer({ format: "json", range, pointsMax: 1 });
    expect(JSON.parse(String(Buffer.from(answer as Uint8Array)))).toMatchObject({
      points: [
        { atMs: 5_050_000, pass: 1 },
        { atMs: 5_010_000, pass: 2 },
      ],
      timeline: [
        { era: 1, pass: 1 },
        { era: 2, pass: 2 },
      ],
    });
  });
  await history.close();
});

test("a bad query is refused with its cause", async () => {
  withoutThreads();
  const rig = await startRig();
  for (const [query, status, cause] of [
    ["", 400, "id must be"],
    ["?id=a'%20OR%201", 400, "id must be"],
    ["?id=a&from=yesterday", 400, "from must be milliseconds"],
    ["?id=a&from=5&to=5", 400, "from must be before to"],
    ["?id=a&points=2001", 400, "points must be"],
    ["?id=a&pass=0", 400, "pass must be"],
    [".trace.csv?id=a", 404, "two samples"],
    ["?id=unknown", 200, '"points":[]'],
  ] as const) {
    const response = await rig.get(`/api/history${query}`);
    expect([response.status, await response.text()]).toEqual([
      status,
      expect.stringContaining(cause),
    ]);
  }
});

describe("time is served, and the file is left as it is, when it", () => {
  const PAGE_BYTES = 8192;
  let soundBytes: Buffer | undefined;
  test.each<[string, (bytes: Buffer) => unknown]>([
    ["is no database", (bytes) => bytes.fill("x")],
    ["has a newer format", (bytes) => bytes.writeUInt32BE(5, 60)],
    ["has a broken page", (bytes) => bytes.fill(0xff, PAGE_BYTES, 2 * PAGE_BYTES)],
    ["has an altered row", (bytes) => bytes.write("X", bytes.lastIndexOf("lastHeardMs"))],
  ])("%s", async (_, damage) => {
    soundBytes ??= readFileSync((await usedFolder()).path);
    const [dataDir, bytes] = [scratchFolder(), Buffer.from(soundBytes)];
    const path = join(dataDir, "history.sqlite");
    damage(bytes);
    writeFileSync(path, bytes);
    const rig = await startRig({ dataDir, historyWritePeriodMs: 0 });
    await eventually(async () => expect(await stateOf(rig)).toBe("damaged"));
    expect(await (await rig.login("a")).ask(request())).toMatchObject({ sequence: 1 });
    expect((await rig.get("/api/history?id=lamp")).status).toBe(503);
    await rig.gateway.close();
    expect(readFileSync(path).equals(bytes)).toBe(true);
  });
});

test("a second gateway on the folder takes the history over when the first stops", async () => {
  const first = await startRig();
  await (await first.login("a")).ask(request());
  const second = await startRig({ dataDir: first.dataDir, historyWritePeriodMs: 0 });
  expect(await stateOf(second)).toBe("in-use");
  await first.gateway.close();
  await eventually(async () => expect(await second.rows()).toMatchObject([{ id: "a" }]));
  expect(await stateOf(second)).toBe("ok");
});

test("queues and queries are bounded while the worker is busy", async () => {
  const clock = { era: 1, nowMs: Date.now, monotonicMs: () => 0 };
  const log = pino({ enabled: false });
  const history = new History({
    dataDir: scratchFolder(),
    fleet: new Fleet(),
    eventInbox: new EventInbox(),
    clock,
    log,
  });
  await history.open();
  for (let index = 0; index < QUEUED_MAX + 7; index++) history.addSample(sample("a", index), 0);
  expect(history.counts.dropped).toBe(7);
  const query = { format: "json", range: { id: "a", fromMs: 0, toMs: 1 }, pointsMax: 1 } as const;
  const answers = await Promise.all(
    Array.from({ length: QUERIES_MAX + 1 }, () => history.answer(query)),
  );
  expect(answers.filter((answer) => "status" in answer)).toMatchObject([{ status: 503 }]);
  await history.close();
});

test("a full disk stops no time and loses nothing, and kill -9 leaves a sound file", async () => {
  const first = await spawnRig({ historyWritePeriodMs: 0 });
  first.limitFiles("1");
  const lamp = await recordLamp(first);
  await eventually(async () => expect(await stateOf(first)).toBe("full"));
  expect(await lamp.ask(request({ sequence: 5 }))).toMatchObject({ sequence: 5 });
  expect(await (await first.login("door")).ask(request())).toMatchObject({ sequence: 1 });
  first.limitFiles("unlimited");
  await eventually(async () => expect(await stateOf(first)).toBe("ok"));
  await first.kill();

  withoutThreads();
  const rig = await startRig({ dataDir: first.dataDir });
  expect(await sampleCountOf(rig)).toBe(2);
  expect(await rig.rows()).toContainEqual(expect.objectContaining({ id: "lamp", online: false }));
  expect(await stateOf(rig)).toBe("ok");
  await eventually(async () => {
    const { timeline } = await rig.json("/api/history?id=lamp");
    const conditions = timeline.flatMap(({ condition }: { condition?: string }) => condition ?? []);
    expect(conditions.slice(-2)).toEqual(["synced", "not recorded"]);
  });
});

test("kill -9 in the middle of a write leaves all of it or none", async () => {
  const path = join(scratchFolder(), "history.sqlite");
  // Long ids make a write outgrow SQLite's cache, so that part of it reaches the file early.
  const store = `import { HistoryStore } from "./dist/gateway/history/store.js";
    const store = new HistoryStore();
    store.open(${JSON.stringify(path)});
    const sampleIds = Array.from({ length: 4000 }, (_, index) => String(index).padStart(900, "b"));
    const news = (atMs) => ({ sampleIds, samples: sampleIds.flatMap(() => [atMs, 0, 1, 0, 2, 2, 1]),
      eras: [], events: [], rows: [], removedIds: [] });`;
  const node = (script: string) => ["--input-type=module", "-e", store + script];
  // The store reads an event's time after it has inserted the samples, and before it commits.
  const writer = spawn(
    process.execPath,
    node(`store.take(news(1)); store.write(1);
      store.take({ ...news(2), events: [["b0", { get atMs() { process.kill(process.pid, "SIGKILL"); } }, 1]] });
      store.write(2);`),
  );
  expect((await once(writer, "exit"))[1]).toBe("SIGKILL");
  expect(statSync(`${path}-journal`).size).toBeGreaterThan(0);
  const tornBytes = statSync(path).size;
  const read = `store.checkIntegrity();
    console.log([sampleIds[0], sampleIds.at(-1)].map((id) => [...store.records({ id, fromMs: 0, toMs: 9 }, 0)].length).join());`;
  expect(String(execFileSync(process.execPath, node(read)))).toBe("1,1\n");
  expect(statSync(path).size).toBeLessThan(tornBytes);
});
