import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchFolder } from "../sim/scenario/scratch.js";

const write = scratchFolder();
const sim = (...args: string[]) =>
  spawnSync(process.execPath, ["dist/cli/main.js", "sim", ...args], { encoding: "utf8" });
const jsonLines = (text: string) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

const BASE = "duration: 2min\nseed: 5\nnodes:\n  - id: lamp\n    count: 2\n";
const passing = write("passing.yaml", BASE);

test("the manual's first scenario passes, with a row for each board", () => {
  const [, example] = /```yaml\n([^`]+)```/.exec(readFileSync("docs/scenarios.md", "utf8")) ?? [];
  const { status, stdout } = sim(write("manual.yaml", example));
  expect(stdout).toMatch(/4 boards for 1h, seed 1\nboard +synced.*\nlamp1 .* ms .*\n/);
  expect(stdout).toContain("PASS");
  expect(status).toBe(0);
});

test("--json prints a line a run, and the seed alone decides the digest", () => {
  const [first, second] = jsonLines(sim(passing, passing, "--json").stdout);
  const [other] = jsonLines(sim(passing, "--json", "--seed", "0").stdout);
  expect(first).toMatchObject({ ok: true, seed: 5, nodes: [{ id: "lamp1" }, { id: "lamp2" }] });
  expect(second).toEqual(first);
  expect(other.seed).toBe(0);
  expect(other.digest).not.toBe(first.digest);
});

test("a missed expectation exits 1 with the replay command, even when a later run passes", () => {
  const failing = write("too strict.yaml", `${BASE}expect: { errorMax: 1us }`);
  const { status, stdout } = sim(failing, passing);
  expect(stdout).toContain("FAIL expect.errorMax");
  expect(stdout).toContain(`Replay: driftlock sim '${failing}' --seed 5`);
  expect(status).toBe(1);
});

test("an app that throws is reported with its board, time and line", () => {
  write("throws.js", 'setTimeout(function () {\n  throw new Error("jammed");\n}, 30000);');
  const { status, stdout } = sim(write("throws.yaml", `${BASE}    app: throws.js`));
  expect(stdout).toMatch(/FAIL app on lamp1 at (29|30)\.\d+s: .*jammed/);
  expect(stdout).toContain("throws.js:2");
  expect(status).toBe(1);
});

test("--log holds an app's console and pins, in true time", () => {
  write("stubs.js", "exports.sensor = { read: function () { return 21; } };");
  write("app.js", 'console.log(require("sensor").read()); digitalWrite(D4, 1);');
  const path = write("log.yaml", `${BASE}    app: app.js\n    stubs: stubs.js\nstart: 2038-01-19`);
  const logPath = write("log.jsonl", "stale\n");
  expect(sim(path, "--log", logPath).stderr).toBe("");
  const atMs = expect.closeTo(Date.UTC(2038, 0, 19), -4);
  expect(jsonLines(readFileSync(logPath, "utf8")).filter(({ node }) => node === "lamp2")).toEqual([
    { atMs, node: "lamp2", text: "21" },
    { atMs, node: "lamp2", pin: "D4", value: 1 },
  ]);
});

test.each([
  [
    [passing, write("typo.yaml", `${BASE}    lnk: quiet`)],
    "typo.yaml:6: nodes[0].lnk: Unknown key",
  ],
  [[`${passing}.missing`], "No such file"],
  [[passing, "--seed", "1.5"], "A seed is a whole number"],
  [[passing, "--log", `${passing}/log`], "Cannot write the log"],
  [[], "missing required argument"],
])("bad input %# exits 2 before anything runs", (args, message) => {
  expect(sim(...args)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
