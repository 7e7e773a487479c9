import { expect, test } from "vitest";
import { WarningTally } from "../../../sim/results/output/warnings.js";
import { CONNECT, run } from "../run.js";

const LOGGER = `${CONNECT} var n = 0; setInterval(function () { clock.publish("r", "" + n++); }, 30);`;
const publishesOf = ({ log }) => log.filter((record) => record.topic === "r");

test.each([
  { kind: "half-open", for: "2s" },
  { kind: "outage", for: "2s" },
  { kind: "gateway-restart", for: "2s" },
  { kind: "reboot" },
])(
  "under $kind, the publishes marked lost are just those that the broker missed",
  async (fault) => {
    const result = await run({
      duration: "90s",
      nodes: [{ code: `${LOGGER} setTimeout(clearInterval, 60000);`, link: "congested" }],
      faults: [10, 20, 25].map((atS) => ({ at: `${atS}s`, ...fault })),
      expect: { published: { topic: "r", min: 1 } },
    });
    const publishes = publishesOf(result);
    const arrived = publishes.filter(({ lost }) => !lost);
    expect(arrived).toHaveLength(result.expectations[0].actual);
    expect(arrived.length).toBeLessThan(publishes.length);
    const timesMs = result.log.map(({ atMs }) => atMs);
    expect(timesMs).toEqual(timesMs.toSorted((a, b) => a - b));
  },
);

test("a publish in the handler that puts the board to sleep is marked lost", async () => {
  const code = `${CONNECT} setTimeout(function () { clock.publish("r", "1"); ESP32.deepSleep(60e6); }, 5000);`;
  expect(publishesOf(await run({ nodes: [{ code }] }))).toMatchObject([
    { payload: "1", lost: true },
  ]);
});

test("the firmware's lines reach the log, the warnings and the summary", async () => {
  const code = `${CONNECT} clock.subscribe("t", print); console.log("mine");`;
  const { ok, log, warnings } = await run({
    nodes: [{ code, board: "ESP8266_4MB", link: "quiet" }],
    inputs: [{ every: "3s", topic: "t", payload: "x".repeat(2000) }],
  });
  const message = "driftlock: skipped 2003 bytes";
  expect(ok).toBe(true);
  expect(log.filter(({ firmware }) => firmware).map(({ text }) => text)).toEqual(
    Array(3).fill(message),
  );
  expect(warnings).toEqual([{ node: "a", atS: expect.closeTo(3, 0), message, count: 3 }]);
  expect(new WarningTally().add(warnings).format()).toEqual([
    "3 warnings from the firmware:",
    expect.stringMatching(/^ {2}driftlock: skipped 2003 bytes \(3 times, first on a at 3\.\d+s\)$/),
  ]);
});

test("a board that is outside its rating with no drift fault is named", async () => {
  const oscillator = { offsetPpm: 5000 };
  const { warnings } = await run({
    nodes: [
      { id: "unrated", oscillator },
      { id: "rated", oscillator, rating: { tolerancePpm: 10_000, stabilityPpm: 200 } },
      { id: "struck" },
    ],
    faults: [{ at: "1s", kind: "drift", node: "struck", byPpm: 5000 }],
  });
  expect(new WarningTally().add(warnings).format()).toEqual([
    "1 warning:",
    expect.stringMatching(/simulator: the oscillator is outside its rating.*\(on unrated at/),
  ]);
});

test("lines that all differ are counted, but not all kept", async () => {
  const driftlock =
    "for (var i = 0; i < 80; i++) console.log(i + ''); exports.connect = function () {};";
  const { warnings } = await run(
    { nodes: [{ code: 'require("driftlock")' }] },
    { modules: { driftlock } },
  );
  expect(warnings).toHaveLength(51);
  expect(warnings.at(-1).count).toBe(30);
});

test("the log shows UTF-8 as text, and other bytes as escapes and in hex", async () => {
  const code = String.raw`${CONNECT} setTimeout(function () {
    clock.publish("t\xc3\xbcr", "21 \xc2\xb0C", { qos: 1, retain: true });
    clock.publish("raw", new Uint8Array([65, 0, 176]));
  }, 5000);`;
  const { log } = await run({ nodes: [{ code }] });
  expect(log).toMatchObject([
    { node: "a", topic: "tür", payload: "21 °C", qos: 1, retain: true },
    { node: "a", topic: "raw", payload: String.raw`A\x00\xb0`, hex: "4100b0" },
  ]);
});
