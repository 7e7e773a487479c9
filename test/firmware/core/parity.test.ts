/** One core, four runtimes: the same inputs must give the same outputs. */
import { beforeAll, expect, test } from "vitest";
import { compileLua } from "../../../toolchain/app/lua/compile-lua.js";
import { compileModule } from "../../../toolchain/modules/espruino/compile-module.js";
import { packagePath } from "../../../toolchain/package-path.js";
import { describeOnEspruino, runEspruino } from "../../support/espruino.js";
import { recordBuilt } from "../../support/record.js";
import { runLua } from "../../support/lua.js";
import { eventfulScript, JS_CODEC, playSource } from "./scripts.js";

const SEEDS = [1, 2, 3];
/** Both readings and the round trip. A line has two columns before the request's own. */
const REQUEST_TIME_COLUMNS = [9, 10, 11, 13, 15, 16, 17];
let builtJs: string;
let builtLua: string;

beforeAll(async () => {
  builtJs = await compileModule(packagePath("test/firmware/core/scripted-board.espruino.ts"));
  builtLua = compileLua(packagePath("test/firmware/core/scripted-board.ts"));
});

/**
 * Espruino's square root is off in its last digits, which can move a time by its own last digit,
 * 0.25 µs. Allow that digit over one second in a drift, and that drift over one gap in a time.
 */
function expectNearlySameLines(actual: string[], expected: string[]) {
  const snapped = actual.map((line, row) => {
    const wanted = expected[row]?.split(",") ?? [];
    const snap = (field: string, index: number) => {
      const isDrift = wanted[0] === "save" ? index === 3 : wanted[0] === "publish" && index === 6;
      const isTime = wanted[0] !== "publish" || REQUEST_TIME_COLUMNS.includes(index);
      const slack = isDrift ? 250 : isTime ? 5 : 0;
      return Math.abs(Number(field) - Number(wanted[index])) <= slack ? wanted[index] : field;
    };
    return line.split(",").map(snap).join();
  });
  expect(snapped).toEqual(expected);
}

/** Espruino misreads decimal fractions, so these are written as quotients. */
function exactly(steps: number[][]) {
  return JSON.stringify(steps).replace(/[\d]+\.\d+/g, (text) => `${Number(text) * 65536}/65536`);
}

test("the scripts reach every kind of output", async () => {
  const lines = await playSource(eventfulScript(1));
  const kinds = new Set(lines.map((line) => line.split(",")[0]));
  const statuses = new Set(lines.map((line) => /^read,(\w+)/.exec(line)?.[1]).filter(Boolean));
  expect([...kinds].sort().join(" ")).toBe(
    "at closed disconnect fault past publish read save step sync tick",
  );
  expect([...statuses].sort()).toEqual(["fault", "holdover", "synced", "unsynced"]);
});

test.each(SEEDS)("the minified build matches the source exactly (seed %i)", async (seed) => {
  const steps = eventfulScript(seed);
  const lines: string[] = [];
  const script = `${builtJs};exports.play([${JS_CODEC}, (line) => lines.push(line)], steps)`;
  new Function("exports", "lines", "steps", script)({}, lines, steps);
  expect(lines).toEqual(await playSource(steps));
});

test.each(SEEDS)("Lua 5.1 matches the source exactly (seed %i)", async (seed) => {
  const steps = eventfulScript(seed);
  const output = runLua(`
    local board = (function(...) ${builtLua} end)()
    local lines = {}
    local function encode(fields)
      local words = {}
      for i, field in ipairs(fields) do
        words[i] = type(field) == "number" and string.format("%.0f", field + 0) or field
      end
      return table.concat(words, ",")
    end
    local function decode(text)
      local fields = {}
      for word in (text .. ","):gmatch("(.-),") do fields[#fields + 1] = tonumber(word) or 0 end
      return fields
    end
    board.play({ encode, decode, function(line) lines[#lines + 1] = line end },
      ${JSON.stringify(steps).replaceAll("[", "{").replaceAll("]", "}")})
    return table.concat(lines, "\\n")`);
  expect(output.split("\n")).toEqual(await playSource(steps));
});

recordBuilt("the scripted board", () => builtJs);

describeOnEspruino("on the real interpreter", () => {
  test.each(SEEDS)("the minified build matches the source (seed %i)", async (seed) => {
    const steps = eventfulScript(seed);
    const lines = await runEspruino(`
      Modules.addCached("board", ${JSON.stringify(builtJs)});
      require("board").play([${JS_CODEC}, print], ${exactly(steps)});`);
    expectNearlySameLines(lines, await playSource(steps));
  });
});
