import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { COMMANDS } from "../../cli/commands.js";
import { nextStopSignal } from "../../cli/exit.js";
import { programFor } from "../../cli/program.js";
import { scratchFolder } from "../sim/scenario/scratch.js";
import { temporaryFolder } from "../support/espruino.js";
import { CLI, runInProcess, startNode } from "./command.js";

const write = scratchFolder();
const file = write("a-file", "");
const folder = dirname(file);
const STACK_OR_ESCAPE = new RegExp(`^\\s+at |${"\x1b"}`, "m");
const PLAIN = { DRIFTLOCK_DEBUG: "", FORCE_COLOR: "1", NO_COLOR: undefined };

const driftlock = (...words: string[]) => runInProcess(words, folder, PLAIN);
const node = (words: string[], env = {}) => startNode(words, folder, { ...PLAIN, ...env }).ended;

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
  update: ["--data", "--prefix"],
  verify: ["--data"],
  status: ["--data"],
  logs: ["--data", "--prefix"],
  groups: ["--data"],
  backup: ["--data"],
  restore: ["--data"],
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
    const { code, stdout, stderr } = await driftlock(name, "--wrong");
    expect(stderr).toMatch(new RegExp(`^error: .*driftlock ${name} --help\n$`, "s"));
    expect(stderr).not.toMatch(STACK_OR_ESCAPE);
    expect([code, stdout]).toEqual([2, ""]);
  });
});

test("--version is the package's, and --help lists every command", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await driftlock("--version")).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
  const { code, stdout } = await driftlock("--help");
  for (const { name } of COMMANDS) expect(stdout).toContain(`\n  ${name} `);
  expect(code).toBe(0);
  expect((await driftlock("help", "sim")).stdout).toContain("--seeds <count>");
});

test("a misspelt command gets a suggestion", async () => {
  const { code, stderr } = await node([CLI, "gatway"]);
  expect(stderr).toContain("Did you mean gateway?");
  expect(code).toBe(2);
});

const FOLDER_OPTIONS = Object.entries(SHARED_OPTIONS)
  .flatMap(([name, flags]) => (flags.includes("--data") ? `${name} --data` : []))
  .concat("init", "credentials --out");

test.each(FOLDER_OPTIONS)("%s with a file in the way is bad input", async (line) => {
  for (const path of [file, join(file, "inside")]) {
    expect(await driftlock(...line.split(" "), path)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`It must be a folder, and ${file} is a file.`),
    });
  }
});

test("a path that the system refuses is named, with a cure", async () => {
  write("logins", "");
  const { code, stderr } = await driftlock("credentials", "lamp", "--data", folder);
  expect(stderr).toMatch(/^error: .*logins.*choose another path\.\n$/);
  expect(code).toBe(1);
});

test("without --data, the built command keeps its secret in the user's data folder", async () => {
  const home = temporaryFolder();
  const env = { HOME: home, XDG_DATA_HOME: home, LOCALAPPDATA: home };
  expect((await node([CLI, "credentials", "lamp"], env)).code).toBe(0);
  expect(readdirSync(home, { recursive: true }).join()).toMatch(/driftlock.*secret\.json/);
});

test("with no bench yet, flash says how to get one", async () => {
  const { code, stderr } = await driftlock("flash", "--data", join(folder, "data"));
  expect(stderr).toContain("driftlock init");
  expect(code).toBe(2);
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
  const after = (late: string) => [
    `--import=data:text/javascript,import { Worker } from "node:worker_threads";
      process.once("beforeExit", () => { ${late} });`,
    CLI,
    "--version",
  ];

  test.each([
    `setTimeout(() => { throw new Error("late"); })`,
    `Promise.reject(new Error("late"))`,
    `new Worker("throw new Error('late')", { eval: true, execArgv: [] })`,
  ])("is one line, and exits 1: %s", async (late) => {
    expect(await node(after(late))).toMatchObject({ code: 1, stderr: "error: late\n" });
  });

  test("shows its stack only on request", async () => {
    const words = after("setTimeout(() => null.late)");
    const { stderr } = await node(words);
    expect(stderr).toContain("DRIFTLOCK_DEBUG=1");
    expect(stderr).not.toMatch(STACK_OR_ESCAPE);
    expect((await node(words, { DRIFTLOCK_DEBUG: "1" })).stderr).toMatch(STACK_OR_ESCAPE);
  });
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
