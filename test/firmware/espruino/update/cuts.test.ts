import { expect, test } from "vitest";
import { APP, appOnly, everyKindOfChange } from "./files.js";
import { UpdatedBoard } from "./rig.js";

/** Nothing is written, a header's name is cut short, and all but the last byte is written. */
const SHARES = [0, 0.55, 0.999];

/** A board that checks, whenever an app starts, that its files are all of one of these sets. */
function wholeBoard(...sets: object[]) {
  const lamp = new UpdatedBoard();
  const started: object[] = [];
  lamp.onAppStart = () => started.push(lamp.appFiles());
  function settle(): object {
    lamp.runUntilSettled();
    lamp.expectSettled();
    for (const files of [...started, lamp.appFiles()]) expect(sets).toContainEqual(files);
    return lamp.appFiles();
  }
  return { lamp, settle };
}

function uncut() {
  const lamp = new UpdatedBoard();
  const [old, firstWrite, changed] = [
    lamp.appFiles(),
    lamp.writes + 1,
    everyKindOfChange(lamp.settings),
  ];
  expect(lamp.update(changed)).toMatchObject({ kind: "kept" });
  return { lamp, old, firstWrite, changed, updated: lamp.appFiles() };
}

test("power may fail in any write of an update, and again as the board recovers", () => {
  const { lamp: reference, old, firstWrite, changed, updated } = uncut();
  const endings = new Set<boolean>();
  for (let write = firstWrite; write <= reference.writes; write++) {
    const { lamp, settle } = wholeBoard(old, updated);
    lamp.cuts.set(write, SHARES[write % 3]).set(write + 1 + ((write * 7) % 23), SHARES[write % 2]);
    lamp.update(changed, () => lamp.writes >= write);
    lamp.runUntilSettled();
    lamp.cuts.clear();
    endings.add(JSON.stringify(settle()) === JSON.stringify(updated));
  }
  expect([...endings].sort()).toEqual([false, true]);
});

test("power may fail in any write of a rollback, which then goes on", () => {
  const { lamp: reference, old, updated } = uncut();
  const [writesBefore, stored] = [reference.writes, new Map(reference.files)];
  expect(reference.update()).toEqual({ kind: "undone" });
  for (let write = 1; write <= reference.writes - writesBefore; write++) {
    const { lamp, settle } = wholeBoard(old, updated);
    lamp.restartWith(stored);
    lamp.cuts.set(lamp.writes + write, SHARES[write % 3]);
    expect(lamp.update()).toEqual({ kind: "undone" });
    expect(settle()).toEqual(old);
  }
});

test.each(["is lost", "is the desk's last", "meets a power cut"])("any message %s", (fate) => {
  const { lamp: reference, old, changed, updated } = uncut();
  for (let fated = 1; fated <= reference.sent.length + reference.heard.length; fated++) {
    const { lamp, settle } = wholeBoard(old, updated);
    let count = 0;
    lamp.carry = (payload) => {
      if (++count !== fated) return payload;
      if (fate === "meets a power cut") lamp.cutPower();
      return undefined;
    };
    const outcome = lamp.update(changed, () => fate === "is the desk's last" && count >= fated);
    const files = settle();
    if (fate === "is lost") expect(outcome).toMatchObject({ kind: "kept" });
    if (outcome) expect(files).toEqual(outcome.kind === "kept" ? updated : old);
  }
});

test("an update goes on after a cut, and the board takes the next", () => {
  const lamp = new UpdatedBoard();
  lamp.cuts.set(lamp.writes + 30, 0.5);
  expect(lamp.update(everyKindOfChange(lamp.settings))).toMatchObject({ kind: "kept" });
  expect(lamp.update(appOnly(APP("third")))).toMatchObject({ kind: "kept" });
  expect(lamp.lines.filter((line) => /^\w+ \d$/.test(line))).toEqual(["old 1", "new 2", "third 2"]);
});
