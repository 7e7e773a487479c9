import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildApp } from "../../../toolchain/app/espruino/app.js";
import { CONNECT } from "../../sim/run.js";
import { describeOnEspruino, temporaryFolder } from "../../support/espruino.js";
import { type Platform, runBuilt } from "../dated-run.js";

const EVENING = { start: "2026-07-01T16:59:00Z", duration: "70s", timezone: "Europe/Berlin" };
const MAKE_CUE = "var cue = new Date(); cue.setHours(19, 0, 0, 0);";
const SET_CUE = 'clock.at(cue.getTime(), function () { print("cue"); });';
const onSync = (code: string) => `clock.on("sync", function () { ${code} });`;

function suite(platform: Platform): void {
  const run = (code: string, scenario = {}) =>
    runBuilt(platform, CONNECT + code, { ...EVENING, ...scenario });
  const printed = async (code: string, scenario = {}) => {
    const { lines, errors } = await run(code, { duration: "10s", ...scenario });
    expect(errors).toEqual([]);
    return lines.map((line) => line.slice(line.indexOf(" ") + 1));
  };

  test("a cue for 19:00 fires at 19:00 in the zone", async () => {
    expect(await run(onSync(MAKE_CUE + SET_CUE))).toMatchObject({
      lines: ["07-01T17:00:00 cue"],
      warnings: [],
      errors: [],
    });
  });

  test.each([
    ["", undefined, "16"],
    ["", "Asia/Kolkata", "22"],
    ["E.setTimeZone(-3);", "Europe/Berlin", "13"],
    ["E.setDST(60, 0, 4, 0, 2, 0, 60, 4, 0, 9, 0, 120);", "Asia/Kolkata", "17"],
  ])("after `%s` in %s, the hour is %s", async (code, timezone, hour) => {
    const app = code + onSync("print(new Date(clock.now()).getHours());");
    expect(await printed(app, { timezone })).toEqual([hour]);
  });

  test("every way to ask for the present gives shared time, and getTime() is the board's own", async () => {
    const ways = [
      ...["Date.now()", "new Date()", "new Date", "Date()", "new global.Date()"],
      ...['new globalThis["Date"]()', "new Moment()", "new Date(...[])", "make(Date)"],
      ...["new Taken()", "new kinds.date()"],
    ];
    const code = `const Moment = Date, { Date: Taken } = global, kinds = { date: Date };
      function make(Type) { return new Type(); }
      ${onSync(`${ways.map((way) => `print(Math.abs((${way}) - clock.now()) < 50);`).join("")}
        print(getTime() < 10 && new Date(...[5]).getTime() === 5 && make(Array).length === 0);`)}`;
    expect(await printed(code)).toEqual([...ways, ""].map(() => "true"));
  });

  test("a Date of the app's own is left alone, and its own Date.now may ask new Date()", async () => {
    const code = `function count(Date) { return new Date().given; }
      print(count(function () { this.given = arguments.length; }));
      Date.now = function () { return new Date().getTime(); };
      ${onSync("print(Date.now() > 1e12);")}`;
    expect(await printed(code)).toEqual(["0", "true"]);
  });

  test("dates that are made or set by their fields keep their meaning", async () => {
    const code = `var date = new Date(2026, 2, 28, 19), rtc = { setDate: function (a, b) { return a + b; } };
      print(date.toISOString(), date.setDate(29) === date.getTime(), date.toISOString());
      date.setMinutes(-90, 3600); print(date.toISOString());
      print(new Date(2026, 2, 29, 2, 30).toISOString(), rtc.setDate(1, 2));`;
    expect(await printed(code)).toEqual([
      "2026-03-28T18:00:00.000Z true 2026-03-29T17:00:00.000Z",
      "2026-03-29T16:30:00.000Z",
      "2026-03-29T00:30:00.000Z 3",
    ]);
  });

  test("a setter that takes the other season's offset, as 2v29's can, is corrected", async () => {
    const code = `var date = new Date(1774720000000);
      date.setHours = function () { this.setTime(1774717200000); };
      date.setHours(19, 0, 0, 0); print(date.toISOString());`;
    expect(await printed(code)).toEqual(["2026-03-28T18:00:00.000Z"]);
  });

  test("a peer's Date follows its clock", async () => {
    const code = onSync(
      "print(Math.abs(new Date() - clock.now()) < 50, Date.now() > 20000, getTime() < 5);",
    );
    const scenario = {
      sync: "peer",
      duration: "30s",
      faults: [{ kind: "crash", node: "a", at: "0s", for: "20s" }],
    };
    const { lines } = await runBuilt(platform, CONNECT + code, scenario, [{ id: "b" }]);
    expect(lines).toEqual([expect.stringMatching(/ true true true$/)]);
  });

  test.each([
    ["at once", MAKE_CUE + SET_CUE],
    ["after the sync", MAKE_CUE + onSync(SET_CUE)],
    ["for whenPast", `${MAKE_CUE} clock.whenPast(cue.getTime(), print);`],
    ["for a pin", 'require("driftlock-pins").attach(clock).writeAt(Date.now() + 5000, D4, 1);'],
  ])("a cue that was dated before the first sync throws, when set %s", async (_, code) => {
    const { lines, errors } = await run(code, { duration: "5s" });
    expect(lines).toEqual([]);
    expect(errors).toEqual([expect.stringContaining("Date was read before the first sync")]);
  });

  test("a duration across the first sync draws one warning, and later cues work", async () => {
    const code = `var startMs = Date.now(); ${onSync(`Date.now(); ${MAKE_CUE} ${SET_CUE}`)}`;
    expect(await run(code)).toMatchObject({
      lines: ["07-01T17:00:00 cue"],
      warnings: [expect.stringContaining("Time a duration with getTime()")],
      errors: [],
    });
  });
}

describe("on the emulator", () => suite({ board: "ESP32" }));
describeOnEspruino("on the interpreter", () =>
  suite({ board: "ESP32", interpreter: process.env.ESPRUINO_BIN }),
);

test.each([
  ['print("Date")', false, []],
  ["function f(Date) { return new Date(); }", false, []],
  ["print(new Date(5) instanceof Date, Date.parse('2026-01-01'))", true, []],
  ["print(new Date())", true, ["driftlock-date"]],
])("`%s` pays only for what it uses", async (code, setsZone, modules) => {
  const built = await buildApp(join(temporaryFolder({ "app.js": code }), "app.js"));
  expect([built.code.includes("setDST"), built.modules]).toEqual([setsZone, modules]);
});
