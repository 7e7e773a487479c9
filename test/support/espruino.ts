/** Runs scripts on the real interpreter: Espruino's Linux target, given by ESPRUINO_BIN. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { describe, onTestFinished, type TestOptions } from "vitest";

const ESPRUINO_BIN = process.env.ESPRUINO_BIN;

/** A suite that is reported as skipped, with the cause, when there is no interpreter. */
export function describeOnEspruino(name: string, suite: () => void, options: TestOptions = {}) {
  const title = ESPRUINO_BIN ? name : `${name} (skipped: ESPRUINO_BIN is not set)`;
  describe.skipIf(!ESPRUINO_BIN)(title, options, suite);
}

/** A folder that is removed after the current test. */
export function temporaryFolder(files: Record<string, string> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export interface EspruinoOptions {
  /** Storage is the file espruino.flash in here. Give the same folder again for a reboot. */
  folder?: string;
  /** Types the script into the console, where each line runs as it arrives. */
  paste?: boolean;
  /** Added to the environment, as for libfaketime. */
  env?: Record<string, string>;
}

/**
 * Types script.js into a loopback console. Standard input will not do: the Linux target reads it
 * on another thread, without a lock, and now and then garbles a long paste.
 */
const TYPIST = `(function () {
  var file = E.openFile("script.js", "r");
  LoopbackB.on("data", function (text) { USB.write(text); });
  LoopbackA.setConsole(true);
  var typing = setInterval(function () {
    var keys = file.read(64);
    if (keys) LoopbackB.write(keys);
    else clearInterval(typing);
  }, 1);
})();`;

/** Starts the interpreter. It is killed after the current test, if it has not ended. */
export function startEspruino(script: string, options: EspruinoOptions = {}) {
  const { folder = temporaryFolder(), paste = false, env } = options;
  writeFileSync(join(folder, "script.js"), script);
  const child = spawn(resolve(ESPRUINO_BIN!), paste ? ["-e", TYPIST] : ["script.js"], {
    cwd: folder,
    env: { ...process.env, ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));

  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("latin1").on("data", (text) => (output += text));
  }
  return {
    child,
    ended: once(child, "close"),
    /** The complete lines printed so far, a character for each byte, without the banner. */
    lines: () =>
      stripVTControlCharacters(output)
        .replace(/^[\s\S]*patreon\.com\/espruino|^[\s\S]*espruino\.com\/Donate/i, "")
        .split("\n")
        .slice(0, -1)
        .map((line) => line.replaceAll("\r", "").replace(/^>+/, ""))
        .filter((line) => line !== "" && line !== "=undefined"),
  };
}

/** The lines that a script prints, errors included. It ends once no timer or socket is left. */
export async function runEspruino(script: string, options?: EspruinoOptions) {
  const espruino = startEspruino(script, options);
  await espruino.ended;
  return espruino.lines();
}
