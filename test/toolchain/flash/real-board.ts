/** The real interpreter, with its console on a cable. Its own telnet server is never started. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { onTestFinished } from "vitest";
import { moduleFiles } from "../../../toolchain/install/board-files.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../support/espruino.js";
import { openCable } from "./rig.js";

/**
 * The Linux build fills its queue of keys from a second thread, with no lock. On a busy machine that
 * garbled a line in 4 flashes of 72, and left the console deaf in one. So these tests may run again.
 */
export function describeOnConsole(name: string, suite: () => void) {
  describeOnEspruino(name, suite, { retry: 2 });
}

/** `setUp` runs first, to fill Storage. */
export async function startRealBoard(setUp?: string) {
  const folder = temporaryFolder();
  if (setUp) await runEspruino(setUp, { folder });
  let child: ChildProcessWithoutNullStreams;
  const cable = await openCable((keys) => child.stdin.write(keys, "latin1"));
  const board = {
    cable,
    printed: "",
    powerOn() {
      board.printed = "";
      child = spawn(resolve(process.env.ESPRUINO_BIN!), { cwd: folder });
      child.stdin.on("error", () => {});
      child.stdout.setEncoding("latin1").on("data", (text) => {
        board.printed += text;
        cable.print(text);
      });
    },
    async powerOff() {
      child.kill("SIGKILL");
      await once(child, "close");
    },
    /** Turns the board off, and evaluates an expression in which `s` is its Storage. */
    async examine(expression: string) {
      await board.powerOff();
      const script = `var s=require("Storage");print(JSON.stringify(${expression}))`;
      return JSON.parse((await runEspruino(script, { folder })).at(-1)!);
    },
  };
  board.powerOn();
  onTestFinished(() => void child.kill("SIGKILL"));
  return board;
}

/** Spares a test the slow upload of the module and its parts. */
export function withModule() {
  return moduleFiles([], false)
    .map(({ name, text }) => `require("Storage").write("${name}",${JSON.stringify(text)});`)
    .join("");
}

/** Early boot code by which the Linux build passes for another board, with a radio that refuses. */
export function disguisedAs(board: string, version = "2v29") {
  const code = `process.env={BOARD:"${board}",VERSION:"${version}",MODULES:"Storage,TelnetServer,timer"};
    Modules.addCached("Wifi",'exports.on=function(){};exports.connect=function(s,o,f){setTimeout(f,1,"bad_password")}')`;
  return `require("Storage").write(".boot0",${JSON.stringify(code)});`;
}
