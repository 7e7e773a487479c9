/** The same steps give the same lines from the source, Lua 5.1 and the real interpreter. */
import { expect, test } from "vitest";
import { compileLua } from "../../../../toolchain/app/lua/compile-lua.js";
import { compileModule } from "../../../../toolchain/modules/espruino/compile-module.js";
import { packagePath } from "../../../../toolchain/package-path.js";
import { describeOnEspruino, runEspruino } from "../../../support/espruino.js";
import { recordBuilt } from "../../../support/record.js";
import { runLua } from "../../../support/lua.js";
import { answer, DAY_MS, JS_TEXT_TOOLS, played, stamp } from "./script.js";

const OLD_MS = 400 * DAY_MS;
const STEPS = [
  ...[
    "read",
    "every",
    "at",
    "connect",
    stamp("a", 0),
    answer("a", 0),
    answer("wild", 900 * DAY_MS),
  ],
  ...[answer("a", OLD_MS), 2000, "read", stamp("a", OLD_MS + 2250), "1,5,x,0,0,a", "1,5", ""],
  ...[stamp("wild", 901 * DAY_MS), stamp("wild", 902 * DAY_MS), stamp("b", OLD_MS, 2 ** 31)],
  ...[`1,9,${(OLD_MS + 40_000) * 1000},7,1,constructor`, 61_000, "read", "drop", 20_000, "connect"],
  ...[stamp("a", OLD_MS + 130_000), 16_000, "read", "close", 20_000],
];
const expected = played(STEPS);

test("the steps reach every kind of output", () => {
  const kinds = new Set(expected.map((line) => line.split(",")[0]));
  expect([...kinds].sort().join(" ")).toBe(
    "at closed read refused send step subscribe sync tick warn",
  );
});

test("Lua 5.1 matches", () => {
  const output = runLua(`
    local peer = (function(...) ${compileLua(packagePath("test/firmware/core/peer/player.ts"))} end)()
    local lines = {}
    local function split(text, each)
      local words = {}
      for word in (text .. ","):gmatch("(.-),") do words[#words + 1] = each(word) end
      return words
    end
    peer.play({
      function(fields)
        for at = 1, #fields do
          if type(fields[at]) == "number" then fields[at] = ("%.0f"):format(fields[at]) end
        end
        return table.concat(fields, ",")
      end,
      function(text) return split(text, function(word) return tonumber(word) or 0 end) end,
      function(text) return split(text, tostring)[6] end,
      function(line) lines[#lines + 1] = line end,
    }, {${JSON.stringify(STEPS).slice(1, -1)}})
    return table.concat(lines, "\\n")`);
  expect(output.split("\n")).toEqual(expected);
});

const buildPlayer = () => compileModule(packagePath("test/firmware/core/peer/player.espruino.ts"));
recordBuilt("the peer player", buildPlayer);

describeOnEspruino("on the real interpreter", () => {
  test("the minified build matches", async () => {
    const built = await buildPlayer();
    const lines = await runEspruino(`
      Modules.addCached("peer", ${JSON.stringify(built)});
      require("peer").play([${JS_TEXT_TOOLS}, print], ${JSON.stringify(STEPS)});`);
    expect(lines).toEqual(expected);
  });
});
