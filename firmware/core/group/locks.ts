/** A lock, from the member's side. The witness says whose turn it is, and the lease says for how long. */
import type { Cancel } from "../api.js";
import type { Grant, GroupLockOptions } from "../group-api.js";
import { type GroupState, type Member, NEVER_SAFE_MS, type Task } from "./member.js";
import { failAfter, forget, leaseClockMs, offer } from "./tasks.js";
import { REQUEST } from "./wire.js";

/** Covers a timer's lateness and the clock's resolution, so that the whole guard is kept. */
const MARGIN_MS = 20;

/** The witness's lease began no earlier than the beat that it echoes. The guard comes off its end. */
export function safeUntilMsAfter(echoMs: number, member: Member): number {
  return echoMs + member.leaseMs - member.guardMs - MARGIN_MS;
}

export function isSafe(state: GroupState, member: Member): boolean {
  return leaseClockMs(state) < member.safeUntilMs;
}

function heldLeftMs(state: GroupState, member: Member, task: Task): number {
  return Math.min(member.safeUntilMs, task.heldUntilMs) - leaseClockMs(state);
}

function isHeld(state: GroupState, member: Member, task: Task): boolean {
  return heldLeftMs(state, member, task) > 0 && task.onLost !== undefined;
}

/** Tells the holder at once, and the others only after the guard. */
export function lose(state: GroupState, member: Member, task: Task): void {
  const listeners = task.onLost;
  if (!listeners) return;
  task.onLost = undefined;
  const guardRawMs = (member.guardMs + MARGIN_MS) * (1 + state.clock.rateTolerance);
  state.port.setTimer(task, () => forget(state, member, task), guardRawMs);
  for (const fn of listeners) state.port.callApp(fn);
}

export function loseAll(state: GroupState, member: Member): void {
  member.safeUntilMs = NEVER_SAFE_MS;
  for (const task of member.tasks) lose(state, member, task);
}

/** Sets a held request's timer for the end of its time. It calls nobody before it returns. */
export function watchLease(state: GroupState, member: Member, task: Task): void {
  const watch = (): void => {
    const leftMs = heldLeftMs(state, member, task);
    if (leftMs > 0) state.port.setTimer(task, watch, leftMs * (1 - state.clock.rateTolerance));
    else lose(state, member, task);
  };
  if (task.onLost) state.port.setTimer(task, watch, 0);
}

/**
 * Hands the app its grant. A callback that throws may have left the resource in any state, and will
 * never release it.
 * @build unmoved: the app keeps its closures, which would hold the caller's variables too.
 */
export function grant(state: GroupState, member: Member, task: Task): void {
  let fn = task.onGrant as ((this: void, grant: Grant) => void) | undefined;
  task.onGrant = undefined;
  task.onLost = [];
  task.heldUntilMs = leaseClockMs(state) + (task.holdMsMax ?? Infinity);
  watchLease(state, member, task);
  state.port.callApp(() => {
    (fn as NonNullable<typeof fn>)({
      token: task.token as number,
      held: () => isHeld(state, member, task),
      on: (_event, listener) => task.onLost && task.onLost.push(listener),
      release: () => isHeld(state, member, task) && forget(state, member, task),
    });
    fn = undefined;
  });
  if (fn) lose(state, member, task);
}

/** @build unmoved: the app keeps its closure. */
export function requestLock(
  state: GroupState,
  member: Member,
  subject: string,
  onGrant: (this: void, grant: Grant) => void,
  options: GroupLockOptions,
): Cancel {
  const task = {
    kind: REQUEST,
    subject,
    onGrant,
    onOutcome: options.onFail,
    holdMsMax: options.holdMsMax,
  } as Partial<Task> as Task;
  if (offer(state, member, task) && options.timeoutMs !== undefined) {
    failAfter(state, member, task, "timeout", options.timeoutMs);
  }
  return () => task.onGrant && forget(state, member, task);
}
