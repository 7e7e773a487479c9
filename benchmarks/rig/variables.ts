import { reported, startInterpreter } from "./interpreter.js";
import { type Rig, waitUntil } from "./rig.js";

export const VARIABLES_MAX = 650;

/** Ids cost variables, in the settings and in each topic. This is as long as most are. */
export const REALISTIC_ID = "greenhouse-vent-12";

const READINGS = 20;

/** It is text because a function costs more. Its own variables are counted with the rest. */
const PROBE = 'print("used",process.memory().usage)';
const START_PROBE = `setInterval('${PROBE}',100);`;

/** The most variables that a board uses between handlers, in the two seconds after it syncs. */
export function measureVariables(rig: Rig, script: string): Promise<number> {
  // The listener holds nothing once it has run.
  const onSync = `var cancel=require("driftlock").connect().on("sync",function(){
    cancel();delete global.cancel;${START_PROBE}
  });`;
  return mostUsed(rig, `${script}\n${onSync}`);
}

/** What the interpreter and the probe use by themselves. */
export function measureIdleVariables(rig: Rig): Promise<number> {
  return mostUsed(rig, START_PROBE);
}

async function mostUsed(rig: Rig, script: string): Promise<number> {
  const board = startInterpreter(rig, script);
  await waitUntil(
    () => reported(board, "used").length >= READINGS,
    () => `The board did not report its memory: ${board.lines}`,
  );
  await board.stop();
  return Math.max(...reported<number>(board, "used"));
}
