import { expect, onTestFinished, test, vi } from "vitest";
import { EraLine } from "../../../gateway/services/era-line.js";
import { CONNECT, run, steady } from "../run.js";

const STEPS = `${CONNECT} clock.on("step", function (byMs) { print(Math.round(byMs / 1000)); });`;

async function stepsUnder(duration: string, faults: object[]) {
  const result = await run({ duration, nodes: [{ code: STEPS, oscillator: steady() }], faults });
  const stepsS = result.log.flatMap(({ text, firmware }) =>
    text && !firmware ? [Number(text)] : [],
  );
  return { stepsS, broken: result.violations.map(({ promise }) => promise) };
}

const slew = (byPpm: number, span: string) => ({
  at: "1min",
  kind: "gateway-slew",
  byPpm,
  for: span,
});

test.each([
  [500, "10min", []],
  [83_333, "1min", [5]],
  [-83_333, "12min", [-45, -15]],
])(
  "gateway-slew by %i ppm for %s breaks no promise, and steps by %j s",
  async (byPpm, span, stepsS) => {
    expect(await stepsUnder("20min", [slew(byPpm, span)])).toEqual({ stepsS, broken: [] });
  },
);

test("a gateway that followed a slew would be caught", async () => {
  const { steer } = EraLine.prototype;
  const spy = vi.spyOn(EraLine.prototype, "steer");
  spy.mockImplementation(function (this: EraLine, rawMs, behindMs, hostRatePpm) {
    steer.call(this, rawMs, behindMs, hostRatePpm);
    if (behindMs > 1) this.ratePpm = 500;
  });
  onTestFinished(() => spy.mockRestore());
  expect((await stepsUnder("5min", [slew(500, "3min")])).broken).toContain("bounds");
});

const STALE_BOOT = [
  { at: "1min", kind: "gateway-restart", for: "10min" },
  { at: "5min", kind: "gateway-step", by: "-50min" },
];

test("a host that boots on a stale date drags no board back, until its clock is set", async () => {
  expect(await stepsUnder("15min", STALE_BOOT)).toEqual({ stepsS: [], broken: [] });
  const set = { at: "13min", kind: "gateway-step", by: "49min" };
  expect(await stepsUnder("15min", [...STALE_BOOT, set])).toEqual({ stepsS: [-60], broken: [] });
});
