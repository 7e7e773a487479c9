/** The way up: operations go to the witness one at a time, each sent again until it is logged. */
import type { GroupError } from "../group-api.js";
import { NO_STAMP } from "../order/lamport.js";
import { PROTOCOL } from "../port.js";
import { WIRE_FORMAT } from "../wire.js";
import type { GroupState, Member, Task } from "./member.js";
import {
  COMMAND_BYTES_MAX,
  MEMBER_TOPIC,
  type MemberMessage,
  NO_OPERATION,
  NO_STREAM,
  OPERATIONS_MAX,
} from "./wire.js";

/** A lease survives the loss of three renewals in a row. */
const BEATS_PER_LEASE = 5;

/** Counts no slower than the gateway's clock, while the oscillator is within its tolerance. */
export function leaseClockMs(state: GroupState): number {
  // Reading the raw clock is what finds out that it has missed time.
  const rawMs = state.clock.readRawMs();
  return (rawMs + state.missedRawMs) / (1 - state.clock.rateTolerance);
}

export function nextToSend(member: Member): Task | undefined {
  for (const task of member.tasks) if (!task.isLogged) return task;
}

function lamportTime(state: GroupState): number {
  return Math.max(state.lamportTime, state.order.raise(NO_STAMP));
}

/** A group needs no mark in flash, so full Storage must not stop one of its steps half-way. */
export function raiseClock(state: GroupState, time: number): void {
  state.lamportTime = Math.max(state.lamportTime, time);
  try {
    state.order.raise(time);
  } catch (error) {
    if (!state.hasWarnedOfStorage) state.port.warn(`${error}`);
    state.hasWarnedOfStorage = true;
  }
}

export function stamp(state: GroupState, task: Task): void {
  task.stampedAt = lamportTime(state) + 1;
  raiseClock(state, task.stampedAt);
}

export function send(state: GroupState, member: Member): void {
  if (state.isClosed) return;
  state.port.setTimer(member, member.beat, member.leaseMs / BEATS_PER_LEASE);
  if (!state.hasSpoken) state.boot = state.port.random();
  const task = member.stream !== NO_STREAM ? nextToSend(member) : undefined;
  // Inside a list, `??` would need Lua's helper library.
  const payload = task && (task.payload ?? task.sequence);
  const message: MemberMessage = [
    WIRE_FORMAT,
    member.groupName,
    state.boot,
    Math.floor(leaseClockMs(state)),
    member.leaseMs,
    member.stream,
    member.cursor,
    task ? task.stampedAt : lamportTime(state),
    task ? [task.sequence, task.kind, task.subject, payload] : NO_OPERATION,
  ];
  const topic = state.clock.prefix + MEMBER_TOPIC + state.clock.id;
  if (state.clock.publish(topic, state.port.toJson(message), PROTOCOL)) {
    state.hasSpoken = true;
    if (task) task.wasSent = true;
  }
}

/** Sends once the running handler is done, so that all it does goes in one message. */
export function sendSoon(state: GroupState, member: Member): void {
  state.port.setTimer(member, member.beat, 0);
}

/** Stamps an operation and puts it last in line. */
export function enqueue(state: GroupState, member: Member, given: Partial<Task>): void {
  const task = given as Task;
  stamp(state, task);
  task.sequence = ++member.lastSequence;
  task.isLogged = task.wasSent = false;
  if (!nextToSend(member)) sendSoon(state, member);
  member.tasks.push(task);
}

export function forget(state: GroupState, member: Member, task: Task): void {
  state.port.setTimer(task);
  member.tasks = state.port.filter(member.tasks, (each) => each !== task);
}

/** Ends an operation. A failure that nobody listens for goes to the console. */
export function finish(
  state: GroupState,
  member: Member,
  task: Task,
  error: unknown,
  result?: unknown,
): void {
  forget(state, member, task);
  task.onGrant = undefined;
  if (task.onOutcome) state.port.callApp(task.onOutcome, error as never, result);
  else if (error !== undefined) state.port.warn(`${task.subject}: ${error}`);
}

/** Fails an operation once the app's own call has returned. */
export function failSoon(state: GroupState, member: Member, task: Task, error: GroupError): void {
  state.port.setTimer(task, () => finish(state, member, task, error), 0);
}

/** Takes on the app's operation, unless it must be refused. */
export function offer(
  state: GroupState,
  member: Member,
  task: Partial<Task>,
  refusal?: GroupError,
): boolean {
  let error = state.isClosed ? "closed" : refusal;
  if (member.tasks.length >= OPERATIONS_MAX) error = "queue full";
  if (state.port.toJson([task.payload]).length > COMMAND_BYTES_MAX) error = "too large";
  if (error === undefined) enqueue(state, member, task);
  else failSoon(state, member, task as Task, error);
  return error === undefined;
}
