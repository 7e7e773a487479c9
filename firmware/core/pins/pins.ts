/** The app's `pins`: its calls, and their cancels. */
import type { Cancel } from "../api.js";
import type { Pins } from "../pins-api.js";
import { STEERED } from "../timekeeper.js";
import type { Edge, Job, PinsPort } from "./port.js";
import {
  addEdge,
  addRise,
  endsPulse,
  hasCome,
  look,
  lookAfter,
  recall,
  type Schedule,
} from "./schedule.js";

/** No board arms edges faster than this. */
const PERIOD_MS_MIN = 2;

export type PinsState = Schedule;

export function createPins(port: PinsPort): PinsState {
  const state = { port, edges: [] as Edge[], quietUntilRawMs: 0 } as PinsState;
  return state;
}

/** A sync reply's handler is the deepest there is, so the work is left to another. */
function noteSteering(state: PinsState, stepMs?: number): void {
  state.stepMs = (state.stepMs ?? 0) + (stepMs ?? 0);
  lookAfter(state, 0);
}

export function startPins(state: PinsState): void {
  for (const event of ["step", STEERED]) {
    state.clock.on(event as "step", (stepMs) => noteSteering(state, stepMs));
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

/** Without `timeMs`, the job is a pulse. */
function start(state: PinsState, job: Job, level: number, timeMs?: number): Cancel {
  job.pin = state.port.claim(job.pin, level === 0);
  if (timeMs === undefined) addRise(state, job, state.clock.now() ?? 0);
  else addEdge(state, { job, timeMs, level });
  look(state);
  return () => cancel(state, job);
}

export function pinsMethods(state: PinsState): Pins {
  return {
    writeAt: (timeMs, pin, value) => {
      // Before the first sync, `now() + 1000` is NaN.
      if (!(typeof timeMs === "number" && timeMs > 0 && timeMs < Infinity)) {
        throw `driftlock: bad time ${timeMs}`;
      }
      if (state.clock.refuseEarlyDate) state.clock.refuseEarlyDate(timeMs);
      const level = value === true || value === 1 ? 1 : 0;
      if (level === 0 && value !== false && value !== 0) throw `driftlock: bad level ${value}`;
      return start(state, { pin }, level, timeMs);
    },
    pulseEvery: (periodMs, pin, widthMs) => {
      if (!(typeof periodMs === "number" && periodMs >= PERIOD_MS_MIN && periodMs < Infinity)) {
        throw `driftlock: bad period ${periodMs}, the least is ${PERIOD_MS_MIN} ms`;
      }
      if (!(typeof widthMs === "number" && widthMs > 0 && widthMs < periodMs)) {
        throw `driftlock: bad width ${widthMs}`;
      }
      return start(state, { pin, periodMs, widthMs }, 1);
    },
  };
}
