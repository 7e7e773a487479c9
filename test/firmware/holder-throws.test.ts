/** A throw in a holder's later handler, on each kind of board. */
import { describe, expect, test } from "vitest";
import { describeOnEspruino } from "../support/espruino.js";
import { type Platform, runBuilt } from "./dated-run.js";

const JOIN = `clock = require("driftlock").connect();
  group = require("driftlock-group").join(require("driftlock-order").attach(clock), "g", OPTIONS);`;

/** The first hold throws and is never released. The second is sound, and meets another's throw. */
const JS = `${JOIN.replace("OPTIONS", "{ leaseMs: 4000 }")}
  function fail() { throw new Error("no sensor"); }
  group.lock("bus", function (grant) {
    grant.on("lost", function () { print("lost"); });
    setTimeout(fail, 100);
  });
  group.lock("bus", function (grant) {
    setTimeout(fail, 100);
    setTimeout(function () { print(grant.held()); grant.release(); }, 3000);
  });
  group.lock("bus", function (grant) { setTimeout(function () { print(grant.held()); }, 8000); });`;

const LUA = `${JOIN.replace("OPTIONS", "{ leaseMs = 4000 }")}
  local function after(ms, fn) clock.at(clock.now() + ms, fn) end
  local function fail() error("no sensor") end
  clock.on("sync", function()
    group.lock("bus", function(grant)
      grant.on("lost", function() print("lost") end)
      after(100, fail)
    end)
    group.lock("bus", function(grant)
      after(100, fail)
      after(3000, function() print(grant.held()) grant.release() end)
    end)
    group.lock("bus", function(grant) after(8000, function() print(grant.held()) end) end)
  end)`;

function suite(platform: Platform): void {
  test("an uncaught error gives each hold one more lease, and later holds have no limit", async () => {
    const code = platform.board === "NODEMCU_LUA" ? LUA : JS;
    const { lines, warnings, errors } = await runBuilt(platform, code, { duration: "20s" });
    expect(
      lines
        .map((line) => line.replace(/^\S+ /, ""))
        .filter((line) => /^(lost|true|false)$/.test(line)),
    ).toEqual(["lost", "true", "true"]);
    expect(warnings).toContain("driftlock: bus: the app threw, so this hold ends within a lease");
    expect(errors).toEqual([expect.stringContaining("no sensor")]);
  });
}

describe.each(["ESP32", "NODEMCU_LUA"])("on an emulated %s", (board) => suite({ board }));
describeOnEspruino("on the interpreter", () =>
  suite({ board: "ESP32", interpreter: process.env.ESPRUINO_BIN }),
);
