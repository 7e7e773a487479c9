/** How far apart three kinds of busy board raise a pin. Arguments: seeds, and minutes after the warmup. */
import { simulate } from "../sim/index.js";

const BOARDS = ["ESP32", "ESP32C3", "ESP8266_4MB"];
const WARMUP_MINUTES = 10;
const [seedCount = 5, minutes = 60] = process.argv.slice(2).map(Number);
const START = "2026-01-01T00:00:00Z";

const offBeatMs = (timeMs: number): number => timeMs - Math.round(timeMs / 1000) * 1000;
const rounded = (ms: number): number => Number(ms.toFixed(3));

async function measure(usesPins: boolean, seed: number): Promise<object> {
  const fromMs = Date.parse(START) + WARMUP_MINUTES * 60_000 + 500;
  const risesBySecond = new Map<number, number[]>();
  const ownErrorsMs: number[] = [];
  const app = "apps/pulse-while-busy.js";
  const nodes = BOARDS.map((board) => ({ id: board, board, app, config: { usesPins } }));
  const { violations } = await simulate(
    { start: START, duration: `${(WARMUP_MINUTES + minutes) * 60 + 0.5}s`, nodes },
    {
      seed,
      baseDir: import.meta.dirname,
      interpreter: process.env.ESPRUINO_BIN,
      onLog(record) {
        if (record.atMs < fromMs) return;
        if ("text" in record && !record.firmware) ownErrorsMs.push(offBeatMs(Number(record.text)));
        if (!("pin" in record) || record.value !== 1) return;
        const second = Math.round(record.atMs / 1000);
        risesBySecond.set(second, [...(risesBySecond.get(second) ?? []), record.atMs]);
      },
    },
  );
  if (violations.length > 0) throw new Error(JSON.stringify(violations));
  const skewsMs = [...risesBySecond.values()]
    .filter((rises) => rises.length === BOARDS.length)
    .map((rises) => Math.max(...rises) - Math.min(...rises))
    .sort((a, b) => a - b);
  return {
    by: usesPins ? "pulseEvery" : "every and digitalPulse",
    seed,
    "seconds missed": minutes * 60 - skewsMs.length,
    "median skew, ms": rounded(skewsMs[skewsMs.length >> 1]),
    "worst skew, ms": rounded(Math.max(...skewsMs)),
    "earliest by own now(), ms": rounded(Math.min(...ownErrorsMs)),
    "latest by own now(), ms": rounded(Math.max(...ownErrorsMs)),
  };
}

const rows = [];
for (const usesPins of [true, false]) {
  for (let seed = 1; seed <= seedCount; seed++) rows.push(await measure(usesPins, seed));
}
console.table(rows);
