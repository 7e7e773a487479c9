/** What an app sees of `driftlock-snapshot`. */

export interface InFlight<Data> {
  from: string;
  to: string;
  data: Data;
}

export interface MemberState<State> {
  id: string;
  state: State;
}

/** A state that the group could have been in at one instant. */
export interface Cut<State, Data> {
  members: MemberState<State>[];
  /** Each channel's messages are in the order of their sending. */
  inFlight: InFlight<Data>[];
  /** Sends that are neither in flight nor in a receiver's state, since it was away or has rebooted. */
  unmatchedSends: number;
  /** Receipts whose send is in no state here, since the sender has left or rebooted. */
  unmatchedReceipts: number;
}

export interface CollectError {
  reason: "timeout" | "left" | "interrupted" | "no state" | "too large" | "busy" | "closed";
  /** The members that it is about. */
  ids: string[];
}

export interface CollectOptions {
  /** The default is 30,000. */
  timeoutMs?: number;
  /** The most JSON text that the cut may be made of. The default is 8,000. */
  bytesMax?: number;
}

/** @noSelf */
export interface Snapshots<State, Data> {
  /** False, with nothing sent, while too many messages wait or once the clock is closed. */
  send(to: string, data: Data): boolean;
  /** Calls `fn` once, with an error or a cut. */
  collect(
    fn: (this: void, error: CollectError | undefined, cut?: Cut<State, Data>) => void,
    options?: CollectOptions,
  ): void;
}
