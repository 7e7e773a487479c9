/** Puts the parts together as the app's `group`, and listens to the clock for all groups. */
import { CLOSING, type ClockLink, MISSED_TIME } from "../clock.js";
import type { Group, GroupLockOptions, GroupOptions } from "../group-api.js";
import { NO_STAMP } from "../order/lamport.js";
import type { OrderLink } from "../order/order.js";
import { PROTOCOL } from "../port.js";
import { FORMAT_FIELD } from "../wire.js";
import { isSafe, loseAll, requestLock, wake } from "./locks.js";
import { type GroupState, type Member, type MemberLink, NEVER_SAFE_MS } from "./member.js";
import type { GroupPort } from "./port.js";
import { takeSeat } from "./seat.js";
import { enqueue, failAfter, offer, sendOn, wakeSoon } from "./tasks.js";
import {
  BOOT_FIELD,
  CHANNEL_FIELD,
  COMMAND,
  GROUP_FIELD,
  GROUP_FORMAT,
  type GroupMessage,
  LEASE_MS_DEFAULT,
  LEASE_MS_MAX,
  LEASE_MS_MIN,
  LEAVE,
  NO_MARK,
  REPLICA_CHANNEL,
  REQUEST,
  SEAT_CHANNEL,
  WITNESS_TOPIC,
  type WitnessMessage,
} from "./wire.js";

const GUARD_MS_DEFAULT = 500;

/**
 * What the modules built on `group` use beyond its API.
 * @noSelf
 */
export interface GroupLink extends Group {
  makeLink(): MemberLink;
}

export function createGroups(port: GroupPort): GroupState {
  const state = {
    port,
    members: [] as Member[],
    missedRawMs: 0,
    lamportTime: NO_STAMP,
  } as GroupState;
  return state;
}

function takeText(state: GroupState, text: string): void {
  let message: GroupMessage;
  try {
    message = state.port.fromJson(text) as GroupMessage;
    if (message[FORMAT_FIELD] !== GROUP_FORMAT || message[BOOT_FIELD] !== state.boot) return;
  } catch {
    // The next heartbeat asks for it again.
    return;
  }
  for (const member of state.members) {
    if (member.groupName !== message[GROUP_FIELD] || state.isClosed) continue;
    const listener = message[CHANNEL_FIELD] === REPLICA_CHANNEL ? member.onReplica : member.onNotes;
    if (message[CHANNEL_FIELD] === SEAT_CHANNEL) takeSeat(state, member, message as WitnessMessage);
    else if (listener) listener(message);
  }
}

/** Connecting again can block the interpreter for longer than a lease. */
function takeConnectionChange(state: GroupState): void {
  for (const member of state.members) {
    member.safeUntilMs = NEVER_SAFE_MS;
    wake(state, member);
  }
}

/** Timers missed that time too, so each lease now ends before its timer. */
function takeMissedTime(state: GroupState, missedRawMs: number): void {
  for (const member of state.members) {
    // A lease that has run out has a timer that is due already, and setting it again would delay it.
    // After a suspend, though, the clock has moved and the timers have not.
    if (missedRawMs > member.leaseMs || isSafe(state, member)) wakeSoon(state, member);
  }
  state.missedRawMs += missedRawMs;
}

/** A member that holds nothing leaves at once. A holder's guard is kept by letting its lease end. */
function takeClosing(state: GroupState): void {
  // First for every group, since a `lost` listener may ask something of another.
  for (const member of state.members) loseAll(state, member);
  for (const member of state.members) {
    const tasks = member.tasks;
    let mayLeave = member.mark !== NO_MARK;
    member.tasks = [];
    for (const task of tasks) {
      state.port.setTimer(task);
      if (task.kind === REQUEST && !task.onGrant) mayLeave = false;
      if (task.kind === COMMAND || task.onGrant) {
        const isInDoubt = task.kind === COMMAND && task.timesSent > 0;
        failAfter(state, member, task, isInDoubt ? "unknown outcome" : "closed", 0);
      }
    }
    if (mayLeave) {
      enqueue(state, member, { kind: LEAVE, subject: member.groupName });
      wake(state, member);
    }
    state.port.setTimer(member);
  }
  state.isClosed = true;
}

/**
 * `known` has each name between spaces. Every option but `onFail` is a duration.
 * @build cold
 */
function checkCall<Options>(
  state: GroupState,
  name: string,
  given: Options | undefined,
  known: string,
): Options {
  const options = (given ?? {}) as Record<string, number | undefined>;
  if (!state.port.isName(name)) throw `driftlock: bad name ${name}`;
  if (typeof options !== "object") throw `driftlock: bad option ${options}`;
  for (const key in options) {
    const value = options[key];
    const isSound =
      key === "onFail" ? typeof value === "function" : typeof value === "number" && value >= 0;
    if (known.indexOf(` ${key},`) < 0 || !(isSound || value === undefined)) {
      throw `driftlock: bad option ${key}`;
    }
  }
  return options as Options;
}

function attachGroups(state: GroupState, order: OrderLink): void {
  state.order = order;
  state.clock = order.linkedClock as ClockLink;
  state.clock.subscribe(
    state.clock.prefix + WITNESS_TOPIC + state.clock.id,
    (text) => takeText(state, text),
    PROTOCOL,
  );
  state.clock.on("connect", () => takeConnectionChange(state));
  state.clock.on("disconnect", () => takeConnectionChange(state));
  state.clock.on(MISSED_TIME as "step", (missedRawMs) => takeMissedTime(state, missedRawMs));
  state.clock.on(CLOSING as "sync", () => takeClosing(state));
}

/** @build unmoved: the app keeps its closures, which would hold the caller's variables too. */
function startMember(state: GroupState, member: Member): GroupLink {
  member.onTimer = () => wake(state, member);
  wake(state, member);
  const makeLink = (): MemberLink => ({
    linkedMember: member,
    linkedClock: state.clock,
    offer: (task) => offer(state, member, task),
    sendOn: (channel, fields) => sendOn(state, member, channel, fields),
  });
  return {
    lock: (name, fn, options) => {
      const known = " timeoutMs, holdMsMax, onFail,";
      const checked = checkCall<GroupLockOptions>(state, name, options, known);
      // A request that nobody takes up would block every member.
      if (typeof fn !== "function") throw "driftlock: lock needs a function";
      return requestLock(state, member, name, fn, checked);
    },
    replicate: (name: string, initial: unknown, reducer: unknown, options?: unknown) =>
      state.port.loadReplicas()(makeLink(), name, initial, reducer, options) as never,
    makeLink,
  };
}

export function joinGroup(
  state: GroupState,
  order: OrderLink,
  groupName: string,
  given?: GroupOptions,
): GroupLink {
  const options = checkCall<GroupOptions>(state, groupName, given, " leaseMs, guardMs,");
  const leaseMs = options.leaseMs ?? LEASE_MS_DEFAULT;
  const guardMs = options.guardMs ?? GUARD_MS_DEFAULT;
  if (leaseMs < Math.max(LEASE_MS_MIN, 2 * guardMs) || leaseMs > LEASE_MS_MAX) {
    throw "driftlock: leaseMs must be 1000 to 600000, and twice guardMs";
  }
  for (const each of state.members) {
    if (each.groupName === groupName) throw `driftlock: repeated name ${groupName}`;
  }
  const member = {
    groupName,
    leaseMs,
    guardMs,
    mark: NO_MARK,
    loggedSequence: 0,
    answeredStamp: NO_STAMP,
    echoMs: 0,
    safeUntilMs: NEVER_SAFE_MS,
    lastSequence: 0,
    tasks: [] as Member["tasks"],
  } as Member;
  if (state.members.length === 0) attachGroups(state, order);
  state.members.push(member);
  return startMember(state, member);
}
