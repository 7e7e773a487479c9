import fc from "fast-check";
import { expect, test } from "vitest";
import { Rig } from "./rig.js";

const odd = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(-1, 0.5, 2 ** 31, 4e11, 2 ** 53 - 1, "", "[", "[1]", "[]", "é", "x".repeat(800)),
  fc.nat(12),
);

/** Any but the group's name: that would make it a first message, whose claim of a restore stands. */
const editedField = fc.nat(11).filter((at) => at !== 1);

/** Mostly well formed, so that it gets past the parser. Its names are the others' own. */
const garbled = fc.record({
  kind: fc.nat(8),
  name: fc.constantFrom("pump", "n"),
  payload: fc.oneof(fc.nat(5), fc.constant("[0]"), fc.constantFrom([1, "0"], [1, "["]), odd),
  edit: fc.option(fc.tuple(editedField, odd), { freq: 2 }),
});

test("a member that sends garbled messages and falls silent harms no other", () => {
  const counts = { malformed: 0, taken: 0 };
  const property = fc.property(fc.array(garbled, { minLength: 10, maxLength: 30 }), (messages) => {
    const rig = new Rig();
    // Its well-formed commands count like anyone's, so the reducer sets them apart.
    const own = (state: number, command: unknown) => state + Number(command === "own");
    const [a, b] = [rig.join("a"), rig.join("b")];
    const [onA, onB] = [a.counter("n", own), b.counter("n", own)];
    a.lock();
    rig.settle();
    b.lock();
    // A first message can claim that the file was restored, and nobody can disprove that.
    rig.beat("x");
    rig.wait(1);
    for (const [index, { kind, name, payload, edit }] of messages.entries()) {
      const { row } = rig.group;
      const head = [2, "g", 7, 0, rig.nowMs, 10_000, row.end, row.highestStamp + 1, index + 1];
      const fields: unknown[] = [
        ...head,
        [index, index + 1],
        0,
        [index + 1, kind, name, payload, 0],
      ];
      if (edit) fields[edit[0]] = edit[1];
      rig.post({ way: "up", id: "x", text: JSON.stringify(fields) });
      onB.submit("own");
      rig.wait(100);
    }
    counts.malformed += rig.witness.counts.malformed;
    counts.taken += rig.group.seats.get("x")?.row.loggedSequence ?? 0;
    rig.restartGateway();
    rig.wait(15_000);
    a.grants[0].release();
    const onC = rig.join("c").counter("n", own);
    rig.settle();
    expect(rig.heard()).toEqual(["a holds pump", "b holds pump"]);
    expect([onA.state, onB.state, onC.state]).toEqual(Array(3).fill(messages.length));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
  expect(Math.min(counts.malformed, counts.taken)).toBeGreaterThan(250);
});
