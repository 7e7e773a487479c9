/** Lamport's mutual exclusion, under a lease. Each member decides from its own queue. */
import type { Cancel } from "../api.js";
import type { Grant, LockOptions } from "../group-api.js";
import { type GroupState, type Member, NEVER_SAFE_MS, type Task } from "./member.js";
import { enqueue, finish, forget, leaseClockMs, offer } from "./tasks.js";
import { type Entry, ID, KIND, NAME, PAYLOAD, RELEASE, REQUEST, STAMP } from "./wire.js";

/** Covers a timer's lateness and the clock's resolution, so that the whole guard is kept. */
const MARGIN_MS = 20;

/** The witness's lease began no earlier than the beat that it echoes. The guard comes off its end. */
export function safeUntilMsAfter(echoMs: number, member: Member): number {
  return echoMs + member.leaseMs - member.guardMs - MARGIN_MS;
}

export function isSafe(state: GroupState, member: Member): boolean {
  return leaseClockMs(state) < member.safeUntilMs;
}

export function isEntryOf(state: GroupState, entry: Entry, task: Task): boolean {
  return entry[ID] === state.clock.id && entry[STAMP] === task.stampedAt;
}

/** Takes a request out of everyone's queue, if it can have got there. */
export function withdraw(state: GroupState, member: Member, task: Task): void {
  task.onGrant = task.onLost = undefined;
  forget(state, member, task);
  if (task.wasSent) {
    enqueue(state, member, { kind: RELEASE, subject: task.subject, payload: task.sequence });
  }
}

/** Tells the holder at once, and the others only after the guard. */
export function lose(state: GroupState, member: Member, task: Task): void {
  const listeners = task.onLost;
  if (!listeners) return;
  task.onLost = undefined;
  const guardRawMs = (member.guardMs + MARGIN_MS) * (1 + state.clock.rateTolerance);
  state.port.setTimer(task, () => withdraw(state, member, task), guardRawMs);
  for (const fn of listeners) state.port.callApp(fn);
}

export function loseAll(state: GroupState, member: Member): void {
  member.safeUntilMs = NEVER_SAFE_MS;
  for (const task of member.tasks) lose(state, member, task);
}

/** Sets a held request's timer for the end of the lease. It calls nobody before it returns. */
export function watchLease(state: GroupState, member: Member, task: Task): void {
  const watch = (): void => {
    const leftMs = member.safeUntilMs - leaseClockMs(state);
    if (leftMs > 0) state.port.setTimer(task, watch, leftMs * (1 - state.clock.rateTolerance));
    else lose(state, member, task);
  };
  if (task.onLost) state.port.setTimer(task, watch, 0);
}

function isHeld(state: GroupState, member: Member, task: Task): boolean {
  return isSafe(state, member) && task.onLost !== undefined;
}

/** The last holder's grant came before its release was logged, and that is behind this cursor. */
function nextToken(member: Member): number {
  return member.cursor;
}

/**
 * Rule 5: a request is granted when it is first in the queue and everyone has spoken since.
 * @build unmoved: the app keeps its closures, which would hold the caller's variables too.
 */
export function grantIfFirst(state: GroupState, member: Member, task: Task): void {
  const fn = task.onGrant;
  if (!(fn && task.isLogged)) return;
  const first = state.port.filter(
    member.queue,
    (entry) => entry[KIND] === REQUEST && entry[NAME] === task.subject,
  )[0] as Entry | undefined;
  if (!(first && isEntryOf(state, first, task))) return;
  if (first[STAMP] > member.horizon || !isSafe(state, member)) return;

  const held = (): boolean => isHeld(state, member, task);
  const grant: Grant = {
    token: nextToken(member),
    held,
    on: (_event, listener) => task.onLost && task.onLost.push(listener),
    release: () => held() && withdraw(state, member, task),
  };
  task.onGrant = undefined;
  task.onLost = [];
  watchLease(state, member, task);
  state.port.callApp(fn, grant as never);
}

export function requestLock(
  state: GroupState,
  member: Member,
  subject: string,
  onGrant: (this: void, grant: Grant) => void,
  options: LockOptions = {},
): Cancel {
  const task = {
    kind: REQUEST,
    subject,
    onGrant,
    onOutcome: options.onFail,
  } as Partial<Task> as Task;
  const cancel = (): void => task.onGrant && withdraw(state, member, task);
  if (offer(state, member, task) && options.timeoutMs !== undefined) {
    const giveUp = (): void => {
      cancel();
      finish(state, member, task, "timeout");
    };
    state.port.setTimer(task, giveUp, options.timeoutMs);
  }
  return cancel;
}

/** True of the request that a release, or a member's leaving, takes out of the queue. */
export function isClosedBy(request: Entry, closer: Entry): boolean {
  return (
    request[KIND] === REQUEST &&
    request[ID] === closer[ID] &&
    (closer[KIND] !== RELEASE || request[PAYLOAD] === closer[PAYLOAD])
  );
}
