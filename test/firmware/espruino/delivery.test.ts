/** Whole apps through glitches, outages and sleeps, in the simulator. */
import { expect, test } from "vitest";
import { AT_SPEED, CONNECT, run, runWithPeak } from "../../sim/run.js";

test("a logger that trusts publish loses no reading to a glitch", async () => {
  const code = `${CONNECT} var waiting = [], count = 0;
    clock.every(1000, function () {
      waiting.push("" + count++);
      while (waiting.length && clock.publish("reading", waiting[0], { qos: 1 })) waiting.shift();
    });`;
  const { log, broken } = await run({
    duration: "100s",
    nodes: [{ code }],
    faults: [{ at: "30s", kind: "half-open", for: "2s" }],
  });
  const readings = new Set(
    log.flatMap((each) =>
      "topic" in each && each.topic === "reading" ? Number(each.payload) : [],
    ),
  );
  expect([...readings].slice(0, 95)).toEqual(Array.from({ length: 95 }, (_, index) => index));
  expect(broken).toEqual([]);
});

test("a new closure in each connect handler runs a command once, beside one that was given once", async () => {
  const code = `${CONNECT} var isFirst = true;
    clock.on("connect", function () { clock.subscribe("toggle", function () { console.log("each"); }); });
    clock.on("connect", function () {
      if (isFirst) clock.subscribe("toggle", function () { console.log("once"); });
      isFirst = false;
    });`;
  const { texts } = await run({
    duration: "3min",
    nodes: [{ code }],
    faults: ["20s", "80s"].map((at) => ({ at, kind: "outage", for: "40s" })),
    inputs: [{ at: "170s", topic: "toggle", payload: "go" }],
  });
  expect(texts.toSorted()).toEqual(["each", "once"]);
});

test.each(["top", "sync"])(
  "a sleeping board that subscribes at %s gets each command at its next wake",
  async (when) => {
    const subscribe = `clock.subscribe("cmd/#", function (text, topic, isRetained) { if (!isRetained) console.log(text); });
    clock.subscribe("mode", function (text) { console.log(text); });`;
    const code = `${CONNECT} ${when === "top" ? subscribe : ""}
    clock.on("sync", function () {
      ${when === "sync" ? subscribe : ""}
      clock.close({ sleepMs: 20000 }, function () { console.log("sleep"); ESP32.deepSleep(20000000); });
    });`;
    const { texts, broken } = await run({
      duration: "52s",
      nodes: [{ code, board: "ESP32", ...AT_SPEED }],
      inputs: [
        ...["a", "b"].map((payload) => ({ at: "15s", topic: "cmd/x", payload, qos: 1 })),
        { at: "16s", topic: "mode", payload: "eco", retain: true },
      ],
    });
    expect(texts).toEqual(["sleep", "a", "b", "eco", "sleep", "eco", "sleep"]);
    expect(broken).toEqual([]);
  },
);

test.each([
  { outage: "4s", expected: ["undefined", "closed"], endsByMs: 29_000 },
  {
    outage: "60s",
    expected: ["driftlock: closed without an answer to a message on r", "closed"],
    endsByMs: 30_001,
  },
])(
  "close waits for a message through an outage of $outage, for 10 s at most",
  async ({ outage, expected, endsByMs }) => {
    const code = `${CONNECT} setTimeout(function () {
      clock.publish("r", "1", { qos: 1 }, function (error) { console.log("" + error); });
      clock.close({}, function () { console.log("closed"); });
    }, 20000);`;
    const { texts, log } = await run({
      duration: "40s",
      nodes: [{ code }],
      faults: [{ at: "19s", kind: "outage", for: outage }],
    });
    expect(texts).toEqual(expected);
    expect(log.find(({ text }) => text === "closed")?.atMs).toBeLessThan(endsByMs + 100);
  },
);

test("a message that the broker hangs up on is given up, and the next one goes", async () => {
  const code = `${CONNECT} ["driftlock/time/other", "r"].forEach(function (topic) {
      clock.publish(topic, "1", function (error) { console.log("" + error); });
    });`;
  const { texts } = await run({ duration: "30s", nodes: [{ code }] });
  expect(texts).toEqual([
    "driftlock: the broker refused a message on driftlock/time/other",
    "undefined",
  ]);
});

test("a packet of the longest size is held once as it comes in", async () => {
  const peakWith = async (bytes: number) => {
    const { nodes, texts } = await runWithPeak({
      nodes: [
        {
          code: `${CONNECT} clock.subscribe("in", function (text) { console.log(text.length); });`,
          board: "ESP8266_4MB",
        },
      ],
      inputs: [{ at: "9s", topic: "in", payload: "x".repeat(bytes) }],
    });
    expect(texts).toEqual([`${bytes}`]);
    return nodes[0].variablesPeak as number;
  };
  // A copy takes 188 variables. The peak without one is that of a sync reply.
  expect((await peakWith(1500)) - (await peakWith(1))).toBeLessThan(188);
});
