/** Ends a wait for an interpreter that has hung. The simulator blocks, so another thread must. */
import { Worker } from "node:worker_threads";

/** Counted code reports many times a second, so load alone never makes a silence this long. */
export const SILENCE_S_MAX = 20;

/** Which wait is under way, where its keeper takes orders or else 0, and the wait last ended. */
const [WAIT, ORDERS, BITTEN] = [0, 1, 2];

const THREAD = `
  const state = require("node:worker_threads").workerData;
  let wait, silenceS;
  setInterval(() => {
    silenceS = wait === state[${WAIT}] && state[${ORDERS}] ? silenceS + 1 : 0;
    wait = state[${WAIT}];
    if (silenceS !== ${SILENCE_S_MAX}) return;
    state[${BITTEN}] = wait;
    require("node:fs").writeSync(state[${ORDERS}], "stop\\n");
  }, 1000);`;

let state: Int32Array | undefined;

/** Runs `wait`, and stops the interpreter through `ordersFd` if that takes too long. */
export function watched<Value>(ordersFd: number, wait: () => Value): Value {
  if (!state) {
    state = new Int32Array(new SharedArrayBuffer(12));
    new Worker(THREAD, { eval: true, workerData: state, execArgv: [] }).unref();
  }
  state[WAIT]++;
  state[ORDERS] = ordersFd;
  try {
    return wait();
  } finally {
    state[ORDERS] = 0;
  }
}

export function endedLastWait(): boolean {
  return state?.[BITTEN] === state?.[WAIT];
}
