/** A restore can leave members with histories that have parted. None may win without a word. */
import { expect, test } from "vitest";
import { COMMAND_TEXT_BYTES_MAX } from "../../../../firmware/core/replica/wire.js";
import { Rig } from "../group/rig.js";
import { doubtAfter, feed, keep, type Keeper, reboot, toldBoth, troublesOf } from "./keeper.js";

const join = (text: string, letter: string) => text + letter;
const TEXT = { initial: "", reducer: join };

/** The backup has "k". */
function backedUp(kept: Parameters<typeof keep>[1] = TEXT) {
  const rig = new Rig();
  const [a, b] = [keep(rig.join("a"), kept), keep(rig.join("b"), kept)];
  feed(rig, a, 1, "k");
  return { rig, a, b, backup: new Map(rig.disk) };
}

function comeBack(rig: Rig, { member }: Keeper) {
  member.cutOff(false);
  rig.wait(25_000);
}

function restart(rig: Rig) {
  rig.restartGateway();
  rig.wait(13_000);
}

test.each([
  ["a", 2, "kaa", "2 to 4, which b had"],
  ["a", 5, "kaaaaa", "2 to 4, which b had"],
  ["b", 2, "kbbb", "2 to 3, which a had"],
  ["b", 5, "kbbb", "2 to 6, which a had"],
])(
  "of two histories from one backup, all hear of the loser (%s first, %i)",
  (id, count, state, lost) => {
    const { rig, a: before, b, backup } = backedUp();
    feed(rig, b, 3, "b");
    b.member.cutOff();
    rig.restore(backup, "unknown");
    const a = reboot(rig, before, TEXT);
    feed(rig, a, count, "a");
    a.member.cutOff();
    rig.restore(backup, "unknown");
    for (const each of id === "a" ? [a, b] : [b, a]) comeBack(rig, each);
    const loss = `commands lost: ${lost} and the gateway's file does not`;
    expect(rig.heard().sort()).toEqual([`a ${loss}`, `b ${loss}`]);
    expect([a.state, b.state]).toEqual([state, state]);
  },
);

test("what a restored gateway took before a restart is not mistaken for part of the backup", () => {
  const { rig, a: before, b, backup } = backedUp();
  for (let run = 0; run < 3; run++) {
    restart(rig);
    feed(rig, b, 1, "b");
  }
  b.member.cutOff();
  rig.restore(backup, "unknown");
  const a = reboot(rig, before, TEXT);
  feed(rig, a, 2, "a");
  restart(rig);
  comeBack(rig, b);
  expect([a.state, b.state]).toEqual(["kbbbaa", "kbbbaa"]);
  expect(rig.heard().sort()).toEqual(toldBoth(doubtAfter(4)));
});

test.each([false, true])(
  "a backup too old to be recognised is loud (new commands: %s)",
  (hasNew) => {
    const { rig, a, b, backup } = backedUp();
    for (let run = 0; run < 8; run++) {
      restart(rig);
      feed(rig, b, 1, "b");
    }
    for (const { member } of [a, b]) member.cutOff();
    rig.restore(backup, "unknown");
    const c = keep(rig.join("c"), TEXT);
    feed(rig, c, Number(hasNew), "c");
    rig.wait(13_000);
    restart(rig);
    comeBack(rig, b);
    const loss = `commands lost: perhaps some up to ${hasNew ? 2 : 1}: the backup is too old`;
    expect([b.state, c.state]).toEqual(["kbbbbbbbb", "kbbbbbbbb"]);
    expect(rig.heard()).toContainEqual(expect.stringContaining(`c ${loss}`));
  },
);

test("a backup's pending command counts, though an earlier stamp had overtaken it", () => {
  const { rig, a, b } = backedUp();
  const [c, slow] = [keep(rig.join("c"), TEXT), rig.join("slow")];
  rig.wait(1000);
  b.member.cutOff();
  // The horizon will stop at this request, between the two commands.
  a.member.lamportTime += 50;
  a.member.lock();
  rig.settle();
  slow.crash();
  feed(rig, a, 1, "p");
  const backup = new Map(rig.disk);
  b.member.cutOff(false);
  feed(rig, b, 1, "e");
  rig.wait(3000);
  expect(c.state).toBe("ke");
  for (const { member } of [b, c]) member.cutOff();
  rig.restore(backup, "restored");
  rig.wait(15_000);
  for (const each of [c, b]) comeBack(rig, each);
  expect([a.state, b.state, c.state]).toEqual(["kep", "kep", "kep"]);
});

test.each([0, 1, 2])("a member that slept from run %i on has lost nothing", (lastRun) => {
  for (const isSleeperFirst of [false, true]) {
    const { rig, a, b, backup } = backedUp();
    for (let run = 0; run < 4; run++) {
      feed(rig, a, 2, `${run}`);
      if (run === lastRun) b.member.cutOff();
      restart(rig);
    }
    a.member.cutOff();
    rig.restore(backup, "restored");
    for (const each of isSleeperFirst ? [b, a] : [a, b]) comeBack(rig, each);
    expect([a.state, b.state, rig.heard()]).toEqual(["k00112233", "k00112233", []]);
  }
});

test.each(["restored", "unknown"] as const)(
  "what was pending in a backup (%s) counts once, and what is pending since counts too, after a restart",
  (past) => {
    for (const restartAfterMs of [0, 13_000]) {
      const { rig, a, b } = backedUp();
      b.member.cutOff();
      feed(rig, a, 1, "p");
      const backup = new Map(rig.disk);
      comeBack(rig, b);
      a.member.cutOff();
      feed(rig, b, 2, "b");
      rig.wait(13_000);
      a.member.crash();
      b.member.cutOff();
      rig.restore(backup, past);
      const c = keep(rig.join("c"), TEXT);
      feed(rig, c, 1, "c");
      rig.wait(restartAfterMs);
      restart(rig);
      comeBack(rig, b);
      expect([b.state, c.state]).toEqual(["kpbbc", "kpbbc"]);
    }
  },
);

test("a member that had stopped does not stand for the commands since the backup", () => {
  const { rig, a: before, backup } = backedUp();
  const a = reboot(rig, before, { ...TEXT, version: 2 });
  feed(rig, a, 3, "a");
  rig.restore(backup, "restored");
  reboot(rig, a, { ...TEXT, version: 2 });
  expect(troublesOf(rig)).toContainEqual(expect.stringContaining("any that followed command 1"));
});

/** Its submitter never hears that "x" was logged, so nothing that it shows proves the restore. */
function resentToAnImage() {
  const { rig, a, b, backup } = backedUp();
  a.member.hears = false;
  a.add("x");
  rig.wait(15_000);
  expect(b.state).toBe("kx");
  b.member.cutOff();
  rig.restore(backup, "unknown");
  a.member.cutOff(false);
  return { rig, a, b };
}

test("a command that is sent again to a card's image is not applied twice", () => {
  const { rig, a, b } = resentToAnImage();
  rig.wait(5000);
  comeBack(rig, b);
  expect([a.state, b.state]).toEqual(["kx", "kx"]);
  expect(rig.heard()).toContain("a fails: unknown outcome");
});

test("if it was acknowledged before anyone could prove the restore, it is dropped, and all are told", () => {
  const { rig, a, b } = resentToAnImage();
  rig.wait(15_000);
  comeBack(rig, b);
  const loss = "commands lost: perhaps what a had in flight, which was dropped lest it count twice";
  expect([a.state, b.state]).toEqual(["kx", "kx"]);
  expect(rig.heard()).toEqual(expect.arrayContaining(toldBoth(loss)));
  expect(troublesOf(rig)).toContain(`commands-lost: ${loss}`);
});

test("an acknowledged command that the recovered state rejects is reported lost", () => {
  const once = (text: string, letter: string) => {
    if (text.includes(letter)) throw "taken";
    return text + letter;
  };
  const kept = { ...TEXT, reducer: once };
  const { rig, a: before, b, backup } = backedUp(kept);
  feed(rig, b, 1, "x");
  b.member.cutOff();
  rig.restore(backup, "unknown");
  feed(rig, reboot(rig, before, kept), 1, "x");
  comeBack(rig, b);
  const loss = "commands lost: 3, which was acknowledged and does nothing now";
  expect(rig.heard().sort()).toEqual(toldBoth(loss, doubtAfter(1)));
});

test("so is one that a changed reducer ignores, behind one that it gives another effect", () => {
  const rig = new Rig();
  const a = keep(rig.join("a"), TEXT);
  for (const letter of "kx") feed(rig, a, 1, letter);
  const reducer = (text: string, letter: string) => (letter === "k" ? `${text}K` : text);
  reboot(rig, a, { ...TEXT, reducer });
  expect(rig.heard()).toContain("a commands lost: 2, which was acknowledged and does nothing now");
});

test("the longest command fits NodeMCU's packet, whatever the history and the names", () => {
  const rig = new Rig();
  const a = keep(rig.join("a"), { name: "n".repeat(32), reducer: (count: number) => count + 1 });
  for (let run = 0; run < 8; run++) {
    restart(rig);
    a.member.lamportTime += 1e10;
    feed(rig, a, 40, "");
  }
  feed(rig, a, 1, "x".repeat(COMMAND_TEXT_BYTES_MAX - 6));
  const answers = rig.everSent.filter(({ way }) => way === "down");
  // The header, the longest prefix and id, and the longest group name and boot.
  const othersBytes = 5 + 64 + "/witness/".length + 32 + 31 + 9;
  expect(a.state).toBe(321);
  expect(Math.max(...answers.map(({ text }) => text.length)) + othersBytes).toBeLessThanOrEqual(
    1024,
  );
});

test("nor does it count twice if the file has the first sending, and a member the second", () => {
  const { rig, a, b, backup } = backedUp();
  restart(rig);
  a.member.hears = false;
  a.add("x");
  rig.wait(15_000);
  const later = new Map(rig.disk);
  rig.restore(backup, "unknown");
  const rebooted = reboot(rig, b, TEXT);
  rig.wait(15_000);
  rig.restore(later, "unknown");
  rig.wait(15_000);
  expect(rebooted.state).toBe("kx");
});
