/** The way up: operations go to the witness one at a time, each sent again until it is logged. */
import { NO_STAMP } from "../order/lamport.js";
import { PROTOCOL } from "../port.js";
import type { GroupState, Member, Task } from "./member.js";
import {
  COMMAND,
  GROUP_FORMAT,
  MEMBER_TOPIC,
  type MemberMessage,
  NO_MARK,
  NO_OPERATION,
  NO_PAYLOAD,
  NOTE,
  OPERATIONS_MAX,
  PAYLOAD_BYTES_MAX,
  REQUEST,
  SEAT_CHANNEL,
} from "./wire.js";

/** Counts no slower than the gateway's clock, while the oscillator is within its tolerance. */
export function leaseClockMs(state: GroupState): number {
  // Reading the raw clock is what finds out that it has missed time.
  const rawMs = state.clock.readRawMs();
  return (rawMs + state.missedRawMs) / (1 - state.clock.rateTolerance);
}

/**
 * Raises the Lamport clock to at least `time`, and returns it. A group needs no mark in flash, so
 * full Storage must not stop one of its steps half-way.
 */
export function raiseClock(state: GroupState, time: number): number {
  state.lamportTime = Math.max(state.lamportTime, time);
  try {
    state.lamportTime = Math.max(state.lamportTime, state.order.raise(time));
  } catch (error) {
    if (!state.hasWarnedOfStorage) state.port.warn(`${error}`);
    state.hasWarnedOfStorage = true;
  }
  return state.lamportTime;
}

/** @build copied */
function publish(state: GroupState, text: string): boolean {
  const topic = state.clock.prefix + MEMBER_TOPIC + state.clock.id;
  if (state.port.isBackedUp && state.port.isBackedUp(topic)) return false;
  return state.clock.publish(topic, text, PROTOCOL);
}

export function sendOn(
  state: GroupState,
  member: Member,
  channel: number,
  fields: unknown[],
): void {
  const message: unknown[] = [GROUP_FORMAT, member.groupName, state.boot, channel];
  for (const field of fields) message.push(field);
  if (member.mark !== NO_MARK && !state.isClosed) publish(state, state.port.toJson(message));
}

/**
 * Sends once the running handler is done, so that all it does goes in one message.
 * @build copied
 */
export function wakeSoon(state: GroupState, member: Member): void {
  state.port.setTimer(member, member.onTimer, 0);
}

export function nextToSend(member: Member): Task | undefined {
  // The witness takes none from a member that has not heard from it.
  if (member.mark === NO_MARK) return;
  for (const task of member.tasks) if (task.sequence > member.loggedSequence) return task;
}

/** Its lists are gone before the text is sent, which takes as much room again. */
function heartbeatText(state: GroupState, member: Member, next?: Task): string {
  const wanted: number[] = [];
  for (const task of member.tasks) if (task.kind === REQUEST) wanted.push(task.sequence);
  // Inside a list, `??` would need Lua's helper library.
  const payload = next && (next.payload ?? NO_PAYLOAD);
  const message: MemberMessage = [
    GROUP_FORMAT,
    member.groupName,
    state.boot,
    SEAT_CHANNEL,
    Math.floor(leaseClockMs(state)),
    member.leaseMs,
    member.mark,
    next ? next.stampedAt : raiseClock(state, NO_STAMP),
    member.lastSequence,
    wanted,
    member.echoMs,
    next ? [next.sequence, next.kind, next.subject, payload, next.timesSent] : NO_OPERATION,
  ];
  return state.port.toJson(message);
}

export function beat(state: GroupState, member: Member): void {
  const next = nextToSend(member);
  if (!state.hasSpoken) state.boot = state.port.random();
  if (publish(state, heartbeatText(state, member, next))) {
    state.hasSpoken = true;
    if (next) next.timesSent++;
  }
}

/**
 * Stamps an operation and puts it last in line.
 * @build cold
 */
export function enqueue(state: GroupState, member: Member, given: Partial<Task>): void {
  const task = given as Task;
  const last = member.tasks[member.tasks.length - 1] as Task | undefined;
  if (!last || last.sequence <= member.loggedSequence) wakeSoon(state, member);
  task.stampedAt = raiseClock(state, raiseClock(state, NO_STAMP) + 1);
  task.sequence = ++member.lastSequence;
  task.timesSent = 0;
  member.tasks.push(task);
}

/**
 * Ends an operation. The next message no longer lists a request, and that releases it.
 * @build cold
 */
export function forget(state: GroupState, member: Member, task: Task): void {
  state.port.setTimer(task);
  task.onGrant = task.onLost = undefined;
  member.tasks = state.port.filter(member.tasks, (each) => each !== task);
  if (task.kind !== COMMAND) wakeSoon(state, member);
}

/**
 * Ends an operation and says so. A failure that nobody listens for goes to the console.
 * @build cold
 */
export function finish(state: GroupState, member: Member, task: Task, error?: string): void {
  forget(state, member, task);
  if (task.onOutcome) state.port.callApp(task.onOutcome, error as never);
  else if (error !== undefined) state.port.warn(`${task.subject}: ${error}`);
}

/**
 * Even with no delay, the app's own call returns first.
 * @build cold
 */
export function failAfter(
  state: GroupState,
  member: Member,
  task: Task,
  error: string,
  delayMs: number,
): void {
  state.port.setTimer(task, () => finish(state, member, task, error), delayMs);
}

/**
 * Takes on an operation, unless it must be refused. Notes come one at a time, so they always fit.
 * @build cold
 */
export function offer(state: GroupState, member: Member, task: Partial<Task>): boolean {
  let error = task.kind === COMMAND ? member.refusal : undefined;
  if (state.isClosed) error = "closed";
  const waitingMax = state.port.operationsMax ? state.port.operationsMax() : OPERATIONS_MAX;
  if (member.tasks.length >= waitingMax && task.kind !== NOTE) error = "queue full";
  if (state.port.toJson([task.payload]).length > PAYLOAD_BYTES_MAX) error = "too large";
  if (error === undefined) enqueue(state, member, task);
  else failAfter(state, member, task as Task, error, 0);
  return error === undefined;
}
