import { join } from "node:path";
import { build, transform } from "esbuild";
import { expect, test } from "vitest";
import { buildApp } from "../../toolchain/app/espruino/app.js";
import { loadBench } from "../../toolchain/bench/load.js";
import { type ScenarioFile, simulate } from "../../sim/index.js";
import { loadScenario } from "../../sim/scenario/load.js";
import { userProject } from "../firmware/client/user-project.js";
import { temporaryFolder } from "../support/espruino.js";
import { BLOCKS, blocksIn } from "./manual.js";

const SCRIPTS = ["js", "ts", "lua"];
const isApp = (text: string) => /require\("driftlock"\)|from "driftlock\/board/.test(text);
const isStubs = (text: string) => /^exports\.|require\("simulator"\)/.test(text);
const isHostProgram = (text: string) => /from "driftlock\/(client|sim)"/.test(text);
const isBench = (text: string) => /\bdevice:/.test(text);

/** Three boards, with the ids that the mutex's page lists, and a press of the button on each. */
async function run(files: Record<string, string>, node: Partial<ScenarioFile["nodes"][0]>) {
  const { violations, nodes } = await simulate(
    {
      duration: "10s",
      nodes: [{ id: "arm", count: 3, ...node }],
      inputs: [{ at: "5s", pin: "D5", value: 1 }],
    },
    { baseDir: temporaryFolder(files) },
  );
  expect(nodes.filter(({ requests }) => requests > 0)).toHaveLength(3);
  return violations;
}

test("every block is of a kind that is checked, or is plain text", () => {
  const kinds = [...SCRIPTS, "sh", "yaml", "json", "csv", "ini", ""];
  expect(BLOCKS.filter(({ lang }) => !kinds.includes(lang))).toEqual([]);
});

test.each(blocksIn(SCRIPTS, isApp))("%s runs on boards", async (_, block) => {
  const app = `app.${block.lang}`;
  const board = block.lang === "lua" ? "NODEMCU_LUA" : "ESP32";
  expect(await run({ [app]: block.text }, { app, board })).toEqual([]);
});

test("an app with a wrong call would be caught", async () => {
  const text = 'var clock = require("driftlock").connect(); setWatch(() => clock.time(), D5);';
  expect(await run({ "app.js": text }, { app: "app.js" })).toContainEqual(
    expect.objectContaining({ promise: "app" }),
  );
});

test.each(blocksIn(["js"], isStubs))("%s runs as stubs", async (_, { text }) => {
  const files = { "stubs.js": text, "app.js": 'require("driftlock").connect();' };
  expect(await run(files, { app: "app.js", stubs: "stubs.js" })).toEqual([]);
});

test.each(blocksIn(["js", "ts"], isHostProgram))("%s imports what exists", async (_, { text }) => {
  const { errors } = await build({
    stdin: { contents: text, loader: "ts", resolveDir: userProject({}) },
    bundle: true,
    write: false,
    platform: "node",
    format: "esm",
    plugins: [
      {
        name: "only driftlock's entry points",
        setup: (bundler) =>
          bundler.onResolve({ filter: /./ }, ({ path, importer }) =>
            path.startsWith("driftlock") || (path.startsWith(".") && importer !== "<stdin>")
              ? undefined
              : { external: true },
          ),
      },
    ],
  });
  expect(errors).toEqual([]);
});

const isOther = (text: string) => !isApp(text) && !isStubs(text) && !isHostProgram(text);

// A network script needs a chip that is not emulated, and the porting guide's sketches a platform.
test.each(blocksIn(SCRIPTS, isOther))("%s compiles", async (_, { lang, text }) => {
  const { code } =
    lang === "ts"
      ? await transform(text, { loader: "ts" })
      : await buildApp(join(temporaryFolder({ "script.js": text }), "script.js"));
  expect(code).not.toBe("");
});

test.each(blocksIn(["yaml"]))("%s loads", async (_, { text }) => {
  const trace = "time_s,freq_ppm,up_ms,down_ms\n0,1,2,2\n";
  const path = join(temporaryFolder({ "file.yaml": text, "lamp.trace.csv": trace }), "file.yaml");
  const { nodes } = await (isBench(text) ? loadBench(path) : loadScenario(path));
  expect(nodes).not.toEqual([]);
});

test.each(blocksIn(["csv"]))("%s replays as a trace", async (_, { text }) => {
  const scenario = { duration: "2s", nodes: [{ id: "lamp", trace: "trace.csv" }] };
  const result = await simulate(scenario, { baseDir: temporaryFolder({ "trace.csv": text }) });
  expect(result.ok).toBe(true);
});

test.each(blocksIn(["json"]))("%s is JSON", (_, { text }) => {
  expect(() => JSON.parse(text)).not.toThrow();
});
