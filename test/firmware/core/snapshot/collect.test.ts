import { expect, test } from "vitest";
import type { CollectOptions } from "../../../../firmware/core/snapshot-api.js";
import { nodeRuntime } from "../../../support/node-runtime.js";
import { wait } from "../../../support/stage.js";
import { admit, createClub, evict, readAll, type Seat, settle, start, writeOne } from "./club.js";

function gather(ids = ["a", "b", "c"]) {
  const club = createClub(nodeRuntime(() => {}));
  const seats = ids.map((id) => start(club, id));
  const outcomes: unknown[] = [];
  const collect = (seat: Seat, options?: CollectOptions) =>
    seat.snapshots.collect((error, cut) => outcomes.push(error ?? cut), options);
  return { club, seats, outcomes, collect };
}

const states = (...counts: number[]) => counts.map((state, at) => ({ id: "abc"[at], state }));
const WHOLE = { unmatchedSends: 0, unmatchedReceipts: 0 };

test("a message is in the receiver's state, in flight or after the cut, by the markers", () => {
  const { club, seats, outcomes, collect } = gather();
  const [a, b] = seats;
  b.snapshots.send("c", "received");
  writeOne(club, b);
  collect(a);
  writeOne(club, a);
  b.snapshots.send("c", "first in flight");
  b.snapshots.send("c", "second in flight");
  readAll(club, b);
  b.snapshots.send("c", "after");
  settle(club, seats);
  const inFlight = ["first", "second"].map((n) => ({ from: "b", to: "c", data: `${n} in flight` }));
  expect(outcomes).toEqual([{ members: states(0, 0, 1), inFlight, ...WHOLE }]);
  expect(seats[2].received).toBe(4);
});

test("collections that overlap each get their own cut", () => {
  const { club, seats, outcomes, collect } = gather();
  const [a, b, c] = seats;
  collect(a);
  c.snapshots.send("b", 7);
  collect(b);
  collect(a);
  for (const seat of [a, c, b, a]) writeOne(club, seat);
  settle(club, seats);
  const later = { members: states(0, 1, 0), inFlight: [], ...WHOLE };
  const inFlight = [{ from: "c", to: "b", data: 7 }];
  expect(outcomes).toEqual([{ members: states(0, 0, 0), inFlight, ...WHOLE }, later, later]);
});

test("a member that leaves before its marker fails the collection, and one that leaves after does not", () => {
  const { club, seats, outcomes, collect } = gather();
  const [a, b, c] = seats;
  collect(a);
  settle(club, [a, b]);
  evict(club, "b");
  settle(club, [a, c]);
  collect(a);
  settle(club, [a]);
  evict(club, "c");
  settle(club, [a]);
  expect(outcomes).toMatchObject([{ members: states(0, 0, 0) }, { reason: "left", ids: ["c"] }]);
});

test("a collector that has missed entries gives no cut", () => {
  const { club, seats, outcomes, collect } = gather();
  const [a, b] = seats;
  b.snapshots.send("c", 1);
  collect(a);
  settle(club, [a]);
  writeOne(club, b);
  evict(club, "a");
  admit(club, a);
  settle(club, seats);
  expect(outcomes).toEqual([{ reason: "interrupted", ids: ["a"] }]);
});

test("a state that never reached the log gives no cut", () => {
  const { club, seats, outcomes, collect } = gather();
  collect(seats[0]);
  settle(club, seats.slice(0, 1));
  readAll(club, seats[1]);
  seats[1].tasks.shift().onOutcome("bad note" as never);
  settle(club, seats);
  expect(outcomes).toEqual([{ reason: "no state", ids: ["b"] }]);
});

test("a time-out names those who have not answered, and their late answers change nothing", () => {
  const { club, seats, outcomes, collect } = gather();
  collect(seats[0], { timeoutMs: 5000 });
  settle(club, seats.slice(0, 1));
  wait(club.stage, 5000);
  settle(club, seats);
  expect(outcomes).toEqual([{ reason: "timeout", ids: ["b", "c"] }]);
});

test("what went to or came from an earlier boot is counted as unmatched", () => {
  const { club, seats, outcomes, collect } = gather();
  const [a, , c] = seats;
  for (const to of ["c", "c", "nobody"]) a.snapshots.send(to, 1);
  c.snapshots.send("b", 1);
  settle(club, seats);
  evict(club, "c");
  start(club, "c");
  collect(a);
  settle(club, club.seats);
  const unmatched = { unmatchedSends: 3, unmatchedReceipts: 1 };
  expect(outcomes).toEqual([{ members: states(0, 1, 0), inFlight: [], ...unmatched }]);
});

test("the largest values of 16 members with the longest ids fit the log, and larger are refused", () => {
  const ids = Array.from({ length: 16 }, (_, at) => `${at}`.padStart(32, "x"));
  const { club, seats, outcomes, collect } = gather(ids);
  const largest = "x".repeat(590);
  for (const seat of seats) seat.getState = () => largest;
  seats[1].snapshots.send(ids[0], largest);
  expect(() => seats[1].snapshots.send(ids[0], `${largest}x`)).toThrow("over 600 bytes");
  collect(seats[0], { bytesMax: 16_000 });
  settle(club, seats);
  collect(seats[0]);
  settle(club, seats);
  seats[5].getState = () => `${largest}x`;
  collect(seats[0]);
  settle(club, seats);
  expect(outcomes).toMatchObject([
    { members: ids.map((id) => ({ id, state: largest })), inFlight: [{ data: largest }] },
    { reason: "too large", ids: [ids[0]] },
    { reason: "too large", ids: [ids[5]] },
  ]);
  // Stamps and counts may each grow to 16 digits.
  const longest = Math.max(...club.log.map((entry) => JSON.stringify([entry[4]]).length));
  expect(longest + 16).toBeLessThanOrEqual(700);
});

test("a sender is pushed back, loses nothing that it took on, and can still collect", () => {
  const { club, seats, outcomes, collect } = gather();
  const taken = Array.from({ length: 40 }, (_, at) => seats[0].snapshots.send("b", at));
  collect(seats[0]);
  expect([taken.indexOf(false), seats[0].tasks.length]).toEqual([24, 1]);
  settle(club, seats);
  expect(outcomes).toEqual([{ members: states(0, 24, 0), inFlight: [], ...WHOLE }]);
});

test("bad arguments throw", () => {
  const [{ snapshots }] = gather().seats;
  expect(() => snapshots.send("a/b", 1)).toThrow("bad id a/b");
  expect(() => snapshots.collect(undefined)).toThrow("needs a function");
  expect(() => snapshots.collect(() => {}, { timeoutMs: NaN })).toThrow("positive limits");
});
