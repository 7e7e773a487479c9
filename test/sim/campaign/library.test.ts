import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { inputFilesOf, planBatches } from "../../../sim/campaign/plan.js";
import { InputError, shrink, simulate, simulateSeeds } from "../../../sim/index.js";
import { scratchFolder } from "../scenario/scratch.js";

const write = scratchFolder();
const folder = dirname(write("package.json", '{ "type": "module" }'));
const nodes = [{ id: "a" }];

async function printedWith(stubs: string, source: string): Promise<string[]> {
  write(stubs, source);
  write("reads.js", 'console.log(sensor.read(), require("sensor").read(), I2C1.id, twice(2));');
  const texts: string[] = [];
  const { violations } = await simulate(
    { duration: "1s", nodes: [{ id: "a", app: "reads.js", stubs }] },
    { baseDir: folder, onLog: (record) => texts.push(record.text) },
  );
  return [...texts, ...violations.map(({ message }) => message)];
}

test("stubs may use ES exports, and an error names their line", async () => {
  write("bus.js", "export const I2C1 = { id: 1 };");
  const source = `export * from "./bus.js";
    let count: number = 0;
    export const sensor = { read: () => ++count };
    export function twice(value: number) { return 2 * value; }`;
  expect(await printedWith("stubs.ts", source)).toEqual(["1 2 1 4"]);
  const [message] = await printedWith("stubs.ts", source.replace("2 * value", "value.a.b"));
  expect(message).toContain("stubs.ts:4");
  await expect(printedWith("stubs.js", "export default {};")).rejects.toThrow(
    "A default export has no name",
  );
});

test("a run's input files include a Lua app, which has no source map", async () => {
  const app = write("app.lua", 'require("driftlock").connect()');
  const luaNodes = [{ id: "a", board: "NODEMCU_LUA", app }];
  const path = write("lua.json", JSON.stringify({ duration: "1s", nodes: luaNodes }));
  const [batch] = await planBatches([path], {});
  expect(inputFilesOf(batch)).toEqual([path, app]);
});

test("many seeds come in order, and equal single runs", async () => {
  const source = pathToFileURL(
    write("s.json", JSON.stringify({ duration: "2min", nodes, chaos: true })),
  );
  const seeds = [];
  const options = { seed: 10, count: 40, shard: { index: 2, total: 2 }, jobs: 2 };
  for await (const result of simulateSeeds(source, options)) {
    expect(result).toEqual(await simulate(source, { seed: result.seed }));
    seeds.push(result.seed);
  }
  expect(seeds).toEqual(Array.from({ length: 20 }, (_, index) => 11 + 2 * index));
});

test("shrink keeps the fault that matters, and its numbers replay the run", async () => {
  const outage = { at: "10s", kind: "outage", for: "1min" } as const;
  const faults = [{ at: "1s", kind: "reboot" } as const, outage];
  const scenario = { duration: "2min", nodes, faults, expect: { syncedFraction: 0.9 } };
  const shrunk = await shrink(scenario);
  expect(shrunk).toMatchObject({ faultNumbers: [2], result: { ok: false, faults: [outage] } });
  expect(await simulate(scenario, { faultNumbers: [2] })).toEqual(shrunk?.result);
  expect(await shrink({ duration: "1s", nodes })).toBeUndefined();
});

test.each([
  () => simulate({ duration: "soon", nodes }),
  () => simulate("quiet", { seed: 1.5 }),
  () => simulate("quiet", { faultNumbers: [0] }),
  () => simulateSeeds("chaos", { count: 0 }).next(),
  () => simulateSeeds("chaos", { count: 4, shard: { index: 0, total: 2 } }).next(),
])("bad input %# is an InputError", (call) => expect(call()).rejects.toThrow(InputError));

test("the manual's test passes against the packed package, and its types hold", () => {
  const packing = ["pack", "--json", "--ignore-scripts", "--pack-destination", folder];
  const [{ filename }] = JSON.parse(execFileSync("npm", packing, { encoding: "utf8" }));
  const installed = join(folder, "node_modules", "driftlock");
  mkdirSync(installed, { recursive: true });
  execFileSync("tar", ["-xzf", join(folder, filename), "-C", installed, "--strip-components=1"]);
  // Only what an install would bring, so that a development dependency cannot be leaned on.
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  for (const name of [...Object.keys(dependencies), "vitest", "@types/node"]) {
    mkdirSync(dirname(join(folder, "node_modules", name)), { recursive: true });
    symlinkSync(resolve("node_modules", name), join(folder, "node_modules", name));
  }
  const [, example] = /```ts\n([^`]+)```/.exec(readFileSync("docs/simulator.md", "utf8")) ?? [];
  write("app.js", readFileSync("examples/blink/app.js"));
  write(
    "app.test.ts",
    `${example}
    test("bundled", async () => expect((await simulate("sleepy-sensor")).ok).toBe(true));
    // @ts-expect-error There is no such fault.
    export const typo: ScenarioFile["faults"] = [{ at: "1s", kind: "rebot" }];`,
  );
  const passes = (script: string, ...args: string[]) => {
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      [resolve("node_modules", script), ...args],
      { cwd: folder, encoding: "utf8" },
    );
    expect(status, stdout + stderr).toBe(0);
  };
  passes("vitest/vitest.mjs", "run");
  const strict = "--strict --noEmit --skipLibCheck --module nodenext --lib es2023 --types node";
  passes("typescript/bin/tsc", ...strict.split(" "), "app.test.ts");
});
