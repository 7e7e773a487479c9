/** The host's end of on-board.js and on-board.lua, which listen to groups and to mutexes. */
import type { GroupOptions } from "../../../firmware/core/group-api.js";
import type { Probe, RunningProbe } from "../../boards/probe.js";

/** One boot joins each name at most once in each module. */
export interface Membership {
  module: "group" | "mutex";
  group: string;
}

/** A lock or a replica, by `name`. Within a boot, `serial` tells requests and commands apart. */
export interface Subject extends Membership {
  name: string;
  serial: number;
}

/** True stands for anything thrown that is not text. */
export type ToldError = string | true | undefined;

/** Without a callback, a request or a command that fails tells nothing: the module prints it. */
export type LockEvent = Subject &
  (
    | { kind: "requested"; timeoutMs?: number; hasCallback: boolean }
    /** The app has called the function that cancels, which may be too late. */
    | { kind: "cancelled" }
    | { kind: "failed"; error: string }
    /** Told before the app hears of it, as `lost` is. */
    | { kind: "granted"; token: number; holdMsMax?: number }
    /** The grant's callback has ended, and not by a throw. */
    | { kind: "returned" }
    | { kind: "lost" }
    /** The app has called `held()`. */
    | { kind: "asked"; isHeld: boolean }
    /** These surround each call of `release()`. */
    | { kind: "releasing" | "released" }
  );

/** A state or a command is `[value]` as spelling.ts reads it. */
export type ReplicaEvent = Subject &
  (
    | { kind: "replicated"; state: string; version?: number }
    | { kind: "submitted"; command: string; isTaken: boolean; hasCallback: boolean }
    | { kind: "answered"; error?: ToldError }
    /** The reducer is about to run. One of the next two follows. */
    | { kind: "applying"; state: string; command: string }
    | { kind: "applied"; state: string }
    | { kind: "threw"; error?: ToldError }
    | { kind: "changed"; state: string }
    /** The app's `error` listeners are about to be called. If it has none, the module prints it. */
    | { kind: "erred"; error: string }
  );

export type Joined = Membership & GroupOptions & { kind: "joined"; id: string; ids?: string[] };

export type GroupEvent =
  | Joined
  | LockEvent
  | ReplicaEvent
  /** A `MemberMessage` that carries an operation, each time that it is tried. */
  | { kind: "operation"; text: string; isSent: boolean }
  /** The app has called `clock.close()`, and the clock has yet to hear of it. */
  | { kind: "closing" };

/** It takes the clock from `attach`, since the build renames what the modules share. */
export const GROUP_PROBE: Probe<GroupEvent> = {
  path: "sim/checks/group/on-board",
  modules: ["driftlock-order", "driftlock-group", "driftlock-mutex"],
  hasLuaTwin: true,
};

export function isAbout(
  { module, group }: Membership,
  event: GroupEvent,
): event is LockEvent | ReplicaEvent {
  return "serial" in event && event.module === module && event.group === group;
}

/** A grant on a board. */
export interface ProbedGrant {
  held(): boolean;
  /** The module is done with it, so the probe must not keep it alive. */
  loosen(): void;
  forget(): void;
}

export function grantOf({ ask }: RunningProbe, serial: number): ProbedGrant {
  return {
    held: () => Boolean(ask("held", serial)),
    loosen: () => void ask("loosen", serial),
    forget: () => void ask("forget", serial),
  };
}
