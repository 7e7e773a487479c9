/** The gateway starts on an older disk, or none, with a stale date. */
import { describe, expect, test } from "vitest";
import type { Past } from "../../../../gateway/services/witness/start.js";
import { type Member, Rig } from "./rig.js";

const DATE_MS = Date.UTC(2030, 0);
const lastToken = (member: Member) => member.grants.at(-1).token;

/** `a` held the lock at the backup. Since then the gateway has restarted, and `b` holds it. */
function afterBackup(leaseMs = 10_000) {
  const rig = new Rig();
  rig.restartGateway("whole", DATE_MS);
  const [a, b] = [rig.join("a", { leaseMs }), rig.join("b", { leaseMs })];
  a.lock();
  b.lock();
  rig.settle();
  const backup = new Map(rig.disk);
  rig.restartGateway("whole", DATE_MS + 1e10);
  a.grants[0].release();
  rig.wait(leaseMs / 2);
  expect(rig.heard()).toEqual(["a holds pump", "b holds pump"]);
  return { rig, a, b, backup };
}

describe.each<[string, Past, boolean]>([
  ["a backup", "restored", true],
  ["an image", "unknown", true],
  ["an image that is taken for the same disk", "whole", true],
  ["an empty folder", "unknown", false],
])("on %s", (_, past, hasRows) => {
  test.each([2000, 30_000])("a grant waits out a cut-off holder's lease of %i ms", (leaseMs) => {
    const { rig, a, b, backup } = afterBackup(leaseMs);
    b.cutOff();
    rig.restore(hasRows ? backup : new Map(), past);
    a.lock();
    rig.wait(leaseMs - 1);
    expect(rig.heard()).toEqual(["b loses pump"]);
    rig.wait(10_000);
    expect(rig.heard()).toEqual(["a holds pump"]);
    expect(lastToken(a)).toBeGreaterThan(lastToken(b));
  });

  test("running members carry on, with rising tokens and in turn", () => {
    const { rig, a, b, backup } = afterBackup();
    a.lock();
    rig.wait(100);
    rig.restore(hasRows ? backup : new Map(), past);
    rig.wait(12_000);
    expect(rig.heard()).toEqual(["b loses pump", "a holds pump"]);
    expect(lastToken(a)).toBeGreaterThan(lastToken(b));
    b.lock();
    rig.wait(3000);
    a.grants[1].release();
    rig.settle();
    expect(rig.heard()).toEqual(["b holds pump"]);
    expect(lastToken(b)).toBeGreaterThan(lastToken(a));
  });

  test("a command that was in flight is not logged a second time", () => {
    const { rig, a, backup } = afterBackup();
    const counter = a.counter();
    rig.wait(2000);
    a.hears = false;
    counter.add(1);
    rig.settle();
    rig.restore(hasRows ? backup : new Map(), past);
    a.hears = true;
    rig.wait(6000);
    expect(rig.heard()).toContain("a fails: unknown outcome");
  });
});

test("a grant that only the backup has is not handed out again", () => {
  const rig = new Rig();
  const [a, b, c] = rig.seat("a", "b", "c");
  for (const member of [a, b, c]) member.lock();
  rig.wait(2000);
  b.cutOff();
  a.grants[0].release();
  rig.settle();
  const backup = new Map(rig.disk);
  rig.wait(11_000);
  a.crash();
  c.cutOff();
  rig.restore(backup, "restored");
  b.cutOff(false);
  rig.wait(11_000);
  expect(rig.heard()).toEqual(["a holds pump", "c holds pump", "c loses pump", "b holds pump"]);
  expect(lastToken(b)).toBeGreaterThan(lastToken(c));
});

test("a holder that joined after the backup is waited for, through a second restart too", () => {
  const rig = new Rig();
  const holder = rig.join("a");
  holder.lock();
  rig.settle();
  holder.cutOff();
  rig.restore(new Map(), "restored");
  rig.wait(1000);
  rig.restartGateway();
  rig.join("b", { leaseMs: 1000 }).lock();
  rig.wait(10_250);
  expect(rig.heard()).toEqual(["a holds pump", "a loses pump", "b holds pump"]);
});

test("an ordinary restart keeps a grant, and delays none", () => {
  const rig = new Rig();
  rig.restartGateway("unknown");
  const [a, b] = rig.seat("a", "b");
  a.lock();
  rig.wait(11_000);
  rig.restartGateway();
  b.lock("bus");
  rig.wait(2000);
  expect(rig.heard()).toEqual(["a holds pump", "b holds bus"]);
});

test("with no member left to ask, tokens rise above a date that is confirmed later", () => {
  const { rig, a, b, backup } = afterBackup();
  a.crash();
  b.crash();
  rig.restore(backup, "restored");
  const c = rig.join("c");
  c.lock();
  rig.wait(5000);
  rig.witness.learnDate(DATE_MS + 2e10, rig.nowMs);
  rig.wait(6000);
  expect(lastToken(c)).toBeGreaterThan(DATE_MS + 2e10);
});

test.each([0, DATE_MS])(
  "tokens rise through restores seconds apart (date at the first: %i)",
  (first) => {
    const rig = new Rig();
    const tokens: number[] = [];
    const grantTo = (id: string) => {
      const member = rig.join(id);
      member.lock(id);
      rig.witness.learnDate(DATE_MS + rig.nowMs, rig.nowMs);
      rig.wait(10_250);
      tokens.push(lastToken(member));
      member.crash();
    };
    rig.restartGateway("whole", DATE_MS);
    grantTo("a");
    const backup = new Map(rig.disk);
    rig.restore(backup, "restored", first && first + rig.nowMs);
    for (let restart = 0; restart < 5; restart++) {
      rig.settle();
      rig.restartGateway();
    }
    grantTo("b");
    for (const id of ["c", "d"]) {
      rig.restore(backup, "restored", DATE_MS + rig.nowMs);
      grantTo(id);
    }
    expect(tokens).toEqual([...new Set(tokens)].sort((a, b) => a - b));
  },
);

test("a false mark in one group loses another nothing, though the gateway restarts at once", () => {
  const rig = new Rig();
  const counter = rig.join("a").counter();
  counter.add(1);
  rig.settle();
  rig.beat("x", { group: "other", mark: 1e13 });
  rig.settle();
  rig.restartGateway();
  const later = rig.join("b").counter();
  rig.wait(5000);
  expect([later.state, rig.heard()]).toEqual([1, ["a has 1"]]);
});

test("a member that shows absurd marks cannot use up the tokens", () => {
  const rig = new Rig();
  for (let boot = 1; boot <= 200; boot++) {
    rig.beat("x", { boot, mark: Number.MAX_SAFE_INTEGER - 5 });
    // The highest that it can be sure to have believed.
    rig.beat("x", { boot, mark: Math.max(rig.group?.row.end ?? 0, 1e13) });
    rig.settle();
  }
  expect(rig.everSent.some(({ text }) => text.includes("bad token"))).toBe(true);
  const a = rig.join("a");
  a.lock();
  rig.wait(11_000);
  expect(lastToken(a)).toBeLessThan(1.002e13);
});

test("an image that knows only a short lease still waits out a default one", () => {
  const rig = new Rig();
  const a = rig.join("a", { leaseMs: 3000 });
  rig.settle();
  const image = new Map(rig.disk);
  const [b] = rig.seat("b");
  b.lock();
  rig.wait(2000);
  b.cutOff();
  rig.restore(image, "unknown");
  a.crash();
  rig.join("c", { leaseMs: 3000 }).lock();
  rig.wait(15_000);
  expect(rig.heard()).toEqual(["b holds pump", "b loses pump", "c holds pump"]);
});
