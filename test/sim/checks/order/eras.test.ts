import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { temporaryFolder } from "../../../support/espruino.js";
import { run } from "../../run.js";

/** A stamps at 20 s and at 140 s. B, which boots after that, is sent the two and compares them too. */
const APPS = {
  "app.js": `var clock = require("driftlock").connect();
    var order = require("driftlock-order").attach(clock);
    var first;
    function judge(pair) {
      console.log(clock.id, pair[0].era !== pair[1].era, order.compareTime(pair[0], pair[1]), order.compareTime(pair[1], pair[0]));
    }
    if (clock.id === "b") order.subscribe("pair", judge);
    else {
      setTimeout(function () { first = order.event("a"); }, 20000);
      setTimeout(function () {
        var pair = [first, order.event("b")];
        judge(pair);
        setTimeout(function () { order.publish("pair", pair); }, 25000);
      }, 140000);
    }`,
  "app.lua": `local clock = require("driftlock").connect()
    local order = require("driftlock-order").attach(clock)
    local first
    local function after(ms, fn) tmr.create():alarm(ms, tmr.ALARM_SINGLE, fn) end
    local function judge(pair)
      print(table.concat({ clock.id, tostring(pair[1].era ~= pair[2].era), order.compareTime(pair[1], pair[2]), order.compareTime(pair[2], pair[1]) }, " "))
    end
    if clock.id == "b" then return order.subscribe("pair", judge) end
    after(20000, function() first = order.event("a") end)
    after(140000, function()
      local pair = { first, order.event("b") }
      judge(pair)
      after(25000, function() order.publish("pair", pair) end)
    end)`,
};

describe.each([
  ["ESP32C3", "app.js"],
  ["NODEMCU_LUA", "app.lua"],
])("on %s, events two minutes apart are ordered across", (board, name) => {
  const restart = { at: "40s", kind: "gateway-restart", for: "2s" };
  const stepBack = { at: "70s", kind: "gateway-step", by: "-1h" };
  test.each([
    ["a restart", [restart]],
    ["a restart and a step back", [restart, stepBack]],
  ])("%s, also by a board that booted later", async (_, faults) => {
    const app = join(temporaryFolder(APPS), name);
    const { texts, violations } = await run({
      duration: "170s",
      nodes: [
        { board, app },
        { board, app },
      ],
      faults: [...faults, { at: "145s", kind: "reboot", node: "b" }],
    });
    expect([texts, violations]).toEqual([["a true before after", "b true before after"], []]);
  });
});

test("an app that never names compareTime gets no part for it", async () => {
  const folder = temporaryFolder({
    "app.js": APPS["app.js"].replaceAll("compareTime", "compare"),
  });
  const { nodes } = await resolveScenario(
    { duration: "1s", nodes: [{ id: "a", app: "app.js" }] },
    folder,
  );
  expect(nodes[0].app?.modules).toContain("driftlock-order");
  expect(nodes[0].app?.modules).not.toContain("driftlock-eras");
});

const STAMPER = `var order = require("driftlock-order").attach(require("driftlock").connect());
    setInterval(function () { order.compareTime(order.event(), order.event()); }, 700);`;

test("under chaos, the check finds no wrong verdict", async () => {
  const nodes = ["a", "b", "c"].map((id) => ({ id, app: "app.js" }));
  const folder = temporaryFolder({ "app.js": STAMPER });
  const scenario = await resolveScenario({ duration: "2min", chaos: true, nodes }, folder);
  let crossingSeeds = 0;
  for (let seed = 1; seed <= 12; seed++) {
    const eras = new Set<number>();
    const { violations } = simulate(scenario, {
      wantsPeak: false,
      seed,
      onOrder: ({ stamp }) => void (stamp.era && eras.add(stamp.era)),
    });
    expect(violations, `seed ${seed}`).toEqual([]);
    if (eras.size > 1) crossingSeeds++;
  }
  expect(crossingSeeds).toBeGreaterThan(2);
});

describe("while one board is in holdover and another has the new era", () => {
  async function brokenWith(verdict?: string) {
    const scenario = await resolveScenario(
      {
        duration: "70s",
        nodes: ["a", "b"].map((id) => ({ id, app: "app.js" })),
        faults: [
          { at: "15s", kind: "outage", node: "a", for: "50s" },
          { at: "20s", kind: "gateway-step", by: "-1h" },
        ],
      },
      temporaryFolder({ "app.js": STAMPER }),
    );
    const sabotaged = `${loadModule("driftlock-eras")};
      exports.followEras = ((follow) => (clock, fromJson) => {
        var real = follow(clock, fromJson);
        return (a, b) => (a.era && b.era && a.era !== b.era ? ${verdict} : real(a, b));
      })(exports.followEras);`;
    const modules = verdict ? { "driftlock-eras": sabotaged } : undefined;
    return simulate(scenario, { modules }).violations.map(({ message }) => message);
  }

  test("no verdict is wrong", async () => expect(await brokenWith()).toEqual([]));

  test.each([
    ["by the eras' numbers", 'a.era < b.era ? "before" : "after"'],
    ["by the dates", 'a.latest < b.earliest ? "before" : "after"'],
  ])("an order %s trips the check", async (_, verdict) => {
    expect(await brokenWith(verdict)).toContainEqual(expect.stringContaining("against true time"));
  });
});
