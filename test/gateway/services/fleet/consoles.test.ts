import { expect, test } from "vitest";
import {
  ANSWER_MS_MAX,
  type ConsoleRow,
  Consoles,
  ENTRIES_MAX,
  LEASE_MS,
  RENEWAL_MS,
  WATCHES_MAX,
} from "../../../../gateway/services/fleet/consoles.js";

function startDesk(row: ConsoleRow | undefined = { condition: "synced", appErrors: 0 }) {
  const desk = { row, nowMs: 1000, sent: [] as string[] };
  const consoles = new Consoles({
    send: (_id, payload) => desk.sent.push(payload),
    row: () => desk.row,
    monotonicMs: () => desk.nowMs,
    nowMs: () => desk.nowMs,
  });
  function watcher() {
    let after = "";
    return (waitMs = 0) => {
      desk.nowMs += waitMs;
      const page = consoles.read("lamp", after);
      after = page.next;
      return { ...page, texts: page.entries.map(({ text }) => text) };
    };
  }
  const hear = (...payloads: string[]) => payloads.forEach((each) => consoles.take("lamp", each));
  return Object.assign(desk, { consoles, watcher, hear });
}

test("watchers share one lease, each gets every line once, and none is renewed unread", () => {
  const desk = startDesk();
  desk.hear("lbefore anyone watched");
  const [one, other] = [desk.watcher(), desk.watcher()];
  expect(one()).toMatchObject({ state: "asking", texts: [] });
  desk.hear("d0", "lfirst\r\n");
  expect(one(RENEWAL_MS - 1)).toMatchObject({ state: "following", texts: ["first"] });
  desk.hear("lsecond", "d7");
  const later = ["second", "Lines left out by the board: 7"];
  expect([other().texts, one().texts, one().texts]).toEqual([["first", ...later], later, []]);
  expect(desk.sent).toEqual(["?", `w${LEASE_MS}`]);
  other(1);
  expect(desk.sent).toHaveLength(3);

  desk.nowMs += LEASE_MS;
  desk.consoles.expire();
  desk.consoles.noteBoot("lamp", 5);
  desk.hear("llate");
  expect(desk.sent).toHaveLength(3);
  expect(one().texts).toEqual(["The watch was broken, so lines may be missing"]);
});

test("a new boot is given a lease at once, and is marked among the lines", () => {
  const desk = startDesk();
  const read = desk.watcher();
  read();
  desk.hear("r1,7,abcd0123,0", "d0");
  desk.sent.length = 0;
  desk.consoles.noteBoot("lamp", 7);
  desk.consoles.noteBoot("lamp", 8);
  desk.hear("d0", "r1,8,abcd0123,0");
  desk.row.condition = "asleep";
  expect(read()).toMatchObject({ state: "away", notice: expect.stringContaining("asleep") });
  desk.consoles.noteBoot("lamp", 9);
  expect(desk.sent).toEqual([`w${LEASE_MS}`, `w${LEASE_MS}`]);
  expect(desk.watcher()().texts).toEqual(["It restarted", "It woke"]);
});

test.each<[ConsoleRow | null, string, string]>([
  [{ condition: "synced", appErrors: null }, "unable", "flash it once more"],
  [{ condition: "asleep", appErrors: null }, "unable", "flash it once more"],
  [{ condition: "offline", appErrors: null }, "away", "is offline"],
  [{ condition: "synced", appErrors: 0 }, "away", "is not answering"],
  [null, "away", "Check the id"],
])("a silent board with the row %o is %s: %s", (row, state, words) => {
  const desk = startDesk();
  desk.row = row ?? undefined;
  const read = desk.watcher();
  expect(read().state).not.toBe("unable");
  expect(read(ANSWER_MS_MAX)).toMatchObject({ state, notice: expect.stringContaining(words) });
});

test("only an error during the watch is shown, and once", () => {
  const desk = startDesk({ condition: "synced", appErrors: 1, lastError: "old", lastErrorMs: 5 });
  const read = desk.watcher();
  expect(read().texts).toEqual([]);
  Object.assign(desk.row, { appErrors: 4, lastError: "app.js:3:1: boom", lastErrorMs: 1001 });
  expect([read().texts, read().texts]).toEqual([["app.js:3:1: boom (and 2 more)"], []]);
});

test("what a board can cost is capped, and a reader who fell behind is told", () => {
  const desk = startDesk();
  const read = desk.watcher();
  read();
  for (let count = 0; count <= ENTRIES_MAX; count++) desk.hear(`l${"x".repeat(5000)}`);
  const [note, ...lines] = read().texts;
  expect(note).toContain("may be missing");
  expect(lines).toEqual(Array(ENTRIES_MAX).fill("x".repeat(200)));
  for (let count = 1; count < WATCHES_MAX; count++) desk.consoles.read(`board${count}`);
  expect(desk.consoles.read("another")).toBeUndefined();
});

test("no control character but a tab or a line break gets through", () => {
  const desk = startDesk();
  const read = desk.watcher();
  read();
  desk.hear("l\x1b[2J\x9b1m\x07\rü\t\u202e\r\nb");
  expect(read().texts).toEqual(["\\x1b[2J\\x9b1m\\x07\\x0dü\t\\u202e\nb"]);
});
