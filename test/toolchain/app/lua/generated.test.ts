import { expect, test } from "vitest";
import { runLua } from "../../../support/lua.js";
import { compareAll, relink } from "./compare.js";
import { luaProgram } from "./lua-grammar.js";
import { COMMON, typeScriptProgram } from "./typescript-grammar.js";

const PROGRAMS = Number(process.env.PROGRAM_COUNT ?? 40);
const BATCH = 40;
const TIMEOUT_MS = 60_000 + PROGRAMS * 1000;

test(
  `${PROGRAMS} TypeScript programs print the same on Node and NodeMCU, or are refused`,
  async () => {
    let accepted = 0;
    for (let first = 0; first < PROGRAMS; first += BATCH) {
      const programs = Array.from({ length: Math.min(BATCH, PROGRAMS - first) }, (_, at) =>
        typeScriptProgram(first + at),
      );
      for (const [at, outcome] of (await compareAll(programs, { common: COMMON })).entries()) {
        if ("refusal" in outcome) continue;
        accepted++;
        expect.soft(outcome.lua, `seed ${first + at}:\n${programs[at]}\n`).toBe(outcome.node);
      }
    }
    if (process.env.PROGRAM_COUNT)
      console.log(`${accepted} of ${PROGRAMS} TypeScript programs were accepted`);
    expect(accepted).toBeGreaterThan(PROGRAMS * 0.75);
  },
  TIMEOUT_MS,
);

test(
  `${PROGRAMS} Lua programs mean the same once linked and printed`,
  () => {
    const run = (chunk: string) => runLua(`return (function(...) ${chunk} end)(7, 8, 9)`);
    for (let seed = 0; seed < PROGRAMS; seed++) {
      const source = luaProgram(seed);
      expect.soft(run(relink(source)), `seed ${seed}:\n${source}\n`).toBe(run(source));
    }
  },
  TIMEOUT_MS,
);
