/** The outbox's wear on flash, its pace in draining, and what draining does to the clock. Argument: seeds. */
import type { Storage } from "../sim/boards/espruino/storage.js";
import { type RunOptions, simulate } from "../sim/campaign/simulate.js";
import type { Sample } from "../sim/results/figures/sample.js";
import { resolveScenario } from "../sim/scenario/resolve.js";
import { median } from "./rig/statistics.js";

const [seedCount = 5] = process.argv.slice(2).map(Number);
const BOARDS = ["ESP8266_4MB", "ESP32"];
const ERASE_CYCLES = 100_000;
const MINUTES_PER_YEAR = 525_960;
const WEAR_COUNT = 12_000;
const OUTAGE_S = 400;
/** Nearly a full outbox. */
const BACKLOGS: Record<string, number> = { ESP8266_4MB: 800, ESP32: 3600 };

const rounded = (value: number): number => Number(value.toPrecision(3));

async function run(
  board: string,
  config: object,
  scenario: object,
  options: RunOptions,
): Promise<void> {
  const nodes = [{ id: "sensor-1", board, app: "apps/log-readings.js", config }];
  const resolved = await resolveScenario({ nodes, ...scenario }, import.meta.dirname);
  const { violations } = simulate(resolved, options);
  if (violations.length > 0) throw new Error(JSON.stringify(violations));
}

async function measureWear(board: string): Promise<object> {
  const storages: Storage[] = [];
  const observe: RunOptions["observe"] = (world) => [
    { ended: () => void storages.push(world.nodes[0].board.storage as Storage) },
  ];
  const duration = `${WEAR_COUNT * 1.2}s`;
  await run(board, { count: WEAR_COUNT, periodMs: 1000 }, { duration }, { observe });
  const [{ writtenBytes, erasedPages, compactions }] = storages;
  return {
    board,
    "bytes written for each": rounded(writtenBytes / WEAR_COUNT),
    "pages erased for each": rounded(erasedPages / WEAR_COUNT),
    "messages for each compaction": rounded(WEAR_COUNT / compactions),
    "years at one a minute": rounded((ERASE_CYCLES * WEAR_COUNT) / compactions / MINUTES_PER_YEAR),
  };
}

/** An idle board has the same outage, and is judged over the same seconds. */
async function measureDrain(board: string): Promise<object[]> {
  const rates: number[] = [];
  const kinds = [BACKLOGS[board], 0].map((count) => ({
    count,
    errorsMs: [] as number[],
    boundsMs: [] as number[],
  }));
  for (let seed = 1; seed <= seedCount; seed++) {
    const arrivalsS: number[] = [];
    for (const { count, errorsMs, boundsMs } of kinds) {
      const samples: Sample[] = [];
      const start = "2026-01-01T00:00:00Z";
      await run(
        board,
        { count, periodMs: 50 },
        { start, duration: "15min", faults: [{ kind: "outage", at: "0s", for: `${OUTAGE_S}s` }] },
        {
          seed,
          onLog: (record) => {
            if ("topic" in record) arrivalsS.push((record.atMs - Date.parse(start)) / 1000);
          },
          onSample: (sample) => samples.push(sample),
        },
      );
      for (const { atMs, errorMs, earliestMs, latestMs } of samples) {
        if (atMs / 1000 < arrivalsS[0] || atMs / 1000 > (arrivalsS.at(-1) as number)) continue;
        if (latestMs === undefined) continue;
        errorsMs.push(Math.abs(errorMs as number));
        boundsMs.push((latestMs - (earliestMs as number)) / 2);
      }
    }
    rates.push(arrivalsS.length / ((arrivalsS.at(-1) as number) - arrivalsS[0]));
  }
  return kinds.map(({ count, errorsMs, boundsMs }) => ({
    board,
    backlog: count,
    "messages a second": count && rounded(median(rates)),
    "median error, ms": rounded(median(errorsMs)),
    "worst error, ms": rounded(Math.max(...errorsMs)),
    "median bound, ms": rounded(median(boundsMs)),
    "worst bound, ms": rounded(Math.max(...boundsMs)),
  }));
}

console.table(await Promise.all(BOARDS.map(measureWear)));
console.table((await Promise.all(BOARDS.map(measureDrain))).flat());
