/** A member that keeps its seat, but is deaf, stopped or wrong, costs the others nothing unseen. */
import { expect, test } from "vitest";
import { COMMANDS } from "../../../../firmware/core/replica/wire.js";
import { type Member, Rig } from "../group/rig.js";
import { feed, keep, SETTLING_MS, toldBoth } from "./keeper.js";

const LIST = { initial: [], reducer: (list: unknown[], item: unknown) => [...list, item] };
/** Too long to go with a report, so the witness has to ask for it. */
const PADDED = {
  initial: { pad: "x".repeat(100), sum: 0 },
  reducer: (state: { sum: number }, add: number) => ({ ...state, sum: state.sum + add }),
};

/** Returns a function that lets it hear every channel again. */
function hearOnly(member: Member, channel: number) {
  const { take } = member;
  member.take = (text) => JSON.parse(text)[3] === channel && take(text);
  return () => (member.take = take);
}

test("a deaf member that was asked for its state does not keep the log from being dropped", () => {
  const rig = new Rig();
  const [deaf, a] = [keep(rig.join("deaf"), PADDED), keep(rig.join("a"), PADDED)];
  rig.wait(SETTLING_MS);
  feed(rig, a, 1);
  deaf.member.hears = false;
  rig.wait(40_000);
  feed(rig, a, 300);
  expect(rig.group.replicas.exportOf("n").commands.length).toBeLessThan(256);
});

test.each([true, false])("a deaf survivor holds up no command (another has it all: %s)", (has) => {
  const rig = new Rig();
  const [deaf, a] = [keep(rig.join("deaf"), PADDED), keep(rig.join("a"), PADDED)];
  feed(rig, a, 5);
  const backup = new Map(rig.disk);
  a.member.cutOff(!has);
  rig.wait(11_000);
  feed(rig, deaf, 5);
  deaf.member.hears = false;
  a.member.cutOff();
  rig.restore(backup, "restored");
  rig.wait(6000);
  a.member.cutOff(false);
  rig.wait(3000);
  feed(rig, a, 1);
  rig.wait(15_000);
  expect([a.state, rig.heard().length]).toMatchObject([{ sum: has ? 11 : 6 }, has ? 0 : 1]);
  deaf.member.hears = true;
  rig.wait(25_000);
  expect([a.state, deaf.state]).toMatchObject([{ sum: 11 }, { sum: 11 }]);
});

test("a member that stays stopped through many restarts is not taken for proof of a restore", () => {
  const rig = new Rig();
  feed(rig, keep(rig.join("old")), 1);
  const a = keep(rig.join("a"), { version: 2 });
  a.member.lock();
  for (let run = 0; run < 68; run++) {
    feed(rig, a, 1);
    rig.restartGateway();
    rig.wait(4000);
  }
  expect(rig.heard()).toEqual(["a holds pump", expect.stringContaining("old old version")]);
});

test("a stopped member that remembers a lost history costs no holder its lock at a restart", () => {
  const rig = new Rig();
  const old = keep(rig.join("old"));
  feed(rig, old, 1);
  const backup = new Map(rig.disk);
  feed(rig, old, 1);
  old.member.cutOff();
  rig.restore(backup, "restored");
  const a = keep(rig.join("a"), { version: 2 });
  rig.wait(10 * SETTLING_MS);
  feed(rig, a, 300);
  old.member.cutOff(false);
  a.member.lock();
  rig.wait(15_000);
  rig.restartGateway();
  rig.wait(15_000);
  expect(a.member.grants.at(-1).held()).toBe(true);
});

test("a recovered state that was a member's own try is not silently put over the submitter's", () => {
  const rig = new Rig();
  const a = keep(rig.join("a"));
  const ignoring = (sum: number, add: number) => (add === 100 ? sum : sum + add);
  const b = keep(rig.join("b"), { reducer: ignoring });
  feed(rig, a, 5);
  const backup = new Map(rig.disk);
  const hearAll = hearOnly(a.member, 0);
  const { take } = b.member;
  b.member.take = (text) => {
    take(text);
    if (JSON.parse(text)[13] === COMMANDS) b.member.cutOff();
  };
  a.add(100);
  rig.wait(12_000);
  hearAll();
  b.member.take = take;
  rig.wait(8000);
  expect(rig.heard()).toEqual(["a has 105"]);
  a.member.cutOff();
  rig.restore(backup, "restored");
  for (const { member } of [b, a]) {
    member.cutOff(false);
    rig.wait(8000);
  }
  const loss = "commands lost: perhaps 6, where a had another state than the one that came back";
  expect(rig.heard().sort()).toEqual(toldBoth(loss));
});

test("a pending command that is stamped below a recovered state is not silently taken for part of it", () => {
  const rig = new Rig();
  const [a, b, c] = ["a", "b", "c"].map((id) => keep(rig.join(id), LIST));
  const cutOff = (isCutOff: boolean, ...keepers: (typeof a)[]) =>
    keepers.forEach(({ member }) => member.cutOff(isCutOff));
  feed(rig, c, 1, "kept");
  const first = new Map(rig.disk);
  cutOff(true, a, b);
  rig.wait(11_000);
  c.member.lamportTime = 1000;
  feed(rig, c, 1, "high");
  rig.restore(first, "restored");
  cutOff(false, a, b);
  rig.wait(SETTLING_MS);

  const hearAll = hearOnly(b.member, 1);
  a.member.lamportTime = 10;
  a.add("pending");
  rig.settle();
  const second = new Map(rig.disk);
  cutOff(true, a);
  feed(rig, b, 1, "earlier");
  cutOff(true, b, c);
  rig.restore(second, "restored");
  cutOff(false, a);
  rig.wait(15_000);
  expect(rig.heard()).toEqual(['a has ["kept","high","pending"]']);
  hearAll();
  cutOff(false, c, b);
  rig.wait(15_000);
  expect(a.state).toEqual(["kept", "high", "earlier"]);
  expect(rig.heard()).toContainEqual(
    expect.stringContaining("a commands lost: perhaps what a had"),
  );
});
