/** A lock, from the member's side. The witness says whose turn it is, and the lease says for how long. */
import type { Cancel } from "../api.js";
import type { Grant, GroupLockOptions } from "../group-api.js";
import { type GroupState, type Member, NEVER_SAFE_MS, type Task } from "./member.js";
import { beat, failAfter, forget, leaseClockMs, offer } from "./tasks.js";
import { BEATS_PER_LEASE, NO_TOKEN, REQUEST } from "./wire.js";

/** Covers a timer's lateness and the clock's resolution, so that the whole guard is kept. */
const MARGIN_MS = 20;
/** The sequence of no request. The witness releases the real one, and the member then asks again. */
const GIVEN_UP = 0;

/** The witness's lease began no earlier than the beat that it echoes. The guard comes off its end. */
export function safeUntilMsAfter(echoMs: number, member: Member): number {
  return echoMs + member.leaseMs - member.guardMs - MARGIN_MS;
}

/** @build copied */
export function isSafe(state: GroupState, member: Member): boolean {
  return leaseClockMs(state) < member.safeUntilMs;
}

/** @build copied */
function isHeld(state: GroupState, member: Member, task: Task): boolean {
  const untilMs = Math.min(member.safeUntilMs, task.heldUntilMs ?? Infinity);
  return leaseClockMs(state) < untilMs && task.onLost !== undefined;
}

/**
 * Tells the holder at once, and the others only after the guard.
 * @build cold
 */
export function lose(state: GroupState, member: Member, task: Task): void {
  const listeners = task.onLost;
  if (!listeners) return;
  task.onLost = undefined;
  const guardRawMs = (member.guardMs + MARGIN_MS) * (1 + state.clock.rateTolerance);
  state.port.setTimer(task, () => forget(state, member, task), guardRawMs);
  for (const fn of listeners) state.port.callApp(fn);
}

/** @build cold */
export function loseAll(state: GroupState, member: Member): void {
  member.safeUntilMs = NEVER_SAFE_MS;
  for (const task of member.tasks) lose(state, member, task);
}

/** @build cold */
function limitHold(state: GroupState, member: Member, task: Task, holdMs: number): void {
  task.heldUntilMs = leaseClockMs(state) + holdMs;
  const holdRawMs = holdMs * (1 - state.clock.rateTolerance);
  state.port.setTimer(task, () => lose(state, member, task), holdRawMs);
}

/**
 * The handler that threw may have been the one to release a lock. Nothing tells, so each hold
 * with no limit gets one: a holder that is sound has a lease to finish in.
 * @build cold
 */
function takeUncaught(state: GroupState, member: Member): void {
  member.uncaughtCount = state.clock.uncaughtCount;
  for (const task of member.tasks) {
    if (task.onLost && task.heldUntilMs === undefined) {
      state.port.warn(`${task.subject}: the app threw, so this hold ends within a lease`);
      limitHold(state, member, task, member.leaseMs);
    }
  }
}

/** @build unmoved: the app keeps its closures, which would hold the caller's variables too. */
function grant(state: GroupState, member: Member, task: Task): void {
  const fn = task.onGrant as (this: void, grant: Grant) => void;
  task.onGrant = undefined;
  task.onLost = [];
  state.port.setTimer(task);
  if (task.holdMsMax !== undefined) limitHold(state, member, task, task.holdMsMax);
  try {
    fn({
      token: task.token as number,
      held: () => isHeld(state, member, task),
      on: (_event, listener) => task.onLost && task.onLost.push(listener),
      release: () => isHeld(state, member, task) && forget(state, member, task),
    });
  } catch (error) {
    // It will never release the lock, and may have left the resource in any state.
    state.port.callApp(() => {
      throw error;
    });
    lose(state, member, task);
  }
}

/** The member's timer. Grants are made from here, where the app has the whole stack. */
export function wake(state: GroupState, member: Member): void {
  if (member.uncaughtCount !== state.clock.uncaughtCount) takeUncaught(state, member);
  for (const task of member.tasks) {
    const isItsTurn = task.onGrant && (task.token ?? NO_TOKEN) !== NO_TOKEN;
    if (isItsTurn && isSafe(state, member)) grant(state, member, task);
    else if (isItsTurn) {
      // The witness may go on renewing a lease that is never safe here, and the others would wait for good.
      task.sequence = GIVEN_UP;
      task.token = NO_TOKEN;
    }
  }
  if (!isSafe(state, member)) loseAll(state, member);
  if (state.isClosed) return;
  let delayMs = member.leaseMs / BEATS_PER_LEASE;
  if (member.safeUntilMs !== NEVER_SAFE_MS) {
    const leftMs = member.safeUntilMs - leaseClockMs(state);
    delayMs = Math.min(delayMs, Math.max(0, leftMs * (1 - state.clock.rateTolerance)));
  }
  state.port.setTimer(member, member.onTimer, delayMs);
  beat(state, member);
}

export function requestLock(
  state: GroupState,
  member: Member,
  subject: string,
  onGrant: (this: void, grant: Grant) => void,
  options: GroupLockOptions,
): Cancel {
  const task = { kind: REQUEST, subject, onGrant } as Partial<Task> as Task;
  // A field takes a variable even when it is undefined.
  if (options.onFail) task.onOutcome = options.onFail;
  if (options.holdMsMax !== undefined) task.holdMsMax = options.holdMsMax;
  if (offer(state, member, task) && options.timeoutMs !== undefined) {
    failAfter(state, member, task, "timeout", options.timeoutMs);
  }
  return () => task.onGrant && forget(state, member, task);
}
