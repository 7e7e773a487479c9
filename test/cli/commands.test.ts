import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { COMMANDS } from "../../cli/commands.js";
import { nextStopSignal } from "../../cli/exit.js";
import { programFor } from "../../cli/program.js";
import { scratchFolder } from "../sim/scenario/scratch.js";

const MAIN = resolve("dist/cli/main.js");
const write = scratchFolder();
const file = write("a-file", "");
const folder = dirname(file);
const STACK_OR_ESCAPE = new RegExp(`^\\s+at |${"\x1b"}`, "m");

function node(words: string[], env: NodeJS.ProcessEnv = {}) {
  const options = { cwd: folder, env: { ...process.env, DRIFTLOCK_DEBUG: "", ...env } };
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((done) => {
    execFile(process.execPath, words, options, (error, stdout, stderr) =>
      done({ status: error ? error.code : 0, stdout, stderr }),
    );
  });
}
const driftlock = (...words: string[]) => node([MAIN, ...words]);

async function commandNamed(name: string) {
  const program = await programFor([name]);
  return { program, command: program.commands.filter((each) => each.name() === name)[0] };
}

/** A new command must be given its place here. `verify` and `credentials` read a bench's prefix. */
const SHARED_OPTIONS: Record<string, string[]> = {
  demo: ["--data", "--prefix"],
  init: [],
  sim: [],
  gateway: ["--data", "--prefix"],
  ports: [],
  flash: ["--data", "--prefix"],
  build: ["--data", "--prefix"],
  verify: ["--data"],
  status: ["--data"],
  credentials: ["--data"],
};

describe.each(COMMANDS)("$name", ({ name, examples }) => {
  test("--help shows examples, and the command accepts each", async () => {
    expect(examples).not.toEqual([]);
    for (const example of examples) {
      const { program, command } = await commandNamed(name);
      let help = "";
      const action = vi.fn();
      command.action(action).configureOutput({ writeOut: (text) => (help += text) });
      await program.parseAsync([name, ...example.split(" ")], { from: "user" });
      expect(action).toHaveBeenCalledOnce();
      await expect(program.parseAsync([name, "--help"], { from: "user" })).rejects.toMatchObject({
        exitCode: 0,
      });
      expect(help).toContain(`\n  driftlock ${name} ${example}\n`);
    }
  });

  test("takes --data and --prefix where they apply", async () => {
    const { command } = await commandNamed(name);
    const flags = command.options.map(({ long }) => long);
    expect(["--data", "--prefix"].filter((flag) => flags.includes(flag))).toEqual(
      SHARED_OPTIONS[name],
    );
  });

  test("a wrong option exits 2, in plain text that points to the help", async () => {
    const { status, stdout, stderr } = await node([MAIN, name, "--wrong"], { FORCE_COLOR: "1" });
    expect(stderr).toMatch(new RegExp(`^error: .*driftlock ${name} --help\n$`, "s"));
    expect(stderr).not.toMatch(STACK_OR_ESCAPE);
    expect([status, stdout]).toEqual([2, ""]);
  });
});

test("--version is the package's, and --help lists every command", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await driftlock("--version")).toEqual({ status: 0, stdout: `${version}\n`, stderr: "" });
  const { status, stdout } = await driftlock("--help");
  for (const { name } of COMMANDS) expect(stdout).toContain(`\n  ${name} `);
  expect(status).toBe(0);
  expect((await driftlock("help", "sim")).stdout).toContain("--seeds <count>");
});

test("a misspelt command gets a suggestion", async () => {
  const { status, stderr } = await driftlock("gatway");
  expect(stderr).toContain("Did you mean gateway?");
  expect(status).toBe(2);
});

test("a path that the system refuses is named, with a cure", async () => {
  const { status, stderr } = await driftlock("init", join(file, "inside"));
  expect(stderr).toMatch(/^error: .*a-file.*choose another path\.\n$/);
  expect(status).toBe(1);
});

test("with no bench yet, flash says how to get one", async () => {
  const { status, stderr } = await driftlock("flash", "--data", join(folder, "data"));
  expect(stderr).toContain("driftlock init");
  expect(status).toBe(2);
});

test("the gateway outlasts npm's echo of a Ctrl-C, but not a later one", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const stopped = nextStopSignal();
  const [stop] = process.listeners("SIGINT").slice(-1);
  stop("SIGINT");
  expect(await stopped).toBe("SIGINT");
  vi.advanceTimersByTime(100);
  expect(process.listeners("SIGINT")).toContain(stop);
  vi.advanceTimersByTime(1000);
  expect(process.listeners("SIGINT")).not.toContain(stop);
});

describe("an error thrown late", () => {
  const after = (code: string) => [
    `--import=data:text/javascript,import { Worker } from "node:worker_threads";
      process.once("beforeExit", () => { ${code} });`,
    MAIN,
    "--version",
  ];

  test.each([
    `setTimeout(() => { throw new Error("late"); })`,
    `Promise.reject(new Error("late"))`,
    `new Worker("throw new Error('late')", { eval: true, execArgv: [] })`,
  ])("is one line, and exits 1: %s", async (code) => {
    expect(await node(after(code))).toMatchObject({ status: 1, stderr: "error: late\n" });
  });

  test("shows its stack only on request", async () => {
    const words = after("setTimeout(() => null.late)");
    const { stderr } = await node(words);
    expect(stderr).toContain("DRIFTLOCK_DEBUG=1");
    expect(stderr).not.toMatch(STACK_OR_ESCAPE);
    expect((await node(words, { DRIFTLOCK_DEBUG: "1" })).stderr).toMatch(STACK_OR_ESCAPE);
  });
});

test("Ctrl-C ends a campaign and its threads, with no progress bar in a pipe", async () => {
  const scenario = write("short.yaml", "duration: 1min\nnodes:\n  - id: lamp\n");
  const words = ["sim", scenario, "--seeds", "1000000", "--jobs", "1", "--json"];
  const sim = spawn(process.execPath, [MAIN, ...words]);
  onTestFinished(() => void sim.kill("SIGKILL"));
  let stderr = "";
  sim.stderr.on("data", (chunk) => (stderr += chunk));
  await once(sim.stdout, "data");
  sim.kill("SIGINT");
  // The pipes close only when no child holds them.
  expect(await once(sim, "close")).toEqual([null, "SIGINT"]);
  expect(stderr).toBe("");
});

test("start-up loads no command, and no library but Commander", () => {
  const { inputs } = buildSync({
    entryPoints: ["cli/main.ts"],
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    write: false,
    metafile: true,
  }).metafile;
  const loaded = new Set(["cli/main.ts"]);
  for (const path of loaded) {
    for (const each of inputs[path]?.imports ?? []) {
      if (each.kind === "import-statement") loaded.add(each.path);
    }
  }
  expect([...loaded].filter((path) => !(path in inputs || /^node:/.test(path)))).toEqual([
    "commander",
  ]);
  expect(COMMANDS.filter(({ name }) => loaded.has(`cli/${name}.ts`))).toEqual([]);
});
