/**
 * Loaded before the command. Its clock then counts only the sleeps that it asks for, and never the
 * wait for an answer, so a run has the same pulses on any machine.
 */
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";

const sleep = timers.setTimeout;
let nowMs = 0;

performance.now = () => nowMs;
timers.setTimeout = async (delayMs, ...rest) => {
  const endMs = nowMs + delayMs;
  const value = await sleep(delayMs, ...rest);
  nowMs = Math.max(nowMs, endMs);
  return value;
};
syncBuiltinESMExports();

// Its patience with a board is real time, which a busy machine could use up.
const later = globalThis.setTimeout;
globalThis.setTimeout = (fn, ms, ...rest) => later(fn, ms >= 1000 ? 10 * ms : ms, ...rest);
