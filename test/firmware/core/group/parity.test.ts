/** One group module, four runtimes: the same inputs must give the same outputs. */
import { beforeAll, expect, test } from "vitest";
import { buildApp } from "../../../../toolchain/app/espruino/app.js";
import { compileLua } from "../../../../toolchain/app/lua/compile-lua.js";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { packagePath } from "../../../../toolchain/package-path.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../../support/espruino.js";
import { recordBuilt } from "../../../support/record.js";
import { declareLuaRuntime, runLua } from "../../../support/lua.js";
import type { Step } from "./player.js";
import { recordRun } from "./script.js";

const SEEDS = [1, 2, 3];
const PLAYER = packagePath("test/firmware/core/group/player.ts");
let builtLua: string;

beforeAll(() => {
  builtLua = compileLua(PLAYER);
});

const parsed = (lines: string[]) => lines.map((line) => JSON.parse(line));

/** Joins through the shipped modules, with the player's flash, timers and boot number. */
const JOIN_BUILT = `function (port, clock, name) {
  var exports = {}, storage = { read: port.load, write: port.save };
  var log = function (text) { port.warn(text.replace("driftlock: ", "")); };
  var setTimeout = function (fn, delayMs, a, b) {
    var handle = {};
    port.setTimer(handle, function () { port.callApp(fn, a, b); }, delayMs);
    return handle;
  };
  var chip = { CRC32: function () { return 2 * (port.random() - 1); }, hwRand: Math.random };
  [
    function (exports, require, setTimeout, clearTimeout, console, E, getTime, getSerial) {
      ${loadModule("driftlock-order")}
    },
    function (exports, require, setTimeout, clearTimeout, console, E, getTime, getSerial) {
      ${loadModule("driftlock-group")}
    }
  ].forEach(function (load) {
    load(exports, function () { return storage; }, setTimeout, port.setTimer, { log: log }, chip,
      Math.random, Math.random);
  });
  return exports.join(exports.attach(clock), name);
}`;

/** The build shortens the clock's members that only modules use. A lease reads the time, then the rate. */
function shortNames() {
  let [readRawMs, rateTolerance] = ["", ""];
  const ignore = () => undefined;
  const known = { id: "me", prefix: "site", on: ignore, subscribe: ignore, publish: ignore };
  const clock = new Proxy(known, {
    get(_target, name: string) {
      if (name in known) return known[name];
      if (readRawMs && name !== readRawMs) rateTolerance ||= name;
      return () => void (readRawMs = name);
    },
  });
  const port = { load: ignore, save: ignore, setTimer: ignore, random: () => 1 };
  new Function(`return ${JOIN_BUILT}`)()(port, clock, "line1");
  return { readRawMs, rateTolerance };
}

async function boardScript(steps: Step[]) {
  const app = `import { createPlayer } from ${JSON.stringify(PLAYER)}; global.make = createPlayer;`;
  const { code } = await buildApp(`${temporaryFolder({ "app.ts": app })}/app.ts`);
  const { readRawMs, rateTolerance } = shortNames();
  return `${code};
    var joinBuilt = ${JOIN_BUILT};
    var take = global.make({
      print: print,
      toJson: JSON.stringify,
      filter: function (list, keeps) { return list.filter(keeps); },
      join: function (port, clock, name) {
        clock.${readRawMs} = clock.readRawMs;
        clock.${rateTolerance} = clock.rateTolerance;
        return joinBuilt(port, clock, name);
      }
    }, "me");
    ${steps.map((step) => `take(${JSON.stringify(step)});`).join("\n")}`;
}

test("the scripts reach every kind of output", () => {
  const runs = SEEDS.map(recordRun);
  const records = runs.flatMap((run) => run.records);
  const seen = (key: string) => [...new Set(records.flatMap((each) => each[key] ?? []))].sort();
  expect(seen("error")).toEqual(expect.arrayContaining(["closed", "queue full", "timeout"]));
  expect(seen("held")).toEqual([false, true]);
  for (const key of ["token", "lost"]) expect(seen(key).length).toBeGreaterThan(2);
});

test.each(SEEDS)("the minified build matches the source (seed %i)", async (seed) => {
  const { steps, records } = recordRun(seed);
  const lines: string[] = [];
  new Function("global", "print", await boardScript(steps))({}, (line: string) => lines.push(line));
  expect(parsed(lines)).toEqual(records);
});

test.each(SEEDS)("Lua 5.1 matches the source (seed %i)", (seed) => {
  const { steps, records } = recordRun(seed);
  const output = runLua(`
    local player = (function(...) ${builtLua} end)()
    ${declareLuaRuntime()}
    local lines = {}
    runtime.join = player.joinSource
    runtime.print = function(line) lines[#lines + 1] = line end
    local take = player.createPlayer(runtime, "me")
    ${steps.map((step) => `take({${step.map((part) => JSON.stringify(part))}})`).join("\n")}
    return table.concat(lines, "\\n")`);
  // Lua cannot tell an empty list from an empty record, and the witness takes either.
  expect(parsed(output.replaceAll(",{},", ",[],").split("\n"))).toEqual(records);
});

recordBuilt("the group player", () => boardScript([]));

describeOnEspruino("on the real interpreter", () => {
  test.each(SEEDS)("the minified build matches the source (seed %i)", async (seed) => {
    const { steps, records } = recordRun(seed);
    expect(parsed(await runEspruino(await boardScript(steps)))).toEqual(records);
  });
});
