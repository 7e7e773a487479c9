/**
 * The edges to come, soonest first. The first few are armed on the port's timer, in raw time, and are
 * taken back and armed anew when the clock is steered.
 */
import type { ClockLink } from "../clock.js";
import type { Edge, Job, PinsPort } from "./port.js";

/** An edge is armed at least this far ahead, so only a longer handler can move it. */
const LEAD_MS_MIN = 600;
/** An ESP8266's timer reaches 1,677 ms. */
const LEAD_MS_MAX = 1200;
/** Espruino's queue holds 15, and the app needs some. */
const ARMED_MAX = 10;
/** How soon to look again, if the app has filled that queue. */
const RETRY_MS = 5;
/** The longest timer that every platform takes. */
const WAIT_MS_MAX = 600_000;
/** The least time between two edges of a pin. */
const GAP_MS_MIN = 0.02;
/** After a step toward a raw time that is this small, the error is at most a sixth of it. */
const LAST_STEP_MS = 0.2;
/** An RC oscillator needs this many steps. */
const STEPS_MAX = 6;
/** Arming anew takes a slow board so long that, this near an edge, a small error is the lesser one. */
const REARM_MS = 150;
const SMALL_ERROR_MS = 2;
const WARNING_GAP_MS = 60_000;

export interface Schedule {
  port: PinsPort;
  clock: ClockLink;
  edges: Edge[];
  /** Set if `now()` has changed its course since the last look: by how much it stepped, or 0. */
  stepMs?: number;
  quietUntilRawMs: number;
}

export function addEdge(state: Schedule, edge: Edge): void {
  let index = state.edges.length;
  while (index > 0 && state.edges[index - 1].timeMs > edge.timeMs) index--;
  state.port.insert(state.edges, index, edge);
  if (index < ARMED_MAX && state.edges.length > ARMED_MAX) recall(state, state.edges[ARMED_MAX]);
}

/** Lists the job's first rise after `afterMs`. */
export function addRise(state: Schedule, job: Job, afterMs: number): void {
  const periodMs = job.periodMs as number;
  addEdge(state, {
    job,
    timeMs: afterMs - (afterMs % periodMs) + periodMs,
    level: 1,
    isFollowed: false,
  });
}

/** Takes an edge back from the timer. One that has come stays armed, and is dropped later. */
export function recall(state: Schedule, edge: Edge): void {
  if (edge.dueRawMs === undefined) return;
  edge.dueRawMs = state.port.disarm(state.clock, edge) ? undefined : -Infinity;
}

/**
 * Whether this is the fall of a pulse that has begun.
 * @build copied
 */
export function endsPulse(edge: Edge): boolean {
  const job = edge.job;
  return edge.level === 0 && edge.timeMs <= (job.lastMs ?? -Infinity) + (job.widthMs ?? 0);
}

/** @build copied */
export function hasCome(edge: Edge, rawMs: number): boolean {
  if ((edge.dueRawMs ?? Infinity) > rawMs) return false;
  if (edge.level === 1) edge.job.lastMs = edge.timeMs;
  return true;
}

/**
 * Returns whether the edge is still to be written. A pulse is better skipped than late.
 * @build unmoved
 */
function takeOverdue(state: Schedule, edge: Edge, rawMs: number, nowMs: number): boolean {
  const lateMs = nowMs - edge.timeMs;
  const isRise = edge.isFollowed !== undefined;
  // Before the first sync, a rise is listed for the first period of all time.
  const isNews = isRise ? edge.timeMs !== edge.job.periodMs : lateMs > SMALL_ERROR_MS;
  if (isNews && rawMs > state.quietUntilRawMs) {
    state.quietUntilRawMs = rawMs + WARNING_GAP_MS;
    state.port.warn(`an edge is ${Math.ceil(lateMs)} ms overdue. Late pulses are skipped`);
  }
  if (!isRise) return true;
  state.edges = state.port.filter(state.edges, (each) => each !== edge);
  if (!edge.isFollowed) addRise(state, edge.job, nowMs);
  return false;
}

/** Arms the edge at `index`, which is `waitMs` ahead of `rawMs`. */
function armEdge(state: Schedule, index: number, rawMs: number, waitMs: number): void {
  const edge = state.edges[index];
  let dueRawMs = rawMs + waitMs;
  for (let step = 0; step < STEPS_MAX && waitMs > 0; step++) {
    const errorMs = edge.timeMs - (state.clock.timeAt(dueRawMs) as number);
    dueRawMs += errorMs;
    if (Math.abs(errorMs) < LAST_STEP_MS) break;
  }
  // However close they are, a pin's edges keep their order.
  for (; index > 0 && edge.timeMs - state.edges[index - 1].timeMs < SMALL_ERROR_MS; index--) {
    const before = state.edges[index - 1];
    if (before.job.pin === edge.job.pin) {
      dueRawMs = Math.max(dueRawMs, (before.dueRawMs ?? 0) + GAP_MS_MIN);
    }
  }
  state.port.arm(state.clock, edge, dueRawMs);
}

/**
 * Arms the edge at `index`, or returns how long it must wait.
 * @build unmoved
 */
function armOrWait(state: Schedule, index: number): number | undefined {
  const edge = state.edges[index];
  const rawMs = state.clock.readRawMs();
  const nowMs = state.clock.timeAt(rawMs);
  if (nowMs === undefined) return WAIT_MS_MAX;
  const waitMs = edge.timeMs - nowMs;
  if (waitMs > LEAD_MS_MAX) return Math.min(waitMs * 0.75 - LEAD_MS_MIN, WAIT_MS_MAX);
  if (index >= ARMED_MAX) return state.edges[ARMED_MAX / 2 - 1].timeMs - nowMs;
  if (waitMs < 0 && !takeOverdue(state, edge, rawMs, nowMs)) return 0;
  armEdge(state, index, rawMs, waitMs);
  if (edge.dueRawMs === undefined) return RETRY_MS;
  if (edge.isFollowed === false) {
    edge.isFollowed = true;
    addEdge(state, { job: edge.job, timeMs: edge.timeMs + (edge.job.widthMs as number), level: 0 });
    addRise(state, edge.job, edge.timeMs + (edge.job.periodMs as number) * 0.5);
  }
  return undefined;
}

/** A pulse that has begun keeps its width. The next comes at least half a period after it. */
function movePulses(state: Schedule, stepMs: number): void {
  const old = state.edges;
  state.edges = state.port.filter(old, (edge) => edge.job.periodMs === undefined);
  for (const edge of old) {
    const job = edge.job;
    if (edge.isFollowed === false) {
      if (job.lastMs !== undefined) job.lastMs += stepMs;
      const restMs = Math.max((job.periodMs as number) / 2, job.widthMs as number);
      addRise(state, job, Math.max(state.clock.now() as number, (job.lastMs ?? 0) + restMs));
    } else if (endsPulse(edge)) {
      edge.timeMs = (job.lastMs as number) + stepMs + (job.widthMs as number);
      addEdge(state, edge);
    }
  }
}

/**
 * Takes the edges back, apart from those that are near and nearly right.
 * @build unmoved
 */
function followClock(state: Schedule, rawMs: number, stepMs: number): void {
  state.stepMs = undefined;
  state.edges = state.port.filter(state.edges, (edge) => {
    const dueRawMs = edge.dueRawMs;
    if (dueRawMs === undefined) return true;
    const isKept =
      dueRawMs - rawMs < REARM_MS &&
      Math.abs((state.clock.timeAt(dueRawMs) as number) - edge.timeMs) < SMALL_ERROR_MS;
    if (!isKept && !endsPulse(edge)) recall(state, edge);
    return !hasCome(edge, rawMs);
  });
  if (Math.abs(stepMs) > SMALL_ERROR_MS) movePulses(state, stepMs);
}

export function look(state: Schedule): void {
  const rawMs = state.clock.readRawMs();
  while (state.edges.length > 0 && hasCome(state.edges[0], rawMs)) state.edges.shift();
  if (state.stepMs !== undefined) followClock(state, rawMs, state.stepMs);
  let waitMs: number | undefined;
  for (let index = 0; waitMs === undefined && index < state.edges.length; index++) {
    if (state.edges[index].dueRawMs === undefined) waitMs = armOrWait(state, index);
  }
  lookAfter(state, waitMs);
}

/** @build copied */
export function lookAfter(state: Schedule, waitMs: number | undefined): void {
  state.port.wake(waitMs === undefined ? undefined : () => look(state), waitMs);
}
