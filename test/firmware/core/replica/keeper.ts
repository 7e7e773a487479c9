/** Replicas on the group's rig, whose outcomes and errors end up in its transcript. */
import type { ReplicaOptions } from "../../../../firmware/core/group-api.js";
import { add as sum, type Member, type Rig } from "../group/rig.js";

interface Kept extends ReplicaOptions {
  name?: string;
  initial?: unknown;
  reducer?: (state: never, command: never, version: number) => unknown;
}

export function keep(
  member: Member,
  { name = "n", initial = 0, reducer = sum, version }: Kept = {},
) {
  const replica = member.group.replicate(name, initial, reducer as never, { version });
  const changes: unknown[] = [];
  replica.on("error", (error) => member.say(error));
  replica.on("change", (_, command) => changes.push(command));
  const tell = (error: unknown, state: unknown) =>
    member.say(error === undefined ? `has ${JSON.stringify(state)}` : `fails: ${error}`);
  const add = (command: unknown) => replica.submit(command, tell);
  return Object.assign(replica, { member, changes, add });
}

export type Keeper = ReturnType<typeof keep>;

/** Submits a command so many times, one after the other, and says nothing of it. */
export function feed(rig: Rig, replica: Keeper, count: number, command: unknown = 1) {
  for (let done = 0; done < count; done++) {
    replica.submit(command, () => {});
    rig.settle();
  }
}

/** The same id, as a new boot, once the old one's lease has ended. */
export function reboot(rig: Rig, { member }: Keeper, kept?: Kept) {
  member.crash();
  const replica = keep(rig.join(member.id), kept);
  rig.wait(13_000);
  return replica;
}

export const summaryOf = (rig: Rig, name = "n") =>
  rig.group.replicas.summaries(rig.nowMs).find((each) => each.name === name);

export const troublesOf = (rig: Rig) =>
  summaryOf(rig).troubles.map(({ kind, text }) => `${kind}: ${text}`);

/** What all are told of a restore after which a member may have forgotten what it had read. */
export const doubtAfter = (position: number) =>
  `commands lost: any that followed command ${position}, if there were any: the gateway's file went back, and not every member remembers what it had read`;

/** Each line, as both a and b say it. */
export const toldBoth = (...lines: string[]) =>
  ["a", "b"].flatMap((id) => lines.map((line) => `${id} ${line}`)).sort();

/** No log is dropped in a run's first minute. */
export const SETTLING_MS = 61_000;
