/** One order module, four runtimes: the same inputs must give the same outputs. */
import { beforeAll, expect, test } from "vitest";
import { ORDER_TOOLS } from "../../../../firmware/client/order.js";
import { matches } from "../../../../firmware/client/topics.js";
import { buildApp } from "../../../../toolchain/app/espruino/app.js";
import { compileLua } from "../../../../toolchain/app/lua/compile-lua.js";
import { loadModule, ORDER_PARTS } from "../../../../toolchain/install/espruino-modules.js";
import { packagePath } from "../../../../toolchain/package-path.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../../support/espruino.js";
import { recordBuilt } from "../../../support/record.js";
import { declareLuaRuntime, runLua } from "../../../support/lua.js";
import { READ_RAW_MS, stampFrom } from "./rig.js";
import { attachSource, play, type Step } from "./player.js";
import { eventfulScript } from "./script.js";

const SEEDS = [1, 2, 3];
const PLAYER = packagePath("test/firmware/core/order/player.ts");
let builtLua: string;
let builtPlayer: string | undefined;

beforeAll(() => {
  builtLua = compileLua(PLAYER);
});

/** Parsed, since the order of a record's keys is each runtime's own. So is that of one stamp's hearsay. */
const parsed = (lines: string[]) =>
  lines.map((line) =>
    JSON.parse(line, (key, value) =>
      key === "lives" && typeof value === "string"
        ? value.split(" me:").map((words, part) => (part === 0 ? words.split(",").sort() : words))
        : value,
    ),
  );

function playSource(steps: Step[]) {
  const lines: string[] = [];
  play({ ...ORDER_TOOLS, attach: attachSource, print: (line) => lines.push(line) }, steps);
  return parsed(lines);
}

/** A script that plays the steps through the shipped module, with the player's flash and timers. */
async function boardScript(steps: Step[]) {
  const app = `import { play } from ${JSON.stringify(PLAYER)}; global.play = play;`;
  builtPlayer ??= (await buildApp(`${temporaryFolder({ "app.ts": app })}/app.ts`)).code;
  return `${builtPlayer};
    var loaders = { ${["driftlock-order", ...ORDER_PARTS].map(
      (name) =>
        `"${name}": function (exports, require, setTimeout, console, E, getTime, getSerial, process) { ${loadModule(name)} }`,
    )} };
    global.play({
      print: print,
      toJson: JSON.stringify,
      fromJson: function (text) { return JSON.parse(text); },
      filter: function (list, keeps) { return list.filter(keeps); },
      matches: function (filter, topic) { return filter.split("/")[0] === topic.split("/")[0]; },
      attach: function (port, clock) {
        var nothing = function () {};
        var loaded = { Storage: { read: port.load, write: port.save, readJSON: nothing } };
        var log = function (text) { port.warn(text.replace("driftlock: ", "")); };
        var utilities = { CRC32: function () { return 128; }, hwRand: nothing };
        var load = function (name) {
          if (!loaded[name]) loaders[name](loaded[name] = {}, load, port.later, { log: log }, utilities, nothing, nothing, { env: { BOARD: "LINUX" } });
          return loaded[name];
        };
        clock.${READ_RAW_MS} = clock.readRawMs;
        return load("driftlock-order").attach(clock);
      }
    }, ${JSON.stringify(steps)});`;
}

test("the scripts reach every kind of output", () => {
  const records = playSource(eventfulScript(1));
  const seen = (key: string) => [...new Set(records.flatMap((each) => each[key] ?? []))].sort();
  expect(seen("warning").join()).toMatch(/absurd.*malformed/);
  expect(seen("from")).toEqual(["1", "length", "on", "toString"]);
  expect([seen("missed"), seen("threw")]).toEqual([[true], ["event", "message"]]);
  expect(seen("byVector")).toEqual(["before", "concurrent"]);
  expect(seen("name")).toEqual(["driftlock.order0", "driftlock.order1"]);
});

test.each([
  ["a/#", "a", true],
  ["a/+", "a", false],
  ["+/b", "/b", true],
  ["a/+/#", "a", false],
  ["a", "a/b", false],
])("on a host, the filter %s and the topic %s match: %s", (filter, topic, isMatch) => {
  expect(matches(filter, topic)).toBe(isMatch);
});

test.each(SEEDS)("the minified build matches the source (seed %i)", async (seed) => {
  const steps = eventfulScript(seed);
  const lines: string[] = [];
  new Function("global", "print", await boardScript(steps))({}, (line: string) => lines.push(line));
  expect(parsed(lines)).toEqual(playSource(steps));
});

test.each(SEEDS)("Lua 5.1 matches the source (seed %i)", (seed) => {
  const steps = eventfulScript(seed);
  const table = steps.map((step) => `{${step.map((text) => JSON.stringify(text))}}`);
  const output = runLua(`
    local player = (function(...) ${builtLua} end)()
    ${declareLuaRuntime()}
    local lines = {}
    runtime.attach = player.attachSource
    runtime.print = function(line) lines[#lines + 1] = line end
    player.play(runtime, {${table}})
    return table.concat(lines, "\\n")`);
  expect(parsed(output.split("\n"))).toEqual(playSource(steps));
});

recordBuilt("the order player", () => boardScript([]));

describeOnEspruino("on the real interpreter", () => {
  test.each(SEEDS)("the minified build matches the source (seed %i)", async (seed) => {
    const steps = eventfulScript(seed);
    expect(parsed(await runEspruino(await boardScript(steps)))).toEqual(playSource(steps));
  });

  test.each(["constructor", "__proto__"])("%s, which it hides, is refused as an id", async (id) => {
    const steps: Step[] = [["boot"], ["observe", JSON.stringify(stampFrom(id, 1))]];
    expect(parsed(await runEspruino(await boardScript(steps)))).toEqual([
      { warning: "stamp refused: malformed" },
      { observed: false, refused: 1 },
    ]);
  });
});
