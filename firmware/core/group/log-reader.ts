/** The way down: the witness's log arrives in batches, each of which starts at the cursor. */
import {
  grantIfFirst,
  isClosedBy,
  isEntryOf,
  isSafe,
  lose,
  loseAll,
  MARGIN_MS,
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
  RELEASE,
  REQUEST,
  STAMP,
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
  member.cursor = member.horizon = 0;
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

export function takeMessage(state: GroupState, member: Member, message: WitnessMessage): void {
  const stream = message[3];
  const echoMs = message[4];
  const loggedSequence = message[5];
  // A lease that has run out is lost before anything can renew it.
  if (!isSafe(state, member)) loseAll(state, member);
  if (echoMs >= member.echoMs) {
    member.echoMs = echoMs;
    member.refusal = message[10] === 0 ? undefined : message[10];
    // A member with no seat has no requests in the log, but a command that it sent may be there.
    for (const task of member.refusal === "group full" ? member.tasks : []) {
      if (task.onGrant || (task.kind === COMMAND && !task.wasSent)) {
        withdraw(state, member, task);
        finish(state, member, task, member.refusal);
      }
    }
  }
  if (stream === 0 || stream < member.stream) return;
  raiseClock(state, message[6]);
  member.safeUntilMs = Math.max(
    member.safeUntilMs,
    echoMs + member.leaseMs - member.guardMs - MARGIN_MS,
  );

  const unlogged = nextToSend(member);
  for (const task of member.tasks) task.isLogged = task.isLogged || task.sequence <= loggedSequence;
  // Only requests and commands have an outcome to wait for.
  member.tasks = state.port.filter(
    member.tasks,
    (task) => !task.isLogged || task.kind === REQUEST || task.kind === COMMAND,
  );
  if (unlogged && unlogged.isLogged && nextToSend(member)) sendSoon(state, member);
  if (stream > member.stream) startStream(state, member, stream, loggedSequence === FORGOTTEN);
  if (message[7] === member.cursor && message[8] > member.cursor) {
    sendSoon(state, member);
    for (const entry of message[9]) takeEntry(state, member, entry);
    member.cursor = message[8];
  }
  if (member.cursor >= stream) act(state, member);
}
