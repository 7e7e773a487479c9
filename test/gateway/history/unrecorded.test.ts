import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { History } from "../../../gateway/history/history.js";
import { BOARD_SAMPLES_MAX } from "../../../gateway/history/store.js";
import type { BoardHistory } from "../../../gateway/history/types.js";
import { Fleet } from "../../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../../gateway/services/time-service.js";
import { EventInbox } from "../../../gateway/site/event-inbox.js";
import { OwnedFile } from "../../../gateway/sqlite/owned-file.js";
import { scratchFolder } from "../../support/scratch.js";
import { sample } from "../../web/fixtures.js";
import { withoutThreads } from "../stand-ins.js";
import { reading, request } from "../wire-samples.js";

const START_MS = Date.UTC(2030, 0, 1, 12);
const YEAR_S = 365 * 86_400;

/** A fleet and its history on a clock that the test moves. Times are seconds from the start. */
async function startRun(era: number, second: number, file?: Buffer) {
  withoutThreads();
  const dataDir = scratchFolder();
  const path = join(dataDir, "history.sqlite");
  if (file) writeFileSync(path, file);
  const now = { era, timeMs: START_MS + second * 1000, monotonicMs: second * 1000 };
  const clock = { era, nowMs: () => now.timeMs, monotonicMs: () => now.monotonicMs };
  const [fleet, time, log] = [new Fleet(), new TimeService(), pino({ enabled: false })];
  const eventInbox = new EventInbox();
  const history = new History({ dataDir, fleet, eventInbox, clock, log, writePeriodMs: 0 });
  await history.open();
  onTestFinished(() => history.close());

  function moveTo(second: number) {
    Object.assign(now, {
      era: clock.era,
      timeMs: START_MS + second * 1000,
      monotonicMs: second * 1000,
    });
  }
  async function tick() {
    fleet.sweep(now.monotonicMs, now.timeMs);
    history.tick(fleet.takeChanges());
    await new Promise(setImmediate);
  }
  /** Each of the boards asks every ten seconds. */
  async function run(fromS: number, toS: number, ids = ["lamp"]) {
    for (let second = fromS; second <= toS; second += 10) {
      moveTo(second);
      const sequence = second / 10 + 2;
      const payload = request({
        sequence,
        answered: sequence - 1,
        roundTripUs: 900,
        atSend: reading(now.era, now.timeMs, 5),
        atReceipt: reading(now.era, now.timeMs - 10_000, 5),
      });
      for (const id of ids)
        fleet.recordExchange(
          id,
          time.answer(payload, { ...now }, () => ({ ...now })),
        );
      await tick();
    }
  }
  async function ask(format: "json" | "csv" | "trace", id = "lamp", fromS = -YEAR_S, toS?: number) {
    const toMs = toS === undefined ? now.timeMs : START_MS + toS * 1000;
    const range = { id, fromMs: START_MS + fromS * 1000, toMs };
    return String(
      Buffer.from(
        (await history.answer({ format, range, pointsMax: 500, fits: true })) as Uint8Array,
      ),
    );
  }
  const read = async (id?: string, fromS?: number, toS?: number): Promise<BoardHistory> =>
    JSON.parse(await ask("json", id, fromS, toS));
  const conditions = async (id?: string) =>
    (await read(id)).timeline
      .filter((event) => event.kind === "condition")
      .map(({ condition, atMs }) => `${(atMs - START_MS) / 1000} ${condition}`);
  return { clock, fleet, history, run, ask, read, conditions, crash: () => readFileSync(path) };
}

async function afterCrash() {
  const first = await startRun(1, 0);
  await first.run(0, 30, ["lamp", "dead"]);
  await first.run(40, 60);
  const second = await startRun(2, 195, first.crash());
  await second.run(200, 300);
  return second;
}

test("a crash is not recorded, and only a board that stays away is offline, from the restart", async () => {
  const { conditions, fleet, read } = await afterCrash();
  expect(await conditions()).toEqual(["0 synced", "60 not recorded", "200 synced"]);
  expect(await conditions("dead")).toEqual(["0 synced", "60 not recorded", "195 offline"]);
  expect(fleet.row("dead").conditionSinceMs).toBe(START_MS + 195_000);
  expect(await conditions("stranger")).toEqual([]);
  expect(await read("lamp", 100, 150)).toMatchObject({
    conditionAtStart: "not recorded",
    timeline: [],
  });
});

test("the exports name the gap, and a trace invents no link for it", async () => {
  const { ask } = await afterCrash();
  const rows = parse<Record<string, string>>(await ask("csv"), { columns: true });
  expect(rows.filter(({ note }) => note !== "")).toMatchObject([
    {
      time: "2030-01-01T12:01:00.000Z",
      span_s: "140",
      samples: "0",
      error_mean_ms: "",
      note: "not recorded",
    },
  ]);
  const timesS = (await ask("trace")).match(/^\d+/gm).map(Number);
  expect(timesS.slice(4, 8)).toEqual([40, 50, 66, 76]);
});

test("a suspend is not recorded, and the board's condition goes on after it", async () => {
  const { clock, fleet, run, conditions } = await startRun(1, 0);
  await run(0, 30);
  clock.era = 2;
  fleet.excuseSilence(470_000);
  await run(500, 500, []);
  await run(510, 520);
  expect(await conditions()).toEqual(["0 synced", "30 not recorded", "500 synced"]);
});

test("what found no room while the disk was full is not recorded", async () => {
  const { history, run, conditions } = await startRun(1, 0);
  await run(0, 100);
  const disk = vi.spyOn(OwnedFile.prototype, "transact").mockImplementation(() => {
    throw Object.assign(new Error("disk is full"), { code: "SQLITE_FULL" });
  });
  onTestFinished(() => disk.mockRestore());
  for (let room = BOARD_SAMPLES_MAX; room > 90; room--) {
    history.addSample(sample("lamp", START_MS + 100_000), 0);
  }
  await run(110, 1200);
  expect(await conditions()).toEqual(["0 synced", "1000 not recorded"]);
  await run(1210, 1300, []);
  disk.mockRestore();
  await run(1310, 1320, []);
  expect(await conditions()).toEqual(["0 synced", "1000 not recorded", "1310 offline"]);
});

test("five minutes of history keep every sample in a range of a year", async () => {
  const { run, read } = await startRun(1, 0);
  await run(0, 300);
  expect((await read()).points.map(({ count }) => count)).toEqual(Array(30).fill(1));
});
