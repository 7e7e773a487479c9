/** What an app sees of `driftlock-group`. */
import type { Cancel } from "./api.js";

export interface GroupOptions {
  /** How long the others wait for this member once it falls silent. The default is 10,000. */
  leaseMs?: number;
  /** How long before anyone else's grant `lost` fires. The default is 500. */
  guardMs?: number;
}

export interface LockOptions {
  /** Gives up the request if it has not been granted by then. Without it, it waits for good. */
  timeoutMs?: number;
  onFail?: (this: void, error: GroupError) => void;
}

export interface GroupLockOptions extends LockOptions {
  /** This long after the grant, `lost` fires, and the lock is released `guardMs` later. */
  holdMsMax?: number;
}

/**
 * After `unknown outcome` a command may or may not have been applied. After any other it was not.
 * A submitter also gets whatever the reducer threw.
 */
export type GroupError =
  | "timeout"
  | "queue full"
  | "too large"
  | "group full"
  | "bad token"
  | "log full"
  | "state too large"
  | "old version"
  | "too slow"
  | "disagrees"
  | "closed"
  | "unknown outcome";

/** @noSelf */
export interface Grant {
  /** Higher than that of every earlier grant of this lock. */
  token: number;
  /** Reads the clock. Once false, it stays false. */
  held(): boolean;
  on(event: "lost", fn: (this: void) => void): void;
  /** Harmless once lost or released. */
  release(): void;
}

export interface ReplicaOptions {
  /** A whole number, 1 by default. A member stops at a command from a higher version than its own. */
  version?: number;
}

/**
 * What a replica's error begins with. After the first three it has stopped, and tries again by
 * itself. `disagrees` also goes to the members that it disagrees with, which go on.
 */
export type ReplicaTrouble =
  "out of memory" | "too slow" | "old version" | "disagrees" | "commands lost" | "reset";

/** @noSelf */
export interface Replica<State, Command> {
  state: State;
  /** False when the command is refused at once. `fn` hears of that too. */
  submit(command: Command, fn?: (this: void, error: unknown, state?: State) => void): boolean;
  /** There is no `command` when the state has caught up with history. */
  on(event: "change", fn: (this: void, state: State, command?: Command) => void): void;
  /** With no listener, errors go to the console. */
  on(event: "error", fn: (this: void, error: `${ReplicaTrouble}: ${string}`) => void): void;
}

/** @noSelf */
export interface Group {
  /** Cancelling withdraws a request that still waits, and does nothing to a grant. */
  lock(name: string, fn: (this: void, grant: Grant) => void, options?: GroupLockOptions): Cancel;
  /**
   * `reducer` returns the next state, or changes the one it is given. It must be deterministic.
   * With the option `version`, it is also given that of the command's submitter.
   */
  replicate<State, Command>(
    name: string,
    initial: State,
    reducer: (this: void, state: State, command: Command, version: number) => State | undefined,
    options?: ReplicaOptions,
  ): Replica<State, Command>;
}
