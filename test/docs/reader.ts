/**
 * Follows a page as its reader would. A block that opens with a file's name in a comment is saved as
 * that file, or is an excerpt if the file is an example. A `console` block is typed, and must print
 * what the page shows, where `…` stands for anything.
 *
 * The simulator's output must match exactly, and `vitest run -u test/docs/recipes` renews it where it is
 * shown whole. In any other output the numbers may differ.
 */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { parseArgsStringToArgv } from "string-argv";
import { expect, onTestFinished, test } from "vitest";
import { lastingPort } from "../../benchmarks/rig/lasting-port.js";
import type { LogRecord } from "../../sim/index.js";
import { CLI, type Outcome, runInProcess } from "../cli/command.js";
import { eventually, scratchFolder } from "../support/scratch.js";
import { blocksOf, fileNameOf } from "./manual.js";

type Output = Omit<Outcome, "code">;
type Step = { name: string; text: string } | { command: string; shown: string };
export type Reader = Awaited<ReturnType<typeof openPage>>;

const LEFT_OUT = "…";
const NUMBER_OR_BUILD = /\b[0-9a-f]{8}\b|-?\d+(?:[.,]\d+)*/g;

export const TESTED_PAGES = new Set<string>();

export function testPage(page: string, promise: string, follow: (reader: Reader) => Promise<void>) {
  const path = `docs/${page}.md`;
  TESTED_PAGES.add(path);
  test(`${page}: ${promise}`, async () => {
    const reader = await openPage(path);
    await follow(reader);
    await reader.finish();
  });
}

function stepsOf(path: string): Step[] {
  return blocksOf(path).flatMap(({ lang, text }): Step[] => {
    const name = fileNameOf(text);
    if (name !== undefined) return [{ name, text }];
    if (lang !== "console") return [];
    return [...text.matchAll(/^\$ (.*)((?:\n(?!\$ ).*)*)/gm)].map(([, command, shown]) => ({
      command,
      shown: shown.trim(),
    }));
  });
}

/** Both streams reach one terminal, in either order. */
function expectShown({ stdout, stderr }: Output, shown: string, isExact = false) {
  const plain = (text: string) => {
    const words = stripVTControlCharacters(text).replace(/\s+/g, " ").trim();
    return isExact ? words : words.replace(NUMBER_OR_BUILD, "0");
  };
  const pattern = shown
    .split(LEFT_OUT)
    .map((part) => plain(part).replace(/[^\w ]/g, "\\$&"))
    .join(".*");
  const streams = [plain(stdout + stderr), plain(stderr + stdout)];
  expect(streams, stdout + stderr).toContainEqual(expect.stringMatching(`^${pattern}$`));
}

function expectExcerpt(name: string, text: string) {
  const unindented = (code: string) => code.replace(/^ +/gm, "").trim();
  const whole = unindented(readFileSync(name, "utf8"));
  for (const part of text.replace(/.*/, "").split(`// ${LEFT_OUT}`)) {
    expect(whole).toContain(unindented(part));
  }
}

async function openPage(path: string) {
  const folder = scratchFolder();
  symlinkSync(resolve("examples"), join(folder, "examples"));
  const steps = stepsOf(path);
  let pageText = readFileSync(path, "utf8");
  let position = 0;

  const site = { dataDir: join(folder, "data"), port: await lastingPort() };
  const [httpPort, sntpPort] = [await lastingPort(), await lastingPort()];
  /** The page's machines, ports and folders all become this test's own, on loopback. */
  const localise = (text: string) =>
    text
      .replace("192.168.1.10:1883", `127.0.0.1:${site.port}`)
      .replace(/0\.0\.0\.0|every interface/g, "127.0.0.1")
      .replace(/(?<=--sntp |port )123\b/, String(sntpPort))
      .replaceAll("/var/lib/driftlock", site.dataDir)
      .replaceAll("/mnt/stick", folder)
      .replace(/^sudo (-u \w+ )?/, "");
  const data = `--data ${site.dataDir}`;
  const optionsFor: Record<string, string> = {
    demo: `--port ${site.port} --http ${httpPort}`,
    gateway: `${data} --host 127.0.0.1 --port ${site.port} --http ${httpPort}`,
    build: `${data} --broker mqtt://127.0.0.1:${site.port}`,
    status: `${data} --http ${httpPort}`,
    credentials: data,
    update: data,
  };

  function wordsOf(command: string) {
    const words = parseArgsStringToArgv(localise(command));
    const options = words[0] === "driftlock" ? optionsFor[words[1]] : undefined;
    return [...words, ...(options?.split(" ") ?? [])];
  }

  /** Saves the files that come before the next command. */
  function nextCommand() {
    for (; position < steps.length; position++) {
      const step = steps[position];
      if ("command" in step) return step;
      if (step.name.startsWith("examples/")) expectExcerpt(step.name, step.text);
      else writeFileSync(join(folder, basename(step.name)), `${localise(step.text)}\n`);
    }
  }

  function takeCommand() {
    const step = nextCommand();
    if (step === undefined) throw new Error(`${path} has no more commands.`);
    position++;
    return step;
  }

  async function execute(command: string, ...more: string[]): Promise<Outcome> {
    const [program, ...words] = [...wordsOf(command), ...more];
    if (program === "driftlock") return runInProcess(words, folder);
    const env = { PATH: `${process.env.PATH}:/usr/local/sbin:/usr/sbin` };
    return { code: 0, ...(await promisify(execFile)(program, words, { cwd: folder, env })) };
  }

  /** Types the next command, which ends by itself. */
  async function type({ more = [] as string[], code = 0 } = {}) {
    const { command, shown } = takeCommand();
    const outcome = await execute(command, ...more);
    expect(outcome.code, outcome.stdout + outcome.stderr).toBe(code);
    const isExact = command.startsWith("driftlock sim");
    if (isExact && !shown.includes(LEFT_OUT)) {
      pageText = pageText.replace(shown, () => (outcome.stdout + outcome.stderr).trim());
    } else expectShown(outcome, localise(shown), isExact);
    return { ...outcome, again: () => execute(command, ...more) };
  }

  /** Starts a command that goes on running, the next by default, and waits for its output. */
  async function start({ command, shown } = takeCommand()) {
    const [program, ...words] = wordsOf(command);
    const child =
      program === "espruino"
        ? spawn(resolve(process.env.ESPRUINO_BIN!), words, { cwd: folder })
        : spawn(process.execPath, [CLI, ...words], { cwd: folder });
    const closed = once(child, "close");
    async function stop(signal: NodeJS.Signals) {
      child.kill(signal);
      await closed;
    }
    onTestFinished(() => stop("SIGTERM"));
    const output = { stdout: "", stderr: "" };
    child.stdout.on("data", (text) => (output.stdout += text));
    child.stderr.on("data", (text) => (output.stderr += text));
    await eventually(() => expectShown(output, localise(shown)));
    return { output, stop, again: () => start({ command, shown }) };
  }

  const rows = async (): Promise<{ id: string; condition: string }[]> =>
    (await fetch(`http://127.0.0.1:${httpPort}/api/nodes`)).json();

  return {
    ...site,
    httpPort,
    folder,
    type,
    start,
    /** Types the next command, a simulation, and gives what its boards did. */
    async simulate(): Promise<LogRecord[]> {
      const hasLog = nextCommand()?.command.includes("--log run.jsonl");
      await type({ more: hasLog ? [] : ["--log", "run.jsonl"] });
      const lines = readFileSync(join(folder, "run.jsonl"), "utf8").trim().split("\n");
      return lines.map((line) => JSON.parse(line));
    },
    /** Passes over commands that another test types: all, or those before this one. */
    skipTo(command?: string) {
      while (![undefined, command].includes(nextCommand()?.command)) position++;
    },
    /** A file as it stands when the next command is typed. */
    file(name: string) {
      nextCommand();
      return readFileSync(join(folder, name), "utf8");
    },
    rows,
    untilSynced: (count: number) =>
      eventually(async () =>
        expect((await rows()).map((row) => row.condition)).toEqual(Array(count).fill("synced")),
      ),
    async finish() {
      expect(nextCommand()).toBeUndefined();
      await expect(pageText).toMatchFileSnapshot(resolve(path));
    },
  };
}
