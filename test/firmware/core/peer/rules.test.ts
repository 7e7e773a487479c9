/** One board's rules, as transcripts. */
import { expect, test } from "vitest";
import type { Step } from "./player.js";
import { answer, DAY_MS, played, stamp } from "./script.js";

/** Leaves the board reading one day and two seconds, with `a` as its neighbour. */
const JOINED: Step[] = ["connect", answer("a", DAY_MS), 2000];
const after = (before: Step[], steps: Step[], neighbours?: string[]) =>
  played([...before, ...steps], neighbours).slice(played(before, neighbours).length);
const unsent = (lines: string[]) => lines.filter((line) => !/^s(end|ubscribe)/.test(line));

test("a board has no time until it has listened, and a lone one counts from its connection", () => {
  expect(unsent(played([DAY_MS, "read", "connect", 1999, "read", 1, "read", 500, "read"]))).toEqual(
    ["read,unsynced,-1", "read,unsynced,-1", "read,holdover,2000", "read,holdover,2500"],
  );
});

test("a connection that drops while the board listens starts no time", () => {
  expect(unsent(played(["connect", 1000, "drop", 5000, "read"]))).toEqual(["read,unsynced,-1"]);
});

test("IR2′: a stamp that is ahead moves the clock, and one that is behind does not", () => {
  const steps = [stamp("a", DAY_MS + 1000), "read", stamp("a", DAY_MS + 2500), "read"];
  expect(after(JOINED, steps)).toEqual([
    `read,synced,${DAY_MS + 2000}`,
    "step,500",
    `read,synced,${DAY_MS + 2500}`,
  ]);
});

test("a peer 19 days ahead that keeps talking is refused, with one report and no flood", () => {
  const talk = Array.from({ length: 200 }, (_, at) => stamp("wild", 20 * DAY_MS + at));
  expect(after(JOINED, [answer("wild", 20 * DAY_MS + 2000), ...talk, "read"])).toEqual([
    `warn,refused wild, ${19 * 86_400} s ahead`,
    `refused,wild,${19 * DAY_MS}`,
    `read,synced,${DAY_MS + 2000}`,
  ]);
});

test.each([
  ["a", "wild", "young"],
  ["wild", "young", "a"],
  ["young", "wild", "a"],
  ["young", "a", "wild"],
])("a new board that hears %s, %s and %s joins the earlier old time", (...ids) => {
  const timesMs: Record<string, number> = { a: DAY_MS, wild: 20 * DAY_MS, young: 9000 };
  const lines = played(["connect", ...ids.map((id) => answer(id, timesMs[id])), 2000, "read"]);
  expect(lines.at(-1)).toBe(`read,synced,${DAY_MS + 2000}`);
});

test.each<[string, Step[]]>([
  ["has been alone for a day", ["connect", DAY_MS]],
  ["is in a young group", ["connect", answer("young", 9000), 2000]],
])("a board that %s follows an old group, and passes its time on at once", (_, before) => {
  const lines = after(before, [answer("a", 19 * DAY_MS), "read"]);
  expect(lines.slice(-2)).toEqual([
    `send,p/peer/me,${stamp("me", 19 * DAY_MS, 7)}`,
    `read,synced,${19 * DAY_MS}`,
  ]);
});

test("what sound clocks can drift in a long outage is followed", () => {
  const steps = ["drop", 100 * DAY_MS, "connect", stamp("a", 101 * DAY_MS + 2000 + 1_500_000)];
  expect(unsent(after(JOINED, steps))).toEqual(["step,1500000", "sync"]);
});

test("retained and replayed messages from other boots give no time, and move none", () => {
  const old = [stamp("a", DAY_MS + 9000, 4), `1,4,${(DAY_MS + 9000) * 1000},6,1,a`];
  expect(unsent(played(["connect", ...old, 2000, "read"]))).toEqual(["read,holdover,2000"]);
  expect(after(JOINED, old)).toEqual([`send,p/hello/a,1,7,${(DAY_MS + 2000) * 1000},4,1,me`]);
});

test("replays do not keep a dead neighbour alive", () => {
  const last = stamp("a", DAY_MS + 1000);
  expect(unsent(after(JOINED, [last, 40_000, last, 9000, "read"]))).toEqual([
    `read,holdover,${DAY_MS + 51_000}`,
  ]);
});

test.each([
  "",
  "1,5",
  "2,5,86409000000,0,0,a",
  "1,0,86409000000,7,0,a",
  "1,5,86409000000.5,0,0,a",
  "1,5,Infinity,0,0,a",
  "1,5,9e15,0,0,a",
  "1,5,soon,0,0,a",
  "1,-5,86409000000,7,0,a",
  "1,5,86409000000,0,0,a,b",
  "1,5,86409000000,0,0,",
  "1,5,86409000000,7,1,me",
])("%j is dropped", (text) => {
  expect(after(JOINED, [text, "read"])).toEqual([`read,synced,${DAY_MS + 2000}`]);
});

test("a board that is not a neighbour is answered, but not followed", () => {
  expect(played([], ["a", "b"])).toEqual(["subscribe,p/peer/a", "subscribe,p/peer/b"]);
  expect(after(JOINED, [`1,5,${(DAY_MS + 9000) * 1000},7,1,c`], ["a"])).toEqual([
    `send,p/hello/c,1,7,${(DAY_MS + 2000) * 1000},5,0,me`,
  ]);
});

test("neighbours past 64 are refused, once", () => {
  const crowd = Array.from({ length: 70 }, (_, at) => answer(`n${at}`, DAY_MS + 2001 + at));
  const lines = after(JOINED, crowd);
  expect(lines).toEqual([...Array(63).fill("step,1"), expect.stringMatching(/^warn,over 64/)]);
});

test("alarms wait for a time, and a jump fires them once and skips missed ticks", () => {
  const steps = ["every", "at", 50_000, "connect", 11_000, answer("a", 75_000), 6000];
  expect(unsent(played(steps)).join(" ")).toBe("tick,10000 step,64000 sync at tick,80000");
});

test("a closed clock sends nothing more", () => {
  expect(after(JOINED, ["close", 100_000])).toEqual(["closed"]);
});
