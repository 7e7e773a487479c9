/** The way down: the witness's log arrives in batches, each of which starts at the cursor. */
import { NO_STAMP } from "../order/lamport.js";
import {
  grantIfFirst,
  isClosedBy,
  isEntryOf,
  isSafe,
  lose,
  loseAll,
  safeUntilMsAfter,
  withdraw,
} from "./locks.js";
import { applyStable, feed, settle } from "./machines.js";
import type { GroupState, Member } from "./member.js";
import { enqueue, finish, nextToSend, raiseClock, sendSoon, stamp } from "./tasks.js";
import {
  COMMAND,
  type Entry,
  FORGOTTEN,
  HORIZON,
  ID,
  KIND,
  LEFT,
  NO_REFUSAL,
  NO_STREAM,
  RELEASE,
  REQUEST,
  STAMP,
  WITNESS_ECHO_MS,
  WITNESS_ENTRIES,
  WITNESS_FROM,
  WITNESS_LOGGED_SEQUENCE,
  WITNESS_REFUSAL,
  WITNESS_STAMP,
  WITNESS_STREAM,
  WITNESS_TO,
  type WitnessMessage,
} from "./wire.js";

function isAfter(a: Entry, b: Entry): boolean {
  return a[STAMP] === b[STAMP] ? a[ID] > b[ID] : a[STAMP] > b[STAMP];
}

function takeEntry(state: GroupState, member: Member, entry: Entry): void {
  const kind = entry[KIND];
  const queue = member.queue;
  if (kind === REQUEST || kind === COMMAND) {
    let index = queue.length;
    for (; index > 0 && isAfter(queue[index - 1], entry); index--) queue[index] = queue[index - 1];
    queue[index] = entry;
  }
  if (kind === RELEASE || kind === LEFT) {
    member.queue = state.port.filter(queue, (each) => !isClosedBy(each, entry));
  }
  if (kind === HORIZON) {
    member.horizon = entry[STAMP];
    applyStable(state, member);
  }
  for (const machine of member.machines) feed(state, machine, entry);
  if (member.cursor >= member.stream) for (const tap of member.taps) state.port.callApp(tap, entry);
}

/** A join, a rejoin or a replay: the log is read from its start, and stamps must pass its end. */
function startStream(state: GroupState, member: Member, stream: number, isInDoubt: boolean): void {
  const sent = nextToSend(member);
  member.stream = stream;
  member.cursor = 0;
  member.horizon = NO_STAMP;
  member.queue = [];
  for (const machine of member.machines) {
    machine.isFed = true;
    machine.parts = "";
  }
  for (const task of member.tasks) {
    task.isFromOldStream = task.isLogged && task.kind === REQUEST;
    if (!task.isLogged) stamp(state, task);
  }
  if (isInDoubt && sent && sent.wasSent && sent.kind === COMMAND) {
    finish(state, member, sent, "unknown outcome");
  }
}

/** Acts on the log as it now stands. */
function act(state: GroupState, member: Member): void {
  for (const machine of member.machines) settle(state, member, machine);
  for (const task of member.tasks) {
    const wasEvicted =
      task.isFromOldStream &&
      state.port.filter(member.queue, (entry) => isEntryOf(state, entry, task)).length === 0;
    task.isFromOldStream = false;
    if (!wasEvicted) {
      grantIfFirst(state, member, task);
    } else if (task.onGrant) {
      // It starts again at the back, and its time-out runs on.
      member.tasks = state.port.filter(member.tasks, (each) => each !== task);
      enqueue(state, member, task);
    } else {
      lose(state, member, task);
    }
  }
}

/** A batch that is repeated, or that follows a lost one, is left for the witness to send again. */
function continuesLog(member: Member, message: WitnessMessage): boolean {
  return message[WITNESS_FROM] === member.cursor && message[WITNESS_TO] > member.cursor;
}

export function takeMessage(state: GroupState, member: Member, message: WitnessMessage): void {
  const stream = message[WITNESS_STREAM];
  const echoMs = message[WITNESS_ECHO_MS];
  const loggedSequence = message[WITNESS_LOGGED_SEQUENCE];
  // A lease that has run out is lost before anything can renew it.
  if (!isSafe(state, member)) loseAll(state, member);
  if (echoMs >= member.echoMs) {
    member.echoMs = echoMs;
    member.refusal = message[WITNESS_REFUSAL] === NO_REFUSAL ? undefined : message[WITNESS_REFUSAL];
    // A member with no seat has no requests in the log, but a command that it sent may be there.
    for (const task of member.refusal === "group full" ? member.tasks : []) {
      if (task.onGrant || (task.kind === COMMAND && !task.wasSent)) {
        withdraw(state, member, task);
        finish(state, member, task, member.refusal);
      }
    }
  }
  if (stream === NO_STREAM || stream < member.stream) return;
  raiseClock(state, message[WITNESS_STAMP]);
  member.safeUntilMs = Math.max(member.safeUntilMs, safeUntilMsAfter(echoMs, member));

  const unlogged = nextToSend(member);
  for (const task of member.tasks) task.isLogged = task.isLogged || task.sequence <= loggedSequence;
  // Only requests and commands have an outcome to wait for.
  member.tasks = state.port.filter(
    member.tasks,
    (task) => !task.isLogged || task.kind === REQUEST || task.kind === COMMAND,
  );
  if (unlogged && unlogged.isLogged && nextToSend(member)) sendSoon(state, member);
  if (stream > member.stream) startStream(state, member, stream, loggedSequence === FORGOTTEN);
  if (continuesLog(member, message)) {
    sendSoon(state, member);
    for (const entry of message[WITNESS_ENTRIES]) takeEntry(state, member, entry);
    member.cursor = message[WITNESS_TO];
  }
  if (member.cursor >= stream) act(state, member);
}
