import { describe, expect, test } from "vitest";
import { describeOnEspruino } from "../support/espruino.js";
import { type Platform, runBuilt } from "./dated-run.js";

/** 19:00 in Berlin is two minutes away, on a Wednesday. */
const EVENING = { start: "2026-07-01T16:58:00Z", timezone: "Europe/Berlin", duration: "6min" };
const step = (at: string, by: string) => ({ kind: "gateway-step", at, by });

function suite(platform: Platform): void {
  const isLua = platform.board === "NODEMCU_LUA";
  const fn = (body: string) => (isLua ? `function(ms) ${body} end` : `function (ms) { ${body} }`);
  /** Written as JavaScript. */
  const value = (text: string) =>
    isLua ? text.replaceAll(": ", " = ").replaceAll("[", "{").replaceAll("]", "}") : text;
  const daily = (time: string, options?: string) =>
    `calendar.daily("${time}", ${fn(`print("${time}")`)}${options ? `, ${value(options)}` : ""});`;
  const run = (code: string, scenario = {}) =>
    runBuilt(
      platform,
      `clock = require("driftlock").connect(); calendar = require("driftlock-calendar").attach(clock); ${code}`,
      { ...EVENING, ...scenario },
    );
  const days = (start: string, timezone: string, duration: string) => ({
    start,
    timezone,
    duration,
    interval: "10min",
  });

  test("cues fire at local times, on their days, and not once cancelled", async () => {
    const code = `${daily("19:00")} ${daily("19:00:30", "{ days: [3] }")}
      ${daily("19:01", "{ days: [0, 1, 2, 4, 5, 6] }")} cancel = ${daily("19:02")} cancel();
      calendar.daily("19:03", ${fn("print(ms - 1782925200000)")})`;
    expect(await run(code)).toMatchObject({
      lines: ["07-01T17:00:00 19:00", "07-01T17:00:30 19:00:30", "07-01T17:03:00 180000"],
      warnings: [],
      errors: [],
    });
  });

  test("the day is the local one, and the zone is UTC by default", async () => {
    const tokyo = await run(daily("02:00", "{ days: [4] }"), { timezone: "Asia/Tokyo" });
    expect(tokyo.lines).toEqual(["07-01T17:00:00 02:00"]);
    const utc = await run(daily("17:00"), { timezone: undefined });
    expect(utc.lines).toEqual(["07-01T17:00:00 17:00"]);
  });

  test.each([
    ["back over a cue that has fired", [step("150s", "-2min")], ["17:00:00"], 0],
    ["back before it", [step("30s", "-2min")], ["17:02:00"], 0],
    ["forward, short of it", [step("10s", "1min")], ["16:59:00"], 0],
    ["forward over it", [step("10s", "1h")], ["16:58"], 0],
    ["hours past it", [step("10s", "3h")], [], 1],
    ["hours past it, and back", [step("10s", "3h"), step("60s", "-3h")], ["17:00:00"], 1],
    ["back by days, from a wrong date", [step("150s", "-4322min")], ["17:00:00", "17:02:00"], 0],
  ])("a step %s", async (_, faults, times, warningCount) => {
    const { lines, warnings } = await run(daily("19:00"), { faults });
    expect(lines).toEqual(times.map((time) => expect.stringContaining(`T${time}`)));
    expect(warnings.filter((text) => text.includes("skipped a daily cue"))).toHaveLength(
      warningCount,
    );
  });

  test("lateMsMax shortens how late a cue may be", async () => {
    const code = daily("19:00", "{ lateMsMax: 60000 }");
    expect((await run(code, { faults: [step("10s", "5min")] })).lines).toEqual([]);
  });

  test("a reboot just after a cue does not repeat it, and an outage does not hold it up", async () => {
    const faults = [
      { kind: "outage", at: "60s", for: "62s" },
      { kind: "reboot", at: "123s" },
    ];
    expect((await run(daily("19:00"), { faults })).lines).toEqual(["07-01T17:00:00 19:00"]);
  });

  test("a cue that passes while the board waits for its first sync fires at that sync", async () => {
    const faults = [{ kind: "gateway-stop", at: "0s", for: "3min" }];
    const { lines } = await run(daily("19:00") + daily("18:57"), { faults });
    expect(lines).toEqual([expect.stringMatching(/T17:01:.. 19:00/)]);
  });

  test("bad arguments throw", async () => {
    const calls = [
      ...["24:00", "19:60", "19:00:60", "7:00", "19", "19:00 ", "-1:00"].map((time) => [
        daily(time),
        "bad time",
      ]),
      ["calendar.daily(1900, print);", "bad time"],
      ['calendar.daily("19:00");', "needs a function"],
      ...["[7]", "[-1]", "[1.5]", '["1"]'].map((list) => [
        daily("19:00", `{ days: ${list} }`),
        "bad day",
      ]),
      ...["[]", "1", '"1"'].map((list) => [daily("19:00", `{ days: ${list} }`), "days must list"]),
      [daily("19:00", "{ day: [1] }"), "unknown option day"],
      [daily("19:00", "[1, 2]"), "unknown option"],
      [daily("19:00", "5"), "bad options"],
      [daily("19:00", "{ lateMsMax: 0 }"), "bad lateMsMax"],
    ];
    const tried = calls.map(([call]) =>
      isLua
        ? `print("said", select(2, pcall(function() ${call} end)))`
        : `try { ${call} } catch (error) { print("said", error); }`,
    );
    const { lines } = await run(tried.join("\n"), { duration: "3min" });
    expect(lines).toEqual(calls.map(([, cause]) => expect.stringContaining(cause)));
  });

  // The rest would take the interpreter minutes.
  if (platform.interpreter) return;
  test.each([
    ["skipped", "2026-03-29T00:20:00Z", "Europe/Berlin", ["03-29T01:30:00"]],
    ["repeated", "2026-10-25T00:20:00Z", "Europe/Berlin", ["10-25T00:30:00"]],
    ["skipped", "2026-03-08T09:20:00Z", "America/Los_Angeles", ["03-08T10:30:00"]],
    ["repeated", "2026-04-04T15:20:00Z", "Australia/Sydney", ["04-04T15:30:00"]],
  ])("a %s 02:30 fires once, from %s in %s", async (_, start, timezone, times) => {
    const { lines } = await run(daily("02:30"), days(start, timezone, "80min"));
    expect(lines).toEqual(times.map((time) => `${time} 02:30`));
  });

  if (isLua) return;
  test("a cue keeps its local time from day to day, into summer time", async () => {
    const { lines } = await run(
      daily("07:00"),
      days("2026-03-28T05:50:00Z", "Europe/Berlin", "24h"),
    );
    expect(lines).toEqual(["03-28T06:00:00 07:00", "03-29T05:00:00 07:00"]);
  });

  test("the app's own zone wins, even if it is set later", async () => {
    const code = `${daily("20:00")} setTimeout(function () { E.setTimeZone(3); }, 30000);`;
    expect((await run(code)).lines).toEqual(["07-01T17:00:00 20:00"]);
  });
}

describe.each(["ESP8266_4MB", "NODEMCU_LUA"])("on %s", (board) => suite({ board }));
describeOnEspruino("on the interpreter", () =>
  suite({ board: "ESP32", interpreter: process.env.ESPRUINO_BIN }),
);

test("the clock, a pulse and a cue in summer time leave an ESP8266 300 variables", async () => {
  const code = `var clock = require("driftlock").connect();
    var pins = require("driftlock-pins").attach(clock);
    var calendar = require("driftlock-calendar").attach(clock);
    pins.pulseEvery(1000, D4, 100);
    calendar.daily("19:00", function () { print("on"); }, { days: [1, 2, 3, 4, 5] });`;
  const { lines, variablesPeak } = await runBuilt({ board: "ESP8266_4MB" }, code, EVENING);
  expect(lines).toEqual(["07-01T17:00:00 on"]);
  expect(variablesPeak).toBeLessThanOrEqual(1300);
});
