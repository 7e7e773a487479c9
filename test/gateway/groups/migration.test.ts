import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { GroupFile } from "../../../gateway/groups/group-file.js";
import { RowFile } from "../../../gateway/sqlite/row-file.js";
import { Rig } from "../../firmware/core/group/rig.js";
import { feed, keep, reboot, SETTLING_MS, summaryOf } from "../../firmware/core/replica/keeper.js";
import { scratchFolder } from "../../support/scratch.js";

// The first release's gateway wrote it. Member `a` holds `pump` under this token and has asked again.
const OLD_TOKEN = 1798745653554;
const OLD_FILE = gunzipSync(readFileSync(new URL("format-1.sqlite.gz", import.meta.url)));

function open(file: RowFile, path: string) {
  const rows = file.open(path) as [string, string][];
  file.close();
  return rows;
}

function migrated() {
  const path = join(scratchFolder(), "groups.sqlite");
  writeFileSync(path, OLD_FILE);
  const rows = open(new GroupFile(), path);
  const rig = new Rig();
  // The rig's group is `g`. Its date, 0, is as stale as can be.
  rig.restore(new Map(rows.map(([key, json]) => [key.replace("line1/", "g/"), json])), "whole");
  return { rig, path, rows };
}

test("it is migrated once, and the first release then refuses it", () => {
  const { path, rows } = migrated();
  expect(open(new GroupFile(), path)).toEqual(rows);
  expect(() => open(new RowFile(), path)).toThrow("has format 2");
});

test("every replica has all its commands, with or without a state, and one that was not yet stable", () => {
  const { rig } = migrated();
  const member = rig.join("new");
  const counter = keep(member, { name: "counter" });
  const fresh = keep(member, { name: "fresh" });
  const notes = keep(member, {
    name: "notes",
    initial: {},
    reducer: (state: object, [key, value]: [string, unknown]) => ({ ...state, [key]: value }),
  });
  counter.add(1);
  rig.wait(5000);
  expect(rig.heard()).toEqual(["new has 821"]);
  expect([fresh.state, notes.state]).toEqual([
    6,
    { 10: null, alpha: 0.1, board: "é", n: 31, zeta: "é 温" },
  ]);
});

test("a state that the canonical form refuses opens, and waits for a reducer that mends it", () => {
  const { rig } = migrated();
  const counts = (state: { count: number }) => void state.count++;
  const odd = keep(rig.join("new"), { name: "odd", initial: { count: 0 }, reducer: counts });
  rig.wait(15_000);
  expect(odd.state).toEqual({ count: 31, deep: JSON.parse(`${"[".repeat(20)}1${"]".repeat(20)}`) });
  expect(rig.heard()).toEqual([
    expect.stringMatching(/disagrees: .*\.deep.* cannot be replicated/),
  ]);
  expect(summaryOf(rig, "odd").troubles).toMatchObject([{ kind: "stopped" }]);
  const mends = ({ count }: { count: number }) => ({ count: count + 1 });
  expect(reboot(rig, odd, { name: "odd", reducer: mends }).state).toEqual({ count: 33 });
});

test("a log that could not be dropped, as its state was too large, is dropped now", () => {
  const { rig } = migrated();
  const reducer = (list: string[], item: string) => void list.push(item);
  const big = keep(rig.join("new"), { name: "big", initial: [], reducer });
  rig.wait(SETTLING_MS);
  feed(rig, big, 1, "y");
  expect(big.state).toEqual([...Array(70).fill("x".repeat(600)), "y"]);
  expect(summaryOf(rig, "big").logged).toBeLessThan(32);
});

test("a grant waits out the old holder's lease, and its token is higher", () => {
  const { rig } = migrated();
  const member = rig.join("new");
  member.lock();
  rig.wait(3900);
  expect(rig.heard()).toEqual([]);
  rig.wait(1000);
  expect(member.grants[0].token).toBeGreaterThan(OLD_TOKEN);
});
