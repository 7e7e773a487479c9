/** Each collection of a snapshot: what its app was given, beside what the simulator saw. */
import type { Cut } from "../../../firmware/core/snapshot-api.js";
import { eventOf, type ProbeEvent, type RunningProbe } from "../../boards/probe.js";
import { SNAPSHOT_PROBE } from "../../checks/snapshot/probe.js";
import type { Recording, Send } from "../../checks/snapshot/record.js";
import { SnapshotWatch } from "../../checks/snapshot/snapshot-watch.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { RunResult } from "../result.js";
import { Chronicle, clip, type Episode, rounded, type Topic, type Topics } from "./chronicle.js";
import type { PartContext, PartRecorder } from "./part.js";

/** A message that was sent on one side of a cut, and not received on that side. */
export interface CrossingMessage {
  from: string;
  to: string;
  data: string;
  sentMs: number;
  receivedMs?: number;
}

/** Its board collected, and its text is the cut or the error. A `wrong` cut broke the promise. */
export interface Collection extends Episode {
  kind: "cut" | "wrong" | "failed" | "unanswered";
  states: { id: string; atMs: number; state: string }[];
  /** The latest of them. */
  messages: CrossingMessage[];
  messageCount: number;
}

const EMPTY_TOTALS = { cuts: 0, failures: 0, inFlight: 0, collectMsMax: 0 };
export type CutTotals = typeof EMPTY_TOTALS;

interface Station {
  watch: SnapshotWatch;
  topic: Topic<CutTotals, Collection>;
  /** When each open collection began, by the probe's serial. */
  startsMs: Map<number, number>;
}

const FILE_BYTES_MAX = 180_000;
const MESSAGES_MAX = 16;
const VALUE_LENGTH_MAX = 32;
const RESULT_LENGTH_MAX = 400;
/** How long after a collection its messages in flight are still followed to their receivers. */
const RECEIPT_WAIT_MS = 60_000;

export class CutRecorder implements PartRecorder<Topics<CutTotals, Collection>> {
  readonly probes = [SNAPSHOT_PROBE];
  private readonly chronicle: Chronicle<CutTotals, Collection>;
  private readonly stations = new Map<VirtualNode, Map<string, Station>>();
  private readonly pending: { dueMs: number; add: () => void }[] = [];

  constructor(private readonly context: PartContext) {
    this.chronicle = new Chronicle(context, FILE_BYTES_MAX, EMPTY_TOTALS);
  }

  /** This comes before the boot's own watch hears of an outcome, and forgets its roll call. */
  told(node: VirtualNode, told: ProbeEvent, from: RunningProbe): void {
    const event = eventOf(SNAPSHOT_PROBE, told, from);
    if (!event || event.kind === "batch") return;
    const { group } = event;
    if (event.kind === "attached") {
      const topic = this.chronicle.topic(group, group, group, node.id);
      const station = { watch: SnapshotWatch.latestOn(node), topic, startsMs: new Map() };
      this.stations.set(node, (this.stations.get(node) ?? new Map()).set(group, station));
    }
    const station = this.stations.get(node)?.get(group);
    if (event.kind === "collecting") station?.startsMs.set(event.serial, node.peekMs());
    if (event.kind !== "collected" || !station?.startsMs.has(event.serial)) return;
    const { serial, cut, error } = event;
    station.topic.totals.inFlight += cut?.inFlight.length ?? 0;
    const text = cut
      ? describe(cut)
      : `${error?.reason}: ${Array.from(error?.ids ?? []).join(", ")}`;
    this.end(node, station, serial, { kind: cut ? "cut" : "failed", text });
  }

  stopping(node: VirtualNode): void {
    this.abandon(node, { kind: "failed", text: "the collector lost power" });
  }

  finish(result: RunResult): Topics<CutTotals, Collection> | undefined {
    const toMs = this.context.world.scenario.durationMs;
    for (const node of this.stations.keys()) {
      this.abandon(node, { kind: "unanswered", toMs, isOpen: true });
    }
    for (const { add } of this.pending) add();
    return this.chronicle.finish(
      result,
      ({ promise, message }) =>
        promise === "cut" || (promise === "progress" && message.startsWith("a collection ")),
    );
  }

  private abandon(node: VirtualNode, outcome: Outcome): void {
    for (const station of this.stations.get(node)?.values() ?? []) {
      for (const serial of station.startsMs.keys()) this.end(node, station, serial, outcome);
    }
    this.stations.delete(node);
  }

  private end(node: VirtualNode, station: Station, serial: number, outcome: Outcome): void {
    const { watch, topic, startsMs } = station;
    const { kind, toMs = node.peekMs() } = outcome;
    const fromMs = startsMs.get(serial) as number;
    startsMs.delete(serial);
    if (kind === "cut") topic.totals.cuts++;
    if (kind === "failed") topic.totals.failures++;
    topic.totals.collectMsMax = Math.max(topic.totals.collectMsMax, toMs - fromMs);

    const recordings = watch.recordingsFor(serial);
    const states = recordings.map(({ life, atMs, stateText }) => {
      return { id: life.id, atMs: rounded(atMs), state: clip(stateText, VALUE_LENGTH_MAX) };
    });
    const sends = crossing(recordings);
    const add = (): void => {
      const messages = sends.slice(-MESSAGES_MAX).map(toMessage);
      const judged = watch.wrongSerials.has(serial) ? "wrong" : kind;
      const seen = { states, messages, messageCount: sends.length };
      this.chronicle.add(topic, {
        ...outcome,
        kind: judged,
        board: node.id,
        fromMs,
        toMs,
        ...seen,
      });
    };
    this.pending.push({ dueMs: toMs + RECEIPT_WAIT_MS, add });
    while (this.pending[0].dueMs < toMs) this.pending.shift()?.add();
  }
}

type Outcome = Pick<Collection, "kind" | "text" | "toMs" | "isOpen">;

/** What an earlier boot received, or an earlier cut gave up for lost, is not on its way. */
function crossing(recordings: Recording[]): Send[] {
  const between = (sender: Recording, { life, heard }: Recording): Send[] => {
    const lastIndex = heard.get(sender.life)?.lastIndex ?? -1;
    return (sender.life.sendsTo.get(life.id) ?? []).filter(
      ({ index, receipt, lostTo }) =>
        index < sender.sentCount !== index <= lastIndex &&
        (receipt ? receipt.by === life : !lostTo),
    );
  };
  return recordings
    .flatMap((sender) => recordings.flatMap((receiver) => between(sender, receiver)))
    .sort((a, b) => a.atMs - b.atMs);
}

function toMessage({ from, to, text, atMs, receipt }: Send): CrossingMessage {
  const times = { sentMs: rounded(atMs), receivedMs: receipt && rounded(receipt.atMs) };
  return { from: from.id, to, data: clip(text, VALUE_LENGTH_MAX), ...times };
}

function describe(cut: Cut<unknown, unknown>): string {
  const { unmatchedSends, unmatchedReceipts } = cut;
  const textOf = (value: unknown): string => clip(String(JSON.stringify(value)), VALUE_LENGTH_MAX);
  const states = Array.from(cut.members, ({ id, state }) => `${id} = ${textOf(state)}`);
  const unmatched =
    unmatchedSends || unmatchedReceipts
      ? `; unmatched sends ${unmatchedSends}, receipts ${unmatchedReceipts}`
      : "";
  return `${clip(states.join(", "), RESULT_LENGTH_MAX)}; ${cut.inFlight.length} in flight${unmatched}`;
}
