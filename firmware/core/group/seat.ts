/** The way down: each message of the witness shows the member's whole seat, so any one will do. */
import { isSafe, lose, loseAll, safeUntilMsAfter } from "./locks.js";
import type { GroupState, Member, Task } from "./member.js";
import { enqueue, finish, nextToSend, raiseClock, wakeSoon } from "./tasks.js";
import {
  COMMAND,
  DISK_FULL,
  NO_MARK,
  NO_REFUSAL,
  NO_TOKEN,
  REQUEST,
  WITNESS_ECHO_MS,
  WITNESS_IS_ASKED,
  WITNESS_LOGGED_SEQUENCE,
  WITNESS_MARK,
  WITNESS_REFUSAL,
  WITNESS_REQUESTS,
  WITNESS_STAMP,
  WITNESS_VERDICT,
  type WitnessMessage,
} from "./wire.js";

/** Undefined when the witness has no such request. */
function tokenOf(task: Task, requests: number[]): number | undefined {
  for (let at = 0; at < requests.length; at += 2) {
    if (requests[at] === task.sequence) return requests[at + 1];
  }
}

function takeRequest(state: GroupState, member: Member, task: Task, token?: number): void {
  if (task.onGrant) task.token = token;
  if (!task.onGrant) {
    // The witness has evicted this member, or no longer stands by the grant.
    if (token !== task.token) lose(state, member, task);
  } else if (token !== undefined) {
    if (token !== NO_TOKEN && isSafe(state, member)) wakeSoon(state, member);
  } else if (task.sequence <= member.loggedSequence) {
    // It went with an eviction. It starts again at the back, and its time-out runs on.
    member.tasks = state.port.filter(member.tasks, (each) => each !== task);
    enqueue(state, member, task);
  }
}

/** A member with no seat has no requests at the witness, but a command that it sent may be there. */
function takeRefusal(state: GroupState, member: Member): void {
  for (const task of member.tasks) {
    const isRefused = task.onGrant !== undefined || (task.kind === COMMAND && task.timesSent === 0);
    if (isRefused && !state.isClosed) finish(state, member, task, member.refusal);
  }
}

/**
 * Only a message that moves things on is answered. An operation that is on its way goes again with the
 * next heartbeat: sent for each message, it would keep a slow board behind for good.
 */
function answer(state: GroupState, member: Member, message: WitnessMessage): void {
  const next = nextToSend(member);
  if (next) {
    if (next.timesSent === 0) wakeSoon(state, member);
  } else if (message[WITNESS_IS_ASKED] === 1 && message[WITNESS_STAMP] !== member.answeredStamp) {
    member.answeredStamp = message[WITNESS_STAMP];
    wakeSoon(state, member);
  }
}

export function takeSeat(state: GroupState, member: Member, message: WitnessMessage): void {
  // Without its last field, a message may have the others out of place.
  if (!(message[WITNESS_REQUESTS] as number[] | undefined)) return;
  const mark = message[WITNESS_MARK];
  // A lease that has run out is lost before anything can renew it.
  if (!isSafe(state, member)) loseAll(state, member);
  if (message[WITNESS_ECHO_MS] < member.echoMs || (mark !== NO_MARK && mark < member.mark)) return;
  member.echoMs = message[WITNESS_ECHO_MS];
  member.refusal = message[WITNESS_REFUSAL] === NO_REFUSAL ? undefined : message[WITNESS_REFUSAL];
  if (mark === NO_MARK) {
    if (member.refusal !== DISK_FULL) takeRefusal(state, member);
    return;
  }
  if (member.mark === NO_MARK && member.onSeated) member.onSeated();
  member.mark = mark;
  member.loggedSequence = message[WITNESS_LOGGED_SEQUENCE];
  member.safeUntilMs = safeUntilMsAfter(member.echoMs, member);
  raiseClock(state, message[WITNESS_STAMP]);
  answer(state, member, message);
  for (const task of member.tasks) {
    // A callback may have closed the clock.
    if (state.isClosed) return;
    if (task.sequence === member.loggedSequence && message[WITNESS_VERDICT] !== NO_REFUSAL) {
      finish(state, member, task, message[WITNESS_VERDICT]);
    } else if (task.kind === REQUEST) {
      takeRequest(state, member, task, tokenOf(task, message[WITNESS_REQUESTS]));
    } else if (task.sequence <= member.loggedSequence) {
      finish(state, member, task);
    }
  }
}
