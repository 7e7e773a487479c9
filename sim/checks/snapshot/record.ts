/** The simulator's own record of what the apps sent, received and gave as their states. */
import { isSameValue } from "../../boards/espruino/library/fractions.js";

/** One boot of one member. */
export class Life {
  sentCount = 0;
  receivedCount = 0;
  /** The latest sends to each id, oldest first. */
  readonly sendsTo = new Map<string, Send[]>();
  readonly heard = new Map<Life, Heard>();

  constructor(readonly id: string) {}
}

/** The receipts from one sender. */
export interface Heard {
  count: number;
  lastIndex: number;
}

export interface Send {
  from: Life;
  /** How many of its sender's come before it. */
  index: number;
  to: string;
  text: string;
  atMs: number;
  /** `index` is how many of the receiver's come before it. */
  receipt?: { by: Life; index: number; atMs: number };
  /** A cut has said that this receiver will never get it. */
  lostTo?: Life;
}

/** A life as it stood when `getState` returned. */
export interface Recording {
  life: Life;
  stateText: string;
  atMs: number;
  sentCount: number;
  receivedCount: number;
  heard: Map<Life, Heard>;
}

/** Far more than can be on their way at once. */
const SENDS_KEPT = 1024;

export function addSend(from: Life, to: string, text: string, atMs: number): Send {
  const send = { from, index: from.sentCount++, to, text, atMs };
  const sends = from.sendsTo.get(to) ?? [];
  if (sends.push(send) > SENDS_KEPT) sends.shift();
  from.sendsTo.set(to, sends);
  return send;
}

/** Returns what is wrong with the receipt, if anything. A stranger's message has no `send`. */
export function addReceipt(
  by: Life,
  send: Send | undefined,
  text: string,
  atMs: number,
): string | undefined {
  const index = by.receivedCount++;
  if (!send) return undefined;
  const { count, lastIndex } = by.heard.get(send.from) ?? { count: 0, lastIndex: -1 };
  by.heard.set(send.from, { count: count + 1, lastIndex: send.index });
  send.receipt = { by, index, atMs };
  if (!isSameValue(send.text, text)) return `${describe(send)} arrived as ${text}`;
  if (send.index <= lastIndex) return `${describe(send)} arrived twice or out of order`;
  return send.lostTo === by ? `${describe(send)} was in flight, and a cut left it out` : undefined;
}

export function recordingOf(life: Life, stateText: string, atMs: number): Recording {
  const { sentCount, receivedCount } = life;
  return { life, stateText, atMs, sentCount, receivedCount, heard: new Map(life.heard) };
}

export function describe({ from, to, text }: Send): string {
  return `${text} from ${from.id} to ${to}`;
}
