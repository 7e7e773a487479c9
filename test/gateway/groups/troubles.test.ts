/** Each trouble reaches the operator in every place, and leaves them all when it ends. */
import { expect, onTestFinished, test, vi } from "vitest";
import { values } from "../../../firmware/core/values/host.js";
import { HostClock } from "../../../gateway/host/clock.js";
import { Shares } from "../../../gateway/services/witness/replica-ledger.js";
import { runInProcess } from "../../cli/command.js";
import { acquire, submit } from "../../firmware/client/members.js";
import { closed } from "../../firmware/client/site.js";
import { eventually, scratchFolder } from "../rig.js";
import { add, startOperatorRig } from "./operator-rig.js";

const ignore = () => {};

test("a member on an old version has stopped, until it is upgraded", async () => {
  const rig = await startOperatorRig();
  const old = rig.member("old");
  old.group.replicate("counter", 0, add).on("error", ignore);
  await submit(rig.member("new").group.replicate("counter", 0, add, { version: 2 }), 5);
  await rig.expectTrouble("stopped", /line1\/counter: old has stopped .* too old/, true);
  const listed = await rig.groups();
  expect(listed.code).toBe(1);
  expect(listed.stdout).toMatch(/1 up to date, old: old version.*Problem: A member has stopped/s);

  await closed(old.clock);
  const upgraded = rig.member("old").group.replicate("counter", 0, add, { version: 2 });
  await eventually(() => expect(upgraded.state).toBe(5));
  await rig.expectEnded("stopped");
});

test("a member that is short of memory has stopped, until it has some", async () => {
  const rig = await startOperatorRig();
  let isShort = true;
  const small = rig.member("small").group.replicate("counter", 0, (total, amount: number) => {
    if (isShort) throw new RangeError("Array buffer allocation failed");
    return total + amount;
  });
  small.on("error", ignore);
  await submit(rig.member("large").group.replicate("counter", 0, add), 5);
  await rig.expectTrouble("stopped", /line1\/counter: small has stopped .* out of memory/, true);
  isShort = false;
  await rig.expectEnded("stopped");
  expect(small.state).toBe(5);
});

test("unlike reducers are a fork, which a reset ends", async () => {
  const rig = await startOperatorRig();
  const a = rig.member("a").group.replicate("counter", 0, add);
  const b = rig.member("b").group.replicate("counter", 0, (sum, n: number) => sum + Math.abs(n));
  for (const each of [a, b]) each.on("error", ignore);
  await submit(a, -1);
  await rig.expectTrouble("forked", /line1\/counter: b disagrees with a on command 1/, true);
  expect(await rig.groups("line1", "--reset", "counter")).toMatchObject({ code: 0 });
  await rig.expectEnded("forked");
  expect(await submit(a, 2)).toBe(2);
  await eventually(() => expect(b.state).toBe(2));
});

test("a growing state is near its limit, then full, then well once it has shrunk", async () => {
  const rig = await startOperatorRig();
  const resize = (_text: string, length: number) => "x".repeat(length);
  const text = rig.member("a").group.replicate("text", "", resize);
  text.on("error", ignore);
  await submit(text, values.stateBytesMax * 0.6);
  await rig.expectTrouble("near-limit", /line1\/text: its state takes 9\d+ of 160000 bytes/, false);
  await expect(submit(text, values.stateBytesMax + 1)).rejects.toMatch("state too large");
  await rig.expectTrouble("full", /line1\/text: .* did not fit/, true);
  await submit(text, 10);
  await rig.expectEnded("full");
  await rig.expectEnded("near-limit");
});

test("a login's share of the disk is full, until a reset gives it back", async () => {
  const charge = Shares.prototype.charge;
  const spy = vi.spyOn(Shares.prototype, "charge");
  // Every byte counts 3,000-fold, so that a few commands fill the share.
  spy.mockImplementation(function (this: Shares, login, bytes) {
    charge.call(this, login, bytes * 3000);
  });
  onTestFinished(() => spy.mockRestore());
  const rig = await startOperatorRig();
  const count = rig.member("a").group.replicate<number, string>("count", 0, (total) => total + 1);
  count.on("error", ignore);
  const fill = async () => {
    for (let sent = 0; sent < 30; sent++) await submit(count, "x".repeat(600));
  };
  await expect(fill()).rejects.toBe("log full");
  await rig.expectTrouble("full", /line1\/count: the disk space of a is full/, true);
  expect(await rig.groups("line1", "--reset", "count")).toMatchObject({ code: 0 });
  await rig.expectEnded("full");
  expect(await submit(count, "x")).toBe(1);
});

test("an old member is named until it has been away for its lease", async () => {
  const rig = await startOperatorRig();
  const { client } = await rig.login("relic");
  const hello = JSON.stringify([1, "line1", 7, 5, 3000, 0, 0, 0, 0]);
  const beats = setInterval(() => client.publish("driftlock/member/relic", hello), 200);
  onTestFinished(() => clearInterval(beats));
  await rig.expectTrouble("old-member", /relic: refused, since .* flash it again/, false);
  expect((await rig.groups()).stdout).toContain("Warning: A member is too old");
  clearInterval(beats);
  await rig.expectEnded("old-member");
  expect(rig.logged.filter(({ kind }) => kind === "old-member")).toHaveLength(2);
});

test("after a restore grants wait, and commands that no member has are reported lost", async () => {
  const first = await startOperatorRig();
  const backup = `${scratchFolder()}/site.backup`;
  const before = first.member("a");
  const counter = before.group.replicate("counter", 0, add);
  await submit(counter, 1);
  const run = (verb: string, dataDir: string) =>
    runInProcess([verb, backup, "--data", dataDir], dataDir);
  expect(await run("backup", first.dataDir)).toMatchObject({ code: 0 });
  await submit(counter, 1);
  await closed(before.clock);
  await first.gateway.close();
  const dataDir = scratchFolder();
  expect(await run("restore", dataDir)).toMatchObject({ code: 0 });

  let skippedMs = 0;
  const monotonicMs = HostClock.prototype.monotonicMs;
  const spy = vi.spyOn(HostClock.prototype, "monotonicMs").mockImplementation(function (
    this: HostClock,
  ) {
    return monotonicMs.call(this) + skippedMs;
  });
  onTestFinished(() => spy.mockRestore());
  const rig = await startOperatorRig({ dataDir });
  const { group } = rig.member("b");
  const granted = acquire(group, "pump");
  await rig.expectTrouble("grants-wait", /line1: no lock is granted/, false);
  expect((await rig.groups("line1")).stdout).toMatch(/pump +nobody for \d+ s +b/);

  group.replicate("counter", 0, add).on("error", ignore);
  skippedMs += 10_000;
  await granted;
  await rig.expectTrouble("commands-lost", /line1\/counter: commands lost: .* command 1/, true);
  skippedMs += 3_600_000;
  await rig.expectEnded("commands-lost");
  await rig.expectEnded("grants-wait");
});
