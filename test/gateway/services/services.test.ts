import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Fleet } from "../../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../../gateway/services/time-service.js";
import { reading, request } from "../wire-samples.js";

const at = (timeMs: number, era = 1) => ({ era, timeMs, monotonicMs: timeMs });

function watchFleet(boardsMax?: number) {
  const fleet = new Fleet(boardsMax);
  const time = new TimeService();
  const hear = (timeMs: number, fields: Parameters<typeof request>[0], id = "lamp", era = 1) =>
    fleet.recordExchange(id, time.answer(request(fields), at(timeMs, era), () => at(timeMs, era))!);
  return { fleet, hear, lamp: () => fleet.row("lamp")! };
}

describe("eras", () => {
  test("a reply rounds outward, and never spans two eras", () => {
    const time = new TimeService();
    expect(time.answer(request(), at(1.0001), () => at(1.0009))?.reply).toBe("1,1,1001,1000,77,1");
    expect(time.answer(request(), at(1), () => at(2, 2))).toBeUndefined();
    expect(time.counts).toEqual({ answered: 1, malformed: 0, acrossEras: 1 });
  });
});

describe("audit", () => {
  /** One exchange by a board whose clock is `errorMs` ahead, and the request that reports it. */
  function exchangeWith(errorMs: number, boundMs: number, upMs: number, downMs: number) {
    const { hear, lamp } = watchFleet();
    hear(10_000, { atSend: reading(1, 10_000 - upMs + errorMs, boundMs) });
    const report = {
      answered: 1,
      roundTripUs: (upMs + downMs) * 1000,
      atReceipt: reading(1, 10_000 + downMs + errorMs, boundMs),
    };
    const sample = hear(20_000, { sequence: 2, ...report });
    return { sample: sample!, row: lamp(), again: () => hear(30_000, { sequence: 3, ...report }) };
  }

  test("a sound board never fails, and its error is measured to half the round trip", () => {
    const delay = fc.nat(2000);
    fc.assert(
      fc.property(fc.integer({ min: -5, max: 5 }), delay, delay, (errorMs, upMs, downMs) => {
        const { sample, row } = exchangeWith(errorMs, 5, upMs, downMs);
        expect(row.auditFailures).toBe(0);
        expect(row.provenErrorMs).toBeLessThanOrEqual(Math.abs(errorMs));
        expect(Math.abs(sample.errorMs - errorMs)).toBeLessThanOrEqual(sample.rttMs / 2);
      }),
      { seed: 1 },
    );
  });

  test.each([10, -10])("a clock %d ms off with a 2 ms bound fails once", (errorMs) => {
    const { sample, row, again } = exchangeWith(errorMs, 2, 1, 1);
    expect(sample).toMatchObject({ errorMs, rttMs: 2, earliestOffsetMs: -2, latestOffsetMs: 2 });
    expect(again()).toBeUndefined();
    expect(row.auditFailures).toBe(1);
  });

  test("an estimate's proven error is reported, and is no failure", () => {
    const { hear, lamp } = watchFleet();
    hear(1000, { atSend: reading(1, 1004, 10) });
    expect(lamp()).toMatchObject({ provenErrorMs: 4, auditFailures: 0, boundMs: 10 });
  });

  test("a reading is not judged against another era or another boot", () => {
    const { hear, lamp } = watchFleet();
    hear(1000, { atSend: reading(1, 9000, 1) }, "lamp", 2);
    hear(2000, { sequence: 2, answered: 1, atReceipt: reading(1, 5, 1) }, "lamp", 2);
    hear(3000, { boot: 78, sequence: 3, answered: 2, atReceipt: reading(2, 5, 1) }, "lamp", 2);
    expect(lamp()).toMatchObject({ auditFailures: 0, lastHeardMs: 3000, provenErrorMs: null });
  });
});

describe("fleet", () => {
  test("a replayed request does not show a dead board alive", () => {
    const { fleet, hear, lamp } = watchFleet();
    hear(1000, { boot: 5 });
    hear(2000, { boot: 6 });
    fleet.recordLeave("lamp", "1,6", at(3000));
    for (const boot of [5, 6, 5, 6]) hear(4000, { boot });
    expect(lamp()).toMatchObject({ online: false, lastHeardMs: 2000, clash: false });
  });

  test("an earlier boot's will or late request does not touch a live board", () => {
    const { fleet, hear, lamp } = watchFleet();
    hear(1000, { boot: 5 });
    hear(2000, { boot: 6 });
    hear(2100, { boot: 5, sequence: 2, status: "fault" });
    fleet.recordLeave("lamp", "1,5", at(3000));
    expect(lamp()).toMatchObject({ online: true, status: "synced", clash: false });
  });

  test("two boards on one id are a clash until one has been gone a while", () => {
    const { fleet, hear, lamp } = watchFleet();
    for (const sequence of [1, 2, 3]) {
      for (const boot of [5, 6]) hear(sequence * 1000, { boot, sequence });
    }
    expect(lamp().clash).toBe(true);
    fleet.sweep(400_000);
    expect(lamp().clash).toBe(false);
  });

  test("a goodbye gives the time of waking, which a will after it leaves alone", () => {
    const { fleet, hear, lamp } = watchFleet();
    hear(1000, {});
    fleet.recordLeave("lamp", "1,77,60000", at(2000));
    fleet.recordLeave("lamp", "1,77", at(2500));
    expect(lamp()).toMatchObject({ online: false, asleepUntilMs: 62_000 });
    hear(62_000, { boot: 78 });
    expect(lamp()).toMatchObject({ online: true, asleepUntilMs: null });
  });

  test("silence means offline, later for a board with a long interval", () => {
    const { fleet, hear } = watchFleet();
    hear(0, {}, "slow");
    hear(600_000, { sequence: 2 }, "slow");
    hear(600_000, {});
    fleet.takeChanges();
    fleet.sweep(700_000);
    expect(fleet.takeChanges().rows).toMatchObject([{ id: "lamp", online: false }]);
  });

  test("a full fleet forgets an offline board, and never a live one", () => {
    const { fleet, hear } = watchFleet(2);
    for (const id of ["a", "b", "c"]) hear(1000, {}, id);
    expect(fleet.counts.untracked).toBe(1);
    fleet.recordLeave("b", "1,77", at(2000));
    hear(3000, {}, "d");
    expect(fleet.takeChanges()).toMatchObject({
      rows: [{ id: "a" }, { id: "d" }],
      removedIds: ["b"],
    });
  });
});
