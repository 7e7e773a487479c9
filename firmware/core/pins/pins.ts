/** The app's `pins`: its calls, their cancels, and what a step does to pulses. */
import type { Cancel } from "../api.js";
import type { Pins } from "../pins-api.js";
import { STEERED } from "../timekeeper.js";
import type { Edge, Job, PinsPort } from "./port.js";
import {
  addEdge,
  addRise,
  dropPast,
  endsPulse,
  hasCome,
  look,
  lookAfter,
  recall,
  recallAll,
  type Schedule,
  SMALL_ERROR_MS,
} from "./schedule.js";

/** No board arms edges faster than this. */
const PERIOD_MS_MIN = 2;

export type PinsState = Schedule;

export function createPins(port: PinsPort): PinsState {
  const state = { port, edges: [] as Edge[], isSteered: false, quietUntilRawMs: 0 } as PinsState;
  return state;
}

export function startPins(state: PinsState): void {
  state.clock.on("step", (byMs) => takeStep(state, byMs));
  state.clock.on(STEERED as "sync", () => {
    state.isSteered = true;
    // A sync reply's handler is the deepest there is, and so is no place for more work.
    lookAfter(state, 0);
  });
}

/** A pulse that has begun keeps its width. The next comes at least half a period after it. */
function takeStep(state: PinsState, byMs: number): void {
  if (Math.abs(byMs) < SMALL_ERROR_MS) return;
  dropPast(state, state.clock.readRawMs());
  recallAll(state);
  const old = state.edges;
  state.edges = state.port.filter(old, (edge) => edge.job.periodMs === undefined);
  for (const edge of old) {
    const job = edge.job;
    if (job.periodMs === undefined || edge.isFollowed) continue;
    const widthMs = job.widthMs as number;
    if (edge.level === 1) {
      if (job.lastMs !== undefined) job.lastMs += byMs;
      const restedMs = (job.lastMs ?? 0) + Math.max(job.periodMs / 2, widthMs);
      addRise(state, job, Math.max(state.clock.now() as number, restedMs));
    } else if (endsPulse(edge)) {
      edge.timeMs = (job.lastMs as number) + byMs + widthMs;
      addEdge(state, edge);
    }
  }
}

function cancel(state: PinsState, job: Job): void {
  let isHigh = false;
  state.edges = state.port.filter(state.edges, (edge) => {
    if (edge.job !== job) return true;
    recall(state, edge);
    if (!hasCome(edge, 0) && endsPulse(edge)) isHigh = true;
    return false;
  });
  if (isHigh) state.port.write(job.pin, 0);
  look(state);
}

function start(state: PinsState, job: Job): Cancel {
  look(state);
  return () => cancel(state, job);
}

function isBetween(value: number, low: number, high: number): boolean {
  return typeof value === "number" && value > low && value < high;
}

export function pinsMethods(state: PinsState): Pins {
  return {
    writeAt: (timeMs, pin, value) => {
      // Before the first sync, `now() + 1000` is NaN.
      if (!isBetween(timeMs, 0, Infinity)) throw `driftlock: bad time ${timeMs}`;
      const level = value === true || value === 1 ? 1 : 0;
      if (level === 0 && value !== false && value !== 0) throw `driftlock: bad level ${value}`;
      const job = { pin: state.port.claim(pin, level === 0) };
      addEdge(state, { job, timeMs, level });
      return start(state, job);
    },
    pulseEvery: (periodMs, pin, widthMs) => {
      if (!isBetween(periodMs, 0, Infinity) || periodMs < PERIOD_MS_MIN) {
        throw `driftlock: bad period ${periodMs}, the least is ${PERIOD_MS_MIN} ms`;
      }
      if (!isBetween(widthMs, 0, periodMs)) throw `driftlock: bad width ${widthMs}`;
      const job = { pin: state.port.claim(pin, false), periodMs, widthMs };
      addRise(state, job, state.clock.now() ?? 0);
      return start(state, job);
    },
  };
}
