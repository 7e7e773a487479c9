/** What a member keeps for its replicas, and how it tells its app. */
import type { Replica } from "../group-api.js";
import type { MemberLink, Task } from "../group/member.js";
import type { Port, Timer } from "../port.js";
import type { Values } from "../values/port.js";
import type { Answer } from "./wire.js";

/**
 * What the replica module asks of a platform.
 * @noSelf
 */
export interface ReplicaPort extends Pick<Port, "setTimer" | "callApp"> {
  values: Values;
  /** How fast this node steps, by `workOf`. */
  workPerMs: number;
  isName(text: string): boolean;
  keep<Item>(list: Item[], keeps: (this: void, item: Item) => unknown): Item[];
  /** Up to `length` characters from `offset`, which counts from 0. */
  cut(text: string, offset: number, length: number): string;
  warn(text: string): void;
}

/** One member's replicas. Its timer does their work, one step in each handler. */
export interface Hub extends Timer {
  platform: ReplicaPort;
  link: MemberLink;
  machines: Machine[];
  byKey: Record<string, Machine | undefined>;
  /** Those with an answer to work through or a report to send. The first is being served. */
  line: Machine[];
  /** The most work that a step may be here, if the lease is to go on. */
  workMax: number;
  wake: (this: void) => void;
  ticker: Timer;
  /** Counts ticks, so that the replicas at rest report in turn. */
  tickCount: number;
  /** Set during a step that needs memory. If it is still set in the next handler, that ran out. */
  isStepping?: boolean;
  isClosed?: boolean;
}

/** A command of this member's, until it has had its outcome. */
export interface Submission extends Task {
  onAnswer?: (this: void, error: unknown, state?: unknown) => void;
  isLogged?: boolean;
  isAnswered?: boolean;
  /** What it was rejected with here. */
  rejection?: unknown;
}

/** A replicated state machine. */
export interface Machine {
  subject: string;
  replica: Replica<unknown, unknown>;
  reducer: (this: void, state: unknown, command: unknown, version?: number) => unknown;
  ownVersion: number;
  /** A reducer that was given no `version` may take a third argument for something else. */
  isVersioned: boolean;
  initialText: string;
  /** The state is this text. `replica.state` is a copy, which the app may spoil. */
  text: string;
  textDigest: number;
  epoch: string;
  position: number;
  serial: number;
  outcome: number;
  trouble: number;
  otherDigest: number;
  /** The pieces so far of a base that is coming in. */
  parts: string;
  /** The answer that it is working through. */
  answer?: Answer;
  /** The offset of the piece that the next report carries. */
  uploadOffset?: number;
  submissions: Submission[];
  /** The one whose command is at `position`, until its digest is stored. */
  held?: Submission;
  isInLine?: boolean;
  isReportDue?: boolean;
  isKnownToWitness?: boolean;
  hasUntoldChange?: boolean;
  lastNotice?: string;
  /** The share of the limit at which the app was last warned. */
  warnedShare: number;
  onChange: ((this: void, state: unknown, command?: unknown) => void)[];
  onError: ((this: void, error: string) => void)[];
}

/** A bare name could be that of something which every object has. */
export function keyOf(name: string): string {
  return `/${name}`;
}

export function tellError(hub: Hub, machine: Machine, error: string): void {
  if (machine.onError.length === 0) hub.platform.warn(`${machine.subject}: ${error}`);
  for (const fn of machine.onError) hub.platform.callApp(fn, error);
}

/** Ends a submission, once. A failure that nobody listens for goes to the console. */
export function answerSubmission(
  hub: Hub,
  machine: Machine,
  submission: Submission,
  error?: unknown,
): void {
  if (submission.isAnswered) return;
  submission.isAnswered = true;
  machine.submissions = hub.platform.keep(machine.submissions, (each) => each !== submission);
  const fn = submission.onAnswer;
  if (fn && error === undefined) hub.platform.callApp(fn, error, machine.replica.state);
  else if (fn) hub.platform.callApp(fn, error);
  else if (error !== undefined) hub.platform.warn(`${machine.subject}: ${error}`);
}
