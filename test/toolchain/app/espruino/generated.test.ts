import { describe, expect, test } from "vitest";
import { testConformance } from "../../../support/record.js";
import { batch, builtFrom, runOnNode, sourceOf } from "./compare.js";
import { generateProgram } from "./grammar.js";

const FIRST_SEED = Number(process.env.PROGRAM_SEED ?? 1);
const COUNT = Number(process.env.PROGRAM_COUNT ?? 60);
const BATCH_SIZE = 20;

for (let done = 0; done < COUNT; done += BATCH_SIZE) {
  const length = Math.min(BATCH_SIZE, COUNT - done);
  const seeds = Array.from({ length }, (_, at) => FIRST_SEED + done + at);
  const name = `the programs of seeds ${seeds[0]} to ${seeds.at(-1)}`;
  const programs = seeds.map(generateProgram);
  const expected = () => runOnNode(batch(programs.map(sourceOf), seeds));
  let built: Promise<string> | undefined;
  const build = () =>
    (built ??= Promise.all(programs.map(builtFrom)).then((codes) => batch(codes, seeds)));

  describe(name, () => {
    test("mean the same when built, on Node", async () => {
      // A program that ended in an error would compare little.
      expect(expected().filter((line) => /error /.test(line))).toEqual([]);
      expect(runOnNode(await build())).toEqual(expected());
    });
    testConformance(name, build, expected);
  });
}
