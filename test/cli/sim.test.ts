import { execSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { convert } from "xmlbuilder2";
import { scratchFolder } from "../sim/scenario/scratch.js";
import { CLI, runInProcess, startNode } from "./command.js";

const write = scratchFolder();
const sim = (...args: string[]) => runInProcess(["sim", "--jobs", "1", ...args], folder);
const jsonLines = (text: string) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

const BASE = "duration: 2min\nseed: 5\nnodes:\n  - id: lamp\n    count: 2\n";
const passing = write("passing.yaml", BASE);
const folder = dirname(passing);

write(
  "fragile.js",
  `var clock = require("driftlock").connect();
  console.log("boot");
  clock.on("step", function () { throw new Error("<stepped> ]]> \\x01"); });`,
);
const fragile = write("it's & fragile.yaml", `${BASE}    app: fragile.js\nchaos: true`);

test("the manual's first scenario passes, with a row for each board", async () => {
  const [, example] = /```yaml\n([^`]+)```/.exec(readFileSync("docs/scenarios.md", "utf8")) ?? [];
  const { code, stdout } = await sim(write("manual.yaml", example));
  expect(stdout).toMatch(/4 boards for 1h, seed 1\nboard +synced.*\nlamp1 .* ms .*\n/);
  expect(stdout).toContain("PASS");
  expect(code).toBe(0);
});

test("--json prints a line a run, and the seed alone decides the digest", async () => {
  const [first, second] = jsonLines((await sim(passing, passing, "--json")).stdout);
  const [other] = jsonLines((await sim(passing, "--json", "--seed", "0")).stdout);
  expect(first).toMatchObject({ ok: true, seed: 5, nodes: [{ id: "lamp1" }, { id: "lamp2" }] });
  expect(second).toEqual(first);
  expect(other.seed).toBe(0);
  expect(other.digest).not.toBe(first.digest);
});

test("a missed expectation exits 1 with the replay command, even when a later run passes", async () => {
  const failing = write("too strict.yaml", `${BASE}expect: { errorMax: 1us }`);
  const { code, stdout } = await sim(failing, passing);
  expect(stdout).toContain("FAIL expect.errorMax");
  expect(stdout).toContain(`Replay: npx driftlock sim '${failing}' --seed 5`);
  expect(code).toBe(1);
});

test("an app that throws is reported with its board, time and line", async () => {
  write("throws.js", 'setTimeout(function () {\n  throw new Error("jammed");\n}, 30000);');
  const { code, stdout } = await sim(write("throws.yaml", `${BASE}    app: throws.js`));
  expect(stdout).toMatch(/FAIL app on lamp\d, lamp\d at (29|30)\.\d+s: .*jammed/);
  expect(stdout).toContain("throws.js:2");
  expect(code).toBe(1);
});

test("--log holds an app's console and pins, in true time", async () => {
  write("stubs.js", "exports.sensor = { read: function () { return 21; } };");
  write("app.js", 'console.log(require("sensor").read()); digitalWrite(D4, 1);');
  const path = write("log.yaml", `${BASE}    app: app.js\n    stubs: stubs.js\nstart: 2038-01-19`);
  const logPath = write("log.jsonl", "stale\n");
  expect((await sim(path, "--log", logPath)).stderr).toBe("");
  const atMs = expect.closeTo(Date.UTC(2038, 0, 19), -4);
  expect(jsonLines(readFileSync(logPath, "utf8")).filter(({ node }) => node === "lamp2")).toEqual([
    { atMs, node: "lamp2", text: "21" },
    { atMs, node: "lamp2", pin: "D4", value: 1 },
  ]);
});

test("a failure among seeds is shrunk, and both commands replay it in a shell", async () => {
  const { code, stdout, stderr } = await sim(fragile, "--seeds", "12");
  expect({ code, stderr }).toEqual({ code: 1, stderr: "" });
  expect(stdout).toMatch(/\d+ passed and [1-9]\d* failed/);
  const explained =
    /FAIL (app on .*)[^]*?Replay: (.*)\nIt needs only 1 of .*\n {2}- (.*)\n {2}(.*)\nReplay that: (.*)/;
  const [, failure, replay, fault, shrunkFailure, shrunkReplay] = explained.exec(stdout) ?? [];
  const inShell = async (command: string) => {
    const echo = command.replace("npx driftlock", "printf '%s\\n'");
    const words = execSync(echo, { encoding: "utf8" }).trimEnd().split("\n");
    return (await runInProcess(words, ".")).stdout;
  };
  expect(fault).toMatch(/kind: gateway-(step|slew)/);
  expect(await inShell(replay)).toContain(`FAIL ${failure}`);
  expect(await inShell(shrunkReplay)).toContain(`FAIL ${shrunkFailure}`);
  expect(JSON.parse(await inShell(`${shrunkReplay} --json`)).faults).toHaveLength(1);
});

test("of many runs, JUnit has each, and the log and the report have the first failure", async () => {
  const outputs = ["--junit", "out.xml", "--log", "out.jsonl", "--report", "out.html"];
  const { stdout, stderr } = await sim(passing, fragile, "--seeds", "12", "--json", ...outputs);
  const results = jsonLines(stdout);
  const failed = results.filter(({ ok }) => !ok);
  const read = (name: string) => readFileSync(resolve(folder, name), "utf8");
  const { testsuite } = convert(read("out.xml"), { format: "object" }).testsuites;
  expect(testsuite).toMatchObject({ "@tests": "24", "@failures": String(failed.length) });
  expect(testsuite.testcase.map((each) => [each["@name"], !each.failure])).toEqual(
    results.map(({ seed, ok }) => [`seed ${seed}`, ok]),
  );
  expect(read("out.xml")).toContain("&lt;stepped&gt; ]]&gt; \ufffd");
  expect(read("out.xml")).toContain("it's &amp; fragile.yaml");
  expect(read("out.xml")).toContain("Replay that:");
  expect(read("out.html")).toContain("stepped");

  const { seed } = failed[0];
  expect(stderr).toContain(`the first run that failed: ${fragile}, seed ${seed}`);
  await sim(fragile, "--seed", String(seed), "--log", "one.jsonl", "--no-shrink");
  expect(read("out.jsonl")).toContain("boot");
  expect(read("out.jsonl")).toBe(read("one.jsonl"));
});

test("shards split the runs, and an empty one passes", async () => {
  const seedsOf = async (shard: string) => {
    const { stdout } = await sim(passing, "--seeds", "3", "--shard", shard, "--json");
    return jsonLines(stdout).map(({ seed }) => seed);
  };
  expect([await seedsOf("1/2"), await seedsOf("2/2")]).toEqual([[5, 7], [6]]);
  expect(await sim(passing, "--shard", "2/2")).toMatchObject({ code: 0, stdout: "" });
});

test("with no scenario it runs ./scenario.yaml, or else a bundled one that --list shows", async () => {
  expect((await sim("--list")).stdout).toMatch(/^quiet +Four lamps/m);
  expect((await sim()).stdout).toMatch(/^quiet: 4 boards/);
  write("scenario.yaml", BASE);
  expect((await sim()).stdout).toMatch(/^scenario.yaml: 2 boards/);
});

test("Ctrl-C ends a campaign and its threads, with no earlier verdict left and no bar in a pipe", async () => {
  const junit = write("stale.xml", "<testsuites/>");
  const words = [CLI, "sim", passing, "--seeds", "1000000", "--json", "--junit", junit];
  const { child, ended } = startNode(words, folder);
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  child.kill("SIGINT");
  // It ends when its pipes close, which is once every process that holds them has gone.
  expect(await ended).toMatchObject({ code: "SIGINT", stderr: "" });
  expect(readFileSync(junit, "utf8")).toBe("");
});

test.each([
  [
    [passing, write("typo.yaml", `${BASE}    lnk: quiet`)],
    "typo.yaml:6: nodes[0].lnk: Unknown key",
  ],
  [[`${passing}.missing`], "No such file"],
  [[passing, "--seed", "1.5"], "A seed is a whole number"],
  [[passing, "--log", `${passing}/log`], "Cannot write the log"],
  [[passing, "--junit", `${passing}.d/a.xml`], "Cannot write the JUnit file: there is no folder"],
  [[passing, "--report", folder], "is a folder"],
  [[passing, "--log", passing], "is also an input of the run"],
  [[passing, "--log", `${passing}.out`, "--junit", `${passing}.out`], "is also the log"],
  [["choas"], 'Did you mean "chaos"?'],
  [[passing, "--seeds", "0"], "The count is a whole number from 1"],
  [[passing, "--seed", "9007199254740991", "--seeds", "2"], "A seed is a whole number"],
  [[passing, "--shard", "0/2"], "A shard is I/N"],
  [[passing, "--shard", "3/2"], "A shard is I/N"],
  [[passing, "--faults", "1"], "There is no fault 1"],
  [["chaos", "--faults", "1", "--seeds", "2"], "one scenario and one seed"],
])("bad input %# exits 2 before anything runs", async (args, message) => {
  expect(await sim(...args)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
