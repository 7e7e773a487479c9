import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DEFAULT_FOLDER, loadFolder } from "../../benchmarks/accuracy/conditions.js";
import { firstBoundWaitsMs } from "../../benchmarks/accuracy/first-bound.js";
import { replay } from "../../benchmarks/accuracy/replay.js";
import {
  chronyTargets,
  firstBoundTarget,
  isMet,
  promiseTargets,
  type Target,
} from "../../benchmarks/accuracy/targets.js";
import { InputError } from "../../input/input-error.js";
import { sabotaged } from "../sim/run.js";

const missed = (targets: Target[]) => targets.filter((target) => !isMet(target));

/** Twenty minutes of one rate and one pair of delays. */
const trace = (row: string) => `time_s,freq_ppm,up_ms,down_ms\n0,${row}\n600,${row}\n`;

function folderOf(files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-accuracy-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

function chronyJson(figureMs: number): string {
  const rating = { tolerancePpm: 100, stabilityPpm: 20 };
  const figures = { defaultRmsMs: figureMs, tunedRmsMs: figureMs, statedMaxErrorMs: figureMs };
  return JSON.stringify({ attic: { rating, ...figures } });
}

test("the 24 traces meet every target", async () => {
  const conditions = await loadFolder(DEFAULT_FOLDER);
  expect(conditions.map(({ scenarios }) => scenarios.length)).toEqual(Array(8).fill(3));
  const all = conditions.map((condition) => replay(condition, [1]));
  expect(all.flatMap(({ violations }) => violations)).toEqual([]);
  expect(chronyTargets(all)).toHaveLength(5);
  expect(missed([...promiseTargets(all), ...chronyTargets(all)])).toEqual([]);
  expect(Math.max(...all.map(({ requestsMax }) => requestsMax))).toBeLessThanOrEqual(910);
});

test("a new board on quiet Wi-Fi has a bound under 10 ms within 2 s", async () => {
  const waitsMs = await firstBoundWaitsMs(100);
  expect(Math.min(...waitsMs)).toBeGreaterThan(2);
  expect(missed([firstBoundTarget(waitsMs)])).toEqual([]);
});

test("a user's traces need no chrony.json, and give the figures that arithmetic does", async () => {
  const folder = folderOf({
    "lopsided-1.csv": trace("0,9,1"),
    "lopsided-2.csv": trace("0,1,7"),
    "fast crystal.CSV": trace("100,1,1"),
    "notes.txt": "",
  });
  const all = (await loadFolder(folder)).map((condition) => replay(condition, [1, 2]));
  const [fast, lopsided] = all;
  expect(all.map(({ name }) => name)).toEqual(["fast crystal", "lopsided"]);
  // Half of each asymmetry is error, for any two-way method.
  expect(lopsided.rmsMs).toBeCloseTo(Math.sqrt((4 ** 2 + 3 ** 2) / 2), 1);
  expect(lopsided.sntpRmsMs).toBeCloseTo(Math.sqrt((4 ** 2 + 3 ** 2) / 2), 2);
  // With no learned rate, the error is a sawtooth that climbs to 1.6 ms.
  expect(fast.sntpRmsMs).toBeCloseTo(1.6 / Math.sqrt(3), 1);
  expect(fast.rmsMs).toBeLessThan(0.05);
  expect([...chronyTargets(all), ...missed(promiseTargets(all))]).toEqual([]);
});

test("a better chrony makes each ratio miss", async () => {
  const folder = folderOf({ "attic.csv": trace("0,3,1"), "chrony.json": chronyJson(0.5) });
  const [condition] = await loadFolder(folder);
  expect(missed(chronyTargets([replay(condition, [1])]))).toHaveLength(4);
});

test.each([
  [
    "misses",
    "clock.bounds = function () { var b = real.bounds(); if (b) b.earliest += 50; return b; };",
  ],
  ["unanswered", "clock.bounds = function () {};"],
  [
    "backwardSteps",
    "clock.now = function () { return real.now() && real.now() - (getTime() > 700) * 5000; };",
  ],
] as const)("a sabotaged clock shows in %s", async (count, edit) => {
  const [condition] = await loadFolder(folderOf({ "attic.csv": trace("0,1,1") }));
  const figures = replay(condition, [1], sabotaged(edit).modules);
  expect(figures[count]).toBeGreaterThan(0);
  expect(missed(promiseTargets([figures])).length).toBeGreaterThanOrEqual(2);
});

test.each<[Record<string, string>, RegExp]>([
  [{}, /No \.csv/],
  [{ "a.csv": "time_s,freq_ppm,up_ms,down_ms\n0,0,1,1\n" }, /a\.csv: .*past the warmup/],
  [{ "a.csv": "time_s,freq_ppm,up_ms,down_ms\n0,0,1,1\n9,0,1,1\n" }, /a\.csv: .*past the warmup/],
  [{ "a.csv": trace("0,x,1") }, /a\.csv:2: up_ms/],
  [{ "a.csv.gz": "not gzip" }, /a\.csv\.gz: /],
  [{ "a.csv": trace("0,1,1"), "chrony.json": "{" }, /chrony\.json: /],
  [{ "a.csv": trace("0,1,1"), "chrony.json": chronyJson(1) }, /chrony\.json lacks "a"/],
  [{ "attic.csv": trace("0,1,1"), "chrony.json": chronyJson(0) }, /attic\.defaultRmsMs/],
])("a bad folder is refused with its cause: %#", async (files, cause) => {
  const error = await loadFolder(folderOf(files)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(cause);
});
