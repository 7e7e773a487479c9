import { expect, test } from "vitest";
import { Fleet } from "../../../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../../../gateway/services/time-service.js";
import { reading, request } from "../../wire-samples.js";

test("a request that waited at the gateway is no step back in the timeline, and no slow link", () => {
  const [fleet, time] = [new Fleet(), new TimeService()];
  const conditions: string[] = [];
  fleet.recorder = {
    addSample() {},
    addEvent: (_id, event) =>
      event.kind === "condition" && conditions.push(`${event.atMs / 1000} ${event.condition}`),
  };
  const at = (second: number) => ({ era: 1, timeMs: second * 1000, monotonicMs: second * 1000 });
  const ask = (fields: object, second: number, answeredSecond = second) => {
    const text = request({ atSend: reading(1, second * 1000, 5), ...fields });
    return fleet.recordExchange(
      "lamp",
      time.answer(text, at(second), () => at(answeredSecond)),
    );
  };
  ask({ sequence: 1 }, 1);
  fleet.sweep(66_000);
  ask({ sequence: 2 }, 63, 67);
  const answer = { answered: 2, roundTripUs: 4_002_000, atReceipt: reading(1, 67_001, 5) };
  const sample = ask({ sequence: 3, ...answer }, 70);
  expect(conditions).toEqual(["1 synced", "66 offline", "67 synced"]);
  expect([sample.rttMs, fleet.row("lamp").rttMs]).toEqual([2, 2]);
});
