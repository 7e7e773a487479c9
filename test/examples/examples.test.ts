import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { loadBench } from "../../toolchain/bench/load.js";
import { type LogRecord, simulate } from "../../sim/index.js";
import { runInProcess } from "../cli/command.js";
import { FOLLOWED_PAGES } from "../docs/manual.js";
import { runNode, userProject } from "../firmware/client/user-project.js";
import { temporaryFolder } from "../support/espruino.js";

const START_MS = Date.parse("2026-01-01T00:00:00Z");

async function runOnce(name: string) {
  const log: LogRecord[] = [];
  const onLog = (record: LogRecord) => log.push(record);
  const result = await simulate(join("examples", name, "scenario.yaml"), { onLog });
  const published = (prefix: string) =>
    log.flatMap((record) =>
      "topic" in record && record.topic.startsWith(prefix)
        ? { ...record, ...JSON.parse(record.payload) }
        : [],
    );
  return { result, published };
}

const runs: Record<string, ReturnType<typeof runOnce>> = {};
const run = (name: string) => (runs[name] ??= runOnce(name));

const EXAMPLES = readdirSync("examples").filter((name) => name !== "README.md");
const isRunByManual = (name: string) =>
  FOLLOWED_PAGES.some((page) => readFileSync(page, "utf8").includes(`sim examples/${name}/`));

test.each(EXAMPLES.filter((name) => !isRunByManual(name)))(
  "%s meets its scenario's expectations",
  async (name) => {
    const { violations, expectations } = (await run(name)).result;
    expect(violations).toEqual([]);
    expect(expectations).not.toEqual([]);
    expect(expectations.filter(({ ok }) => !ok)).toEqual([]);
  },
);

describe.each(EXAMPLES)("%s", (name) => {
  test("builds for each type of board on its bench", async () => {
    const { broker, nodes } = await loadBench(resolve("examples", name, "bench.yaml"));
    // The starter's bench leaves the type to the board itself.
    const builds = new Map(nodes.map((node) => [`${node.app} ${node.board}`, node]));
    for (const { id, app, board = "ESP32" } of builds.values()) {
      const options = `--board ${board} --id ${id} --broker ${broker} --data data --out out.js`;
      const words = ["build", app!, ...options.split(" ")];
      const { code, stdout, stderr } = await runInProcess(words, temporaryFolder());
      expect(code, stderr).toBe(0);
      expect(stdout).toContain("app, in RAM");
    }
  });
});

test("all four corners feel the knock in the same sample, and in no other", async () => {
  const knocks = (await run("vibration"))
    .published("vibration/")
    .flatMap(({ node, startMs, periodMs, z }) =>
      z.flatMap((counts: number, index: number) =>
        counts === 256 ? [] : [[node, startMs + index * periodMs - START_MS, counts]],
      ),
    );
  expect(knocks.sort()).toEqual([1, 2, 3, 4].map((corner) => [`corner${corner}`, 150_440, 384]));
});

test("a stalled corner leaves a gap between its blocks", async () => {
  const blocks = (await run("vibration")).published("vibration/");
  const covering = blocks.filter(
    ({ startMs, periodMs, z }) =>
      startMs - START_MS <= 60_060 && startMs - START_MS + z.length * periodMs > 60_060,
  );
  expect(covering.map(({ node }) => node).sort()).toEqual(["corner1", "corner3", "corner4"]);
});

/** Vitest would compile a linked package, as it never does an installed one. */
const AS_INSTALLED = "export default { test: { server: { deps: { external: [/\\/dist\\//] } } } };";

test("the user's own suite passes in a project of its own", async () => {
  const folder = userProject({ "vitest.config.js": AS_INSTALLED });
  cpSync("examples/own-tests", folder, { recursive: true });
  const vitest = resolve("node_modules/vitest/vitest.mjs");
  const words = [vitest, "run", "--testTimeout", "60000", "--reporter", "json"];
  const { stdout } = await runNode(folder, words);
  expect(JSON.parse(stdout)).toMatchObject({ numPassedTests: 4, numFailedTests: 0 });
});
