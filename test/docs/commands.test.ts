import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { parseArgsStringToArgv } from "string-argv";
import { expect, onTestFinished, test } from "vitest";
import { COMMANDS } from "../../cli/commands.js";
import { programFor } from "../../cli/program.js";
import { CLI, runInProcess } from "../cli/command.js";
import { temporaryFolder } from "../support/espruino.js";
import { blocksIn, PAGES, tokensOf } from "./manual.js";

/** What follows `driftlock` in each command of a shell block. */
function commandsIn(text: string) {
  return text
    .replaceAll("\\\n", " ")
    .replace(/(^|\s)#.*/g, "")
    .split(/\n|&&/)
    .flatMap((line) => {
      const command = /^\s*(?:\w+=\S* |sudo (?:-u \w+ )?|npx )*driftlock (.*)/.exec(line)?.[1];
      return command === undefined ? [] : [parseArgsStringToArgv(command)];
    });
}

const blocks = blocksIn(["sh"], (text) => commandsIn(text).length > 0);
const commands = [
  ...new Map(
    blocks.flatMap(([, { text }]) => commandsIn(text)).map((words) => [words.join(" "), words]),
  ),
];

/** The real command line, with nothing behind its commands. */
async function parse(words: string[]) {
  const program = await programFor(words);
  program.configureOutput({ writeErr: () => {} });
  for (const command of program.commands) {
    command.configureOutput({ writeErr: () => {} }).action(() => {});
  }
  return program.parseAsync(words, { from: "user" });
}

const commandNames = COMMANDS.map(({ name }) => name);
const optionNames = (await Promise.all(commandNames.map((name) => programFor([name]))))
  .flatMap((program) => program.commands)
  .flatMap((command) => command.options.map(({ long }) => long!));

test.each(commands)("driftlock %s parses", async (_, words) => {
  expect((await parse(words)).args[0]).toBe(words[0]);
});

test.each([
  ["simulate", "unknown command"],
  ["sim --sedes 2", "unknown option"],
  ["sim --shard 5/4", "A shard is"],
  ["verify --pin D4", "required option"],
])("driftlock %s would be caught", async (line, cause) => {
  await expect(parse(line.split(" "))).rejects.toThrow(cause);
});

test.each(PAGES)("%s names only real scripts, commands and options", (page) => {
  const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));
  const known = [
    ...Object.keys(scripts).map((name) => `npm run ${name}`),
    ...commandNames.map((name) => `driftlock ${name}`),
    ...optionNames,
    "--help",
  ];
  const named = tokensOf(page).flatMap((token): string[] => {
    if (token.type === "code") return token.text.match(/npm run [\w:-]+/g) ?? [];
    if (token.type !== "codespan") return [];
    return token.text.match(/npm run [\w:-]+|(?<=^|^npx )driftlock [a-z]+|^--[a-z-]+/g) ?? [];
  });
  expect(named.filter((name) => !known.includes(name))).toEqual([]);
});

test("the manual shows every command and option", () => {
  const words = new Set(PAGES.flatMap((page) => readFileSync(page, "utf8").match(/[\w-]+/g) ?? []));
  expect([...commandNames, ...optionNames].filter((name) => !words.has(name))).toEqual([]);
});

/** A folder as `init` leaves it, beside the examples. */
function userFolder() {
  const folder = temporaryFolder({ "app.lua": 'require("driftlock").connect()' });
  cpSync("examples/starter", folder, { recursive: true });
  symlinkSync(resolve("examples"), join(folder, "examples"));
  return folder;
}

/** These open no socket. Many seeds are slow, and an absolute path would leave the folder. */
const isQuick = (words: string[]) =>
  ["init", "sim", "build", "credentials"].includes(words[0]) &&
  !words.some((word) => word === "--seeds" || isAbsolute(word));

test.each(commands.filter(([, words]) => isQuick(words)))("driftlock %s runs", async (_, words) => {
  const folder = userFolder();
  const data = ["build", "credentials"].includes(words[0]) ? ["--data", "data"] : [];
  if (words.includes("--revoke")) await runInProcess([...words.slice(0, 2), ...data], folder);
  const { code, stdout, stderr } = await runInProcess([...words, ...data], folder);
  expect(code, stderr).toBe(0);
  expect(stdout + stderr).not.toBe("");
  const outputs = words.filter((_, index) => ["--out", "--report"].includes(words[index - 1]));
  expect(outputs.filter((path) => !existsSync(join(folder, path)))).toEqual([]);
});

test("driftlock gateway serves the routes that the manual names", async () => {
  const folder = temporaryFolder();
  const words = "gateway --host 127.0.0.1 --port 0 --http 0 --data data".split(" ");
  const gateway = spawn(process.execPath, [CLI, ...words], {
    cwd: folder,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const closed = once(gateway, "close");
  onTestFinished(async () => {
    gateway.kill();
    await closed;
  });
  let url = "";
  for await (const line of createInterface(gateway.stdout)) {
    url = /^Dashboard: (\S+)/.exec(line)?.[1] ?? "";
    if (url !== "") break;
  }

  const routes = PAGES.flatMap(tokensOf).flatMap((token): string[] =>
    token.type === "codespan" ? (token.text.match(/^\/(api\/[\w.]+|metrics|healthz)/g) ?? []) : [],
  );
  const unknownRouteText = await (await fetch(new URL("/api/none", url))).text();
  const missing = [];
  for (const route of new Set(routes)) {
    const response = await fetch(new URL(`${route}?id=lamp`, url));
    // A real route may refuse too, as for a board with no history.
    if (response.ok) await response.body?.cancel();
    else if ((await response.text()) === unknownRouteText) missing.push(route);
  }
  expect(routes).toContain("/api/nodes");
  expect(missing).toEqual([]);
  const status = `status --http ${new URL(url).port} --data data --json`;
  const { stdout } = await runInProcess(status.split(" "), folder);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true });
});
