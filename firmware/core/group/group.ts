/** Puts the parts together as the app's `group`, and listens to the clock for all groups. */
import { CLOSING, type ClockLink, MISSED_TIME } from "../clock.js";
import type { Group, GroupOptions, Replica } from "../group-api.js";
import { NO_STAMP } from "../order/lamport.js";
import type { OrderLink } from "../order/order.js";
import { PROTOCOL } from "../port.js";
import { FORMAT_FIELD, WIRE_FORMAT } from "../wire.js";
import { isSafe, loseAll, requestLock, watchLease } from "./locks.js";
import { takeMessage } from "./log-reader.js";
import { addMachine } from "./machines.js";
import { type GroupState, type Machine, type Member, NEVER_SAFE_MS } from "./member.js";
import type { GroupPort } from "./port.js";
import { enqueue, failSoon, offer, send } from "./tasks.js";
import {
  COMMAND,
  LEASE_MS_MAX,
  LEASE_MS_MIN,
  LEAVE,
  NO_STREAM,
  NOTE,
  REQUEST,
  WITNESS_BOOT,
  WITNESS_GROUP,
  WITNESS_TOPIC,
  type WitnessMessage,
} from "./wire.js";

const LEASE_MS_DEFAULT = 10_000;
const GUARD_MS_DEFAULT = 500;

/**
 * What the modules built on `group` use beyond its API.
 * @noSelf
 */
export interface GroupLink extends Group {
  /** Add to its `taps` to hear the log. */
  linkedMember: Member;
  /** Logs `[value]` as JSON text, no longer than a command, for the taps of every member. False when the queue is full. */
  note(subject: string, text: string): boolean;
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
  let message: WitnessMessage;
  try {
    message = state.port.fromJson(text) as WitnessMessage;
    if (message[FORMAT_FIELD] !== WIRE_FORMAT || message[WITNESS_BOOT] !== state.boot) return;
  } catch {
    // The next heartbeat asks for it again.
    return;
  }
  for (const member of state.members) {
    if (member.groupName === message[WITNESS_GROUP] && !state.isClosed)
      takeMessage(state, member, message);
  }
}

function takeConnect(state: GroupState): void {
  for (const member of state.members) send(state, member);
}

/** Connecting again can block the interpreter for longer than a lease. */
function takeDisconnect(state: GroupState): void {
  for (const member of state.members) loseAll(state, member);
}

/** Timers missed that time too, so each lease now ends before its timer. */
function takeMissedTime(state: GroupState, missedRawMs: number): void {
  for (const member of state.members) {
    // A lease that has run out has a timer that is due already, and setting it again would delay it.
    // After a suspend, though, the clock has moved and the timers have not.
    if (missedRawMs > member.leaseMs || isSafe(state, member))
      for (const task of member.tasks) watchLease(state, member, task);
  }
  state.missedRawMs += missedRawMs;
}

/** A member that holds nothing leaves at once. A holder's guard is kept by letting its lease end. */
function takeClosing(state: GroupState): void {
  // First for every group, since a `lost` listener may ask something of another.
  takeDisconnect(state);
  for (const member of state.members) {
    const tasks = member.tasks;
    const grants = state.port.filter(tasks, (task) => task.kind === REQUEST && !task.onGrant);
    member.tasks = [];
    if (member.stream !== NO_STREAM && grants.length === 0) {
      enqueue(state, member, { kind: LEAVE, subject: member.groupName });
      send(state, member);
    }
    state.port.setTimer(member);
    for (const task of tasks) {
      state.port.setTimer(task);
      if (task.kind === COMMAND || task.onGrant) {
        const isInDoubt = task.kind === COMMAND && task.wasSent;
        failSoon(state, member, task, isInDoubt ? "unknown outcome" : "closed");
      }
    }
  }
  state.isClosed = true;
}

/** `taken` are the things whose names this one must not repeat. */
function checkName(state: GroupState, name: string, taken: unknown[] = []): string {
  if (!state.port.isName(name) || taken.length > 0) throw `driftlock: bad or repeated name ${name}`;
  return name;
}

/** A request that nobody takes up would block every member, and a replica would fall out of step. */
function checkFunction<Fn>(fn: Fn): Fn {
  if (typeof fn !== "function") throw "driftlock: lock and replicate need a function";
  return fn;
}

function attachGroups(state: GroupState, order: OrderLink): void {
  state.order = order;
  state.clock = order.linkedClock as ClockLink;
  state.clock.subscribe(
    state.clock.prefix + WITNESS_TOPIC + state.clock.id,
    (text) => takeText(state, text),
    PROTOCOL,
  );
  state.clock.on("connect", () => takeConnect(state));
  state.clock.on("disconnect", () => takeDisconnect(state));
  state.clock.on(MISSED_TIME as "step", (missedRawMs) => takeMissedTime(state, missedRawMs));
  state.clock.on(CLOSING as "sync", () => takeClosing(state));
}

export function joinGroup(
  state: GroupState,
  order: OrderLink,
  groupName: string,
  options: GroupOptions = {},
): GroupLink {
  const member: Member = {
    groupName: checkName(
      state,
      groupName,
      state.port.filter(state.members, (each) => each.groupName === groupName),
    ),
    leaseMs: options.leaseMs ?? LEASE_MS_DEFAULT,
    guardMs: options.guardMs ?? GUARD_MS_DEFAULT,
    beat: () => send(state, member),
    stream: NO_STREAM,
    cursor: 0,
    horizon: NO_STAMP,
    echoMs: 0,
    safeUntilMs: NEVER_SAFE_MS,
    lastSequence: 0,
    tasks: [],
    queue: [],
    machines: [],
    taps: [],
  };
  if (
    !(
      member.leaseMs >= Math.max(LEASE_MS_MIN, 2 * member.guardMs) &&
      member.leaseMs <= LEASE_MS_MAX &&
      member.guardMs >= 0
    )
  ) {
    throw "driftlock: leaseMs must be 1000 to 600000, and twice guardMs";
  }
  if (state.members.length === 0) attachGroups(state, order);
  state.members.push(member);
  send(state, member);
  return {
    lock: (name, fn, lockOptions) =>
      requestLock(state, member, checkName(state, name), checkFunction(fn), lockOptions),
    replicate: <State, Command>(name: string, initial: State, reducer: unknown) => {
      checkName(
        state,
        name,
        state.port.filter(member.machines, (each) => each.subject === name),
      );
      const checked = checkFunction(reducer as Machine["reducer"]);
      return addMachine(state, member, name, initial, checked) as Replica<State, Command>;
    },
    linkedMember: member,
    note: (subject, payload) => offer(state, member, { kind: NOTE, subject, payload }),
  };
}
