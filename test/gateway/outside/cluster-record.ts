/** What the members of one site did, in the order in which it happened, and the promises that it must keep. */
import type { Bounds } from "../../../firmware/core/api.js";

/** What goes with each kind of entry. */
interface Values {
  synced: undefined;
  reading: undefined;
  bounds: Bounds;
  acknowledged: string;
  received: string;
  holding: number;
  entered: { turn: number; state: Record<string, string> };
}

export type Entry<Kind extends keyof Values = keyof Values> = {
  /** `trueMs` and `era` are the gateway's, read by the test. */
  [Each in Kind]: { id: string; kind: Each; value: Values[Each]; trueMs: number; era: number };
}[Kind];

export const SERVICE_GAP_MS_MAX = 30_000;
/** A member has service while it does all of these. */
const SERVICES = ["synced", "acknowledged", "received", "holding", "entered"] as const;

export const only = <Kind extends keyof Values>(record: Entry[], kind: Kind, id?: string) =>
  record.filter((entry) => entry.kind === kind && entry.id === (id ?? entry.id)) as Entry<Kind>[];

export function missedBounds(record: Entry[]) {
  const readingMs = new Map<string, number>();
  return record.filter(({ id, kind, value, trueMs, era }) => {
    if (kind === "reading") readingMs.set(id, trueMs);
    if (kind !== "bounds") return false;
    return value.era !== era || value.earliest > trueMs || value.latest < readingMs.get(id)!;
  });
}

/** Uses of a grant after another grant has been used. */
export function sharedLocks(record: Entry[]) {
  const grants: string[] = [];
  return only(record, "holding").filter(({ id, value }) => {
    const grant = `${id} ${value}`;
    if (!grants.includes(grant)) grants.push(grant);
    return grants.at(-1) !== grant;
  });
}

/** Of the commands that were acknowledged between the two times. */
export function lostCommands(record: Entry[], fromMs: number, untilMs: number) {
  const received = new Set(only(record, "received").map(({ value }) => value));
  return only(record, "acknowledged").filter(
    ({ trueMs, value }) => trueMs > fromMs && trueMs <= untilMs && !received.has(value),
  );
}

/** Acknowledged entries that the last ledger does not have exactly once. */
export function lostEntries(record: Entry[]) {
  const entered = only(record, "entered");
  const sizeOf = ({ value }: Entry<"entered">) => Object.values(value.state).join("").length;
  const { state } = entered.reduce((a, b) => (sizeOf(a) > sizeOf(b) ? a : b)).value;
  return entered.filter(
    ({ id, value }) =>
      state[id]?.split(" ").filter((turn: string) => turn === String(value.turn)).length !== 1,
  );
}

export function unservedSince(record: Entry[], ids: string[], sinceMs: number) {
  const recent = record.filter(({ trueMs }) => trueMs > sinceMs);
  // The first of each may have been under way.
  return ids.flatMap((id) =>
    SERVICES.filter((kind) => only(recent, kind, id).length < 2).map((kind) => `${id} ${kind}`),
  );
}

/** The longest that any member went without any one service. */
export function longestGapMs(
  record: Entry[],
  ids: string[],
  fromMs: number,
  untilMs: number,
  services: readonly (keyof Values)[] = SERVICES,
) {
  const gapsMs = ids.flatMap((id) =>
    services.flatMap((kind) => {
      const timesMs = only(record, kind, id).map(({ trueMs }) => trueMs);
      const within = [fromMs, ...timesMs.filter((ms) => ms > fromMs && ms < untilMs), untilMs];
      return within.slice(1).map((ms, at) => ms - within[at]);
    }),
  );
  return Math.max(...gapsMs);
}
