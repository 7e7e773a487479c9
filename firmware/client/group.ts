/** `driftlock-group` for Node and browsers. */
import type { Clock } from "../core/api.js";
import { createGroups, type GroupLink, joinGroup } from "../core/group/group.js";
import { lose } from "../core/group/locks.js";
import type { GroupState } from "../core/group/member.js";
import type { GroupPort, Replicate } from "../core/group/port.js";
import type { Grant, Group, GroupOptions } from "../core/group-api.js";
import { NAME_PATTERN } from "../core/limits.js";
import type { OrderLink } from "../core/order/order.js";
import type { Order } from "../core/order-api.js";
import type { ReplicaPort } from "../core/replica/machine.js";
import { replicate } from "../core/replica/replica.js";
import { values } from "../core/values/host.js";
import { portOf } from "./clock.js";
import { withErrors } from "./errors.js";
import { clockOf } from "./order.js";
import { drawNonce } from "./port.js";
import { warn } from "./warn.js";

const NAME = new RegExp(NAME_PATTERN);
/** A host is some thousand times faster than an ESP32. */
const WORK_PER_MS = 10_000;

/** The part of the group's port that is the same for every clock. */
export const GROUP_TOOLS: Omit<GroupPort, "setTimer" | "callApp" | "warn" | "loadReplicas"> = {
  toJson: (value) =>
    JSON.stringify(value).replace(
      /[\u0080-\uffff]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    ),
  fromJson: (text) => JSON.parse(text),
  random: drawNonce,
  isName: (text) => typeof text === "string" && NAME.test(text),
  filter: (list, keeps) => list.filter(keeps),
};

const AsyncFunction = (async () => {}).constructor;

const states = new WeakMap<Clock, GroupState>();

/** Makes this node a member of a group, once for each name. */
export function join(order: Order, name: string, options?: GroupOptions): Group {
  const clock = clockOf(order);
  portOf(clock).assertOwner();
  const state = states.get(clock) ?? startGroups(clock);
  states.set(clock, state);
  const group = withErrors(() => joinGroup(state, order as OrderLink, name, options));
  return {
    ...group,
    lock: (lockName, fn, lockOptions) => {
      const onGrant = (grant: Grant): void => loseIfRejected(state, group, grant, fn(grant));
      const given = typeof fn === "function" ? onGrant : fn;
      return withErrors(() => group.lock(lockName, given, lockOptions));
    },
    replicate: (replicaName, initial, reducer, replicaOptions) => {
      if (reducer instanceof AsyncFunction) {
        throw new TypeError(
          `driftlock: the reducer of ${replicaName} is async, and must return the next state at once`,
        );
      }
      return withErrors(() => group.replicate(replicaName, initial, reducer, replicaOptions));
    },
  };
}

/** An `async` callback throws by rejecting. */
function loseIfRejected(state: GroupState, group: GroupLink, grant: Grant, result: unknown): void {
  if (!(result instanceof Promise)) return;
  void result.catch((error: unknown) => {
    const member = group.makeLink().linkedMember;
    const task = member.tasks.find(({ token }) => token === grant.token);
    state.port.callApp(() => {
      throw error;
    });
    if (task) lose(state, member, task);
  });
}

/** A group's port, given the part that belongs to one clock. */
export function groupPortOf(own: Pick<GroupPort, "setTimer" | "callApp" | "warn">): GroupPort {
  const cut = (text: string, offset: number, length: number): string =>
    text.slice(offset, offset + length);
  const port: ReplicaPort = {
    ...GROUP_TOOLS,
    ...own,
    values,
    workPerMs: WORK_PER_MS,
    cut,
    keep: GROUP_TOOLS.filter,
  };
  const load: Replicate = (link, name, initial, reducer, options) =>
    replicate(link, name, initial, reducer, options, port);
  return { ...GROUP_TOOLS, ...own, loadReplicas: () => load };
}

function startGroups(clock: Clock): GroupState {
  const port = portOf(clock);
  return createGroups(
    groupPortOf({
      // What is due at once includes telling the app of the operations that `close()` has ended.
      setTimer: (timer, fn, delayMs) => port.setTimer(timer, fn, delayMs, delayMs === 0),
      callApp: (fn, a, b) => port.callApp(fn, a, b),
      warn: (text) => warn(clock.id, text),
    }),
  );
}
