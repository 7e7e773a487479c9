/** The recipes that end in `driftlock sim`. */
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import type { LogRecord } from "../../../sim/index.js";
import { testPage } from "../reader.js";

const START_MS = Date.parse("2026-01-01T00:00:00Z");

const secondOf = ({ atMs }: LogRecord) => Math.floor((atMs - START_MS) / 1000);
const edgesOf = (log: LogRecord[]) => log.filter((record) => "pin" in record);
const deliveredOf = (log: LogRecord[]) =>
  log.filter((record) => "topic" in record).filter(({ lost }) => !lost);

testPage("recipes/log-without-loss", "every reading arrives, in order", async (reader) => {
  const payloads = deliveredOf(await reader.simulate()).map(({ payload }) => payload);
  const readings = [...new Set(payloads)].map((payload) => JSON.parse(payload));
  const uptimesS = (count: number) => Array.from({ length: count }, (_, at) => 10 * (at + 1));
  expect(readings.map(({ uptimeS }) => uptimeS)).toEqual([...uptimesS(120), ...uptimesS(239)]);
  // Only those between the reboot and the end of the outage have no time.
  const undated = readings.filter(({ atMs }) => atMs === undefined);
  expect(undated).toEqual(readings.slice(120, 120 + undated.length));
  expect([59, 60]).toContain(undated.length);
});

testPage("recipes/act-together", "each press fires all four flashes", async (reader) => {
  const flashes = edgesOf(await reader.simulate()).filter(({ value }) => value === 1);
  expect(flashes.map(secondOf)).toEqual([120, 240, 360, 480].flatMap((at) => [at, at, at, at]));
});

testPage("recipes/cue-at-local-time", "the lamp follows Berlin's clocks", async (reader) => {
  const berlin = new Intl.DateTimeFormat("en-GB", {
    timeZone: "Europe/Berlin",
    weekday: "short",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
  });
  const changes = edgesOf(await reader.simulate()).map(
    ({ atMs, value }) => `${berlin.format(Math.round(atMs / 1000) * 1000)} ${value ? "on" : "off"}`,
  );
  expect(changes).toEqual([
    "Sat 19:00:00 on",
    "Sat 21:00:00 off",
    "Sat 21:00:00 on",
    "Sat 23:00:00 off",
    "Sun 19:00:00 on",
    "Sun 23:00:00 off",
  ]);
});

testPage("recipes/who-was-first", "each round gets the true verdict, or none", async (reader) => {
  const verdicts = deliveredOf(await reader.simulate()).filter(({ topic }) => topic !== "switch");
  await reader.type();
  const roundOf = (record: LogRecord) => Math.floor(secondOf(record) / 30) * 30;
  expect(verdicts.map((verdict) => [roundOf(verdict), verdict.topic])).toEqual([
    [120, "first/left"],
    [150, "first/right"],
    [180, "first/left"],
    [210, "first/unknown"],
    [210, "first/unknown"],
    [240, "first/right"],
    [270, "first/left"],
  ]);
});

testPage("recipes/share-a-resource", "a bed that is cut off shuts in time", async (reader) => {
  const log = await reader.simulate();
  const [opened, shut, next] = edgesOf(log);
  expect([opened, shut, next]).toMatchObject([
    { node: "bed1", value: 1 },
    { node: "bed1", value: 0 },
    { value: 1 },
  ]);
  expect(shut.atMs - opened.atMs).toBeLessThan(15_000);

  // The example's Node-RED flow dates what this app publishes.
  const flow = JSON.parse(readFileSync("examples/shared-pump/node-red.json", "utf8"));
  const date = new Function("msg", flow.find(({ func }: { func?: string }) => func).func);
  const [watered] = deliveredOf(log);
  const { bed, time } = date({ payload: JSON.parse(watered.payload) }).payload;
  expect(bed).toBe(watered.node);
  expect(Math.abs(Date.parse(time) - watered.atMs)).toBeLessThan(200);
});

testPage("recipes/lamports-paper", "each idea runs, and keeps its promise", async (reader) => {
  await reader.type();
  const holders = edgesOf(await reader.simulate()).map(({ node }) => node);
  expect(new Set(holders).size).toBe(3);
  await reader.type();
  await reader.type();
});
