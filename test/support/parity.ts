/** Holds a player on a `Stage` to the same output on Node, Lua 5.1 and the real interpreter. */
import { beforeAll, expect, test } from "vitest";
import { buildApp } from "../../toolchain/app/espruino/app.js";
import { compileLua } from "../../toolchain/app/lua/compile-lua.js";
import { packagePath } from "../../toolchain/package-path.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "./espruino.js";
import { declareLuaRuntime, runLua } from "./lua.js";
import { nodeRuntime } from "./node-runtime.js";
import { recordBuilt } from "./record.js";
import type { Runtime } from "./stage.js";

type Play = (runtime: Runtime, seed: number) => void;

export const SEEDS = [1, 2, 3];

const parsed = (lines: string[]) => lines.map((line) => JSON.parse(line));

export function playSource(play: Play, seed: number) {
  const lines: string[] = [];
  play(
    nodeRuntime((line) => lines.push(line)),
    seed,
  );
  return parsed(lines);
}

export function testParity(play: Play, playerPath: string) {
  let builtLua: string;
  beforeAll(() => {
    builtLua = compileLua(packagePath(playerPath));
  });

  test.each(SEEDS)("Lua 5.1 matches the source (seed %i)", (seed) => {
    const output = runLua(`
      local player = (function(...) ${builtLua} end)()
      ${declareLuaRuntime()}
      local lines = {}
      runtime.print = function(line) lines[#lines + 1] = line end
      player.play(runtime, ${seed})
      return table.concat(lines, "\\n")`);
    expect(parsed(output.split("\n"))).toEqual(playSource(play, seed));
  });

  const build = async () => {
    const app = `import { play } from ${JSON.stringify(packagePath(playerPath))};
        for (const seed of ${JSON.stringify(SEEDS)}) play({
          print: print,
          toJson: JSON.stringify,
          fromJson: JSON.parse,
          filter: (list, keeps) => list.filter(keeps),
          isName: (text) => typeof text === "string" && text.length <= 32 && /^[\\w-]+$/.test(text),
        }, seed);`;
    return (await buildApp(`${temporaryFolder({ "app.ts": app })}/app.ts`)).code;
  };
  recordBuilt(playerPath, build);

  describeOnEspruino("on the real interpreter", () => {
    test("the core matches the source", async () => {
      const expected = SEEDS.flatMap((seed) => playSource(play, seed));
      expect(parsed(await runEspruino(await build()))).toEqual(expected);
    });
  });
}
