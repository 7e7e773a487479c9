/** What the history and the diagnoses cost at 10,000 boards. Linux only: it reads /proc/self/io. */
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HistoryStore, type News } from "../gateway/history/store.js";
import { Fleet } from "../gateway/services/fleet/fleet.js";
import { TimeService } from "../gateway/services/time-service.js";

const BOARD_COUNT = 10_000;
const INTERVAL_MS = 16_000;
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const START_MS = Date.UTC(2030, 0);
const MINUTES = 70;
const DAYS = 30;

const ids = Array.from({ length: BOARD_COUNT }, (_, index) => `sensor-${10_000 + index}`);
const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
const report = (name: string, value: number): void => console.log(`${name}: ${value.toFixed(2)}`);
const writtenBytes = (): number =>
  Number(/wchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))?.[1]);

function timeMs(work: () => unknown): number {
  const startMs = performance.now();
  work();
  return performance.now() - startMs;
}

function round(atMs: number): News {
  const samples = ids.flatMap(() => [atMs, Math.random(), 2, 11, 4, 3, 1]);
  const eras = [{ era: 1, fromMs: START_MS, toMs: atMs }];
  return { eras, sampleIds: ids, samples, events: [], rows: [], removedIds: [] };
}

function measureFleet(): Fleet {
  const [time, fleet] = [new TimeService(), new Fleet()];
  const rounds = 30;
  let [answerMs, recordMs] = [0, 0];
  for (let sequence = 1; sequence <= rounds; sequence++) {
    const monotonicMs = sequence * INTERVAL_MS;
    const stamp = { era: 1, timeMs: START_MS + monotonicMs, monotonicMs };
    const reading = (offsetMs: number): string => `1,${(stamp.timeMs + offsetMs) * 1000},3000,3000`;
    const request = `1,7,${sequence},synced,0,0,${reading(-2)},${sequence - 1},4000,${reading(2 - INTERVAL_MS)}`;
    let exchanges: ReturnType<TimeService["answer"]>[] = [];
    answerMs += timeMs(() => (exchanges = ids.map(() => time.answer(request, stamp, () => stamp))));
    recordMs += timeMs(() =>
      exchanges.forEach(
        (exchange, index) => exchange && fleet.recordExchange(ids[index], exchange),
      ),
    );
  }
  report("µs to answer a request (baseline)", (1000 * answerMs) / rounds / BOARD_COUNT);
  report("µs to audit and diagnose it", (1000 * recordMs) / rounds / BOARD_COUNT);
  const status = (): unknown => [
    fleet.sweep(0),
    fleet.diagnoses.list(true),
    fleet.skew({ era: 1, timeMs: 0 }),
  ];
  report(
    "ms for a sweep, the diagnoses and the skew",
    timeMs(() => Array.from({ length: 100 }, status)) / 100,
  );
  return fleet;
}

function measureWrites(fleet: Fleet): void {
  const store = new HistoryStore();
  store.open(join(folder, "minutes.sqlite"));
  const startBytes = writtenBytes();
  const writesMs: number[] = [];
  let atMs = START_MS;
  for (let minute = 1; minute <= MINUTES; minute++) {
    const nowMs = START_MS + minute * MINUTE_MS;
    for (; atMs < nowMs; atMs += INTERVAL_MS) store.take({ ...round(atMs), rows: fleet.rows() });
    writesMs.push(timeMs(() => store.write(nowMs)));
  }
  writesMs.sort((one, other) => one - other);
  const gigabytesPerDay = (bytes: number): number => (bytes / 1e9 / MINUTES) * 1440;
  report("GB a day of bare samples (baseline)", (BOARD_COUNT * 24 * DAY_MS) / INTERVAL_MS / 1e9);
  report("GB a day written", gigabytesPerDay(writtenBytes() - startBytes));
  report("ms for a minute's write, median", writesMs[MINUTES / 2]);
  report("ms for the write with an hour's roll-up", writesMs[MINUTES - 1]);
  const range = { id: ids[5000], fromMs: START_MS, toMs: atMs };
  report(
    "ms to read a board's hour",
    timeMs(() => store.history(range, 500)),
  );
  store.close();
}

/** With no room in the finer tiers, the file grows by the daily roll-ups alone. */
function measureDays(): void {
  const path = join(folder, "days.sqlite");
  const store = new HistoryStore([0, 0, Infinity]);
  store.open(path);
  const sizes = Array.from({ length: DAYS + 1 }, (_, day) => {
    store.take(round(START_MS + day * DAY_MS));
    store.write(START_MS + day * DAY_MS);
    return statSync(path).size;
  });
  report("MiB for a year of daily roll-ups", (((sizes[DAYS] - sizes[0]) / DAYS) * 365) / 2 ** 20);
  store.close();
}

measureWrites(measureFleet());
measureDays();
rmSync(folder, { recursive: true });
