/** Records what one boot does through `driftlock-snapshot`, and judges each cut that it collects. */
import { type MemberMessage, NOTE, SEAT_CHANNEL } from "../../../firmware/core/group/wire.js";
import {
  BOOT,
  COLLECT_TIMEOUT_MS_DEFAULT,
  type Entry,
  ID,
  MESSAGE_NOTE,
  type MessageNote,
  PAYLOAD,
  ROLL_CALL_NOTE,
  type RollCallNote,
  SEQUENCE,
  STAMP,
} from "../../../firmware/core/snapshot/wire.js";
import type { Cut } from "../../../firmware/core/snapshot-api.js";
import { eventOf, type ProbeEvent, type RunningProbe } from "../../boards/probe.js";
import { shortenFractions } from "../../boards/espruino/library/fractions.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import { calmAt } from "../common/calm.js";
import type { Recent } from "../common/recent.js";
import { GROUP_PROBE } from "../group/probe.js";
import { Batch } from "./batch.js";
import { checkCut } from "./check-cut.js";
import { addReceipt, addSend, Life, type Recording, recordingOf, type Send } from "./record.js";
import { SNAPSHOT_PROBE, type StationEvent } from "./probe.js";
import type { Trial } from "../common/check.js";
import type { BootObserver } from "../../engine/observer.js";

export type SnapshotTrial = Trial<"cut" | "progress">;

/** A run's sends, by their entries, and its recordings, by their roll calls and members. */
export interface SnapshotRun {
  trial: SnapshotTrial;
  sends: Recent<Send>;
  recordings: Recent<Recording>;
}

/** A slow oscillator or a busy interpreter makes a time-out late. */
const LATE_FACTOR = 2;
const LATE_MS = 5000;

export class SnapshotWatch implements BootObserver {
  /** The collections whose cuts broke the promise as they were given. */
  readonly wrongSerials = new Set<number>();
  private readonly life: Life;
  private batch: Batch | undefined;
  /** The roll call that `getState` is answering. */
  private call: Entry | undefined;
  /** The sends that have not left yet, and the one that is leaving. */
  private readonly unsent: Send[] = [];
  private leaving: { sequence: number; send?: Send } | undefined;
  /** This boot's roll calls, by the count of its calls of `collect`. */
  private readonly rollCalls = new Map<number, Entry>();
  private collectCount = 0;
  /** The collections that have had no outcome: that count, by the probe's serial. */
  private readonly open = new Map<number, number>();
  private isOn = true;

  constructor(
    private readonly run: SnapshotRun,
    private readonly node: VirtualNode,
    id: string,
    private readonly group: string,
  ) {
    this.life = new Life(id);
  }

  /** For an observer that hears of an `attached` after the checks. */
  static latestOn({ bootObservers }: VirtualNode): SnapshotWatch {
    return bootObservers.findLast((each) => each instanceof SnapshotWatch) as SnapshotWatch;
  }

  /** The states recorded so far for a collection that has had no outcome. */
  recordingsFor(serial: number): Recording[] {
    const call = this.rollCalls.get(this.open.get(serial) as number);
    if (!call) return [];
    const [, ids] = noteOf<RollCallNote>(call);
    return ids.flatMap((id) => this.run.recordings.get(this.recordingKey(call, id)) ?? []);
  }

  told(_node: VirtualNode, told: ProbeEvent, from: RunningProbe): void {
    const ofGroup = eventOf(GROUP_PROBE, told, from);
    if (ofGroup?.kind === "operation") this.left(JSON.parse(ofGroup.text));
    const event = eventOf(SNAPSHOT_PROBE, told, from);
    if (event?.kind === "batch") this.batch = new Batch(event.text);
    else if (event?.group === this.group) this.hear(event);
  }

  stopping(): void {
    this.isOn = false;
  }

  private hear(event: StationEvent): void {
    switch (event.kind) {
      case "sent":
        return void this.unsent.push(
          addSend(this.life, event.to, rewritten(event.data), this.node.peekMs()),
        );
      case "received":
        return this.received(rewritten(event.data), event.from);
      case "recording":
        this.call = this.batch?.claim(ROLL_CALL_NOTE);
        return;
      case "recorded":
        return this.recorded(rewritten(event.state));
      case "collecting":
        return this.collecting(event.serial, event.timeoutMs ?? COLLECT_TIMEOUT_MS_DEFAULT);
      case "collected":
        return this.collected(event.serial, event.cut);
    }
  }

  private collecting(serial: number, timeoutMs: number): void {
    this.open.set(serial, ++this.collectCount);
    this.awaitOutcome(() => !this.open.has(serial), timeoutMs);
  }

  private collected(serial: number, cut: Cut<unknown, unknown> | undefined): void {
    const count = this.open.get(serial);
    if (count === undefined) return this.report("a collection had two outcomes");
    const breach = cut && this.judge(cut, this.rollCalls.get(count));
    if (breach !== undefined) this.wrongSerials.add(serial);
    this.report(breach);
    this.rollCalls.delete(count);
    this.open.delete(serial);
  }

  private recorded(stateText: string): void {
    const { life, call } = this;
    if (!call) return;
    this.run.recordings.set(
      this.recordingKey(call, life.id),
      recordingOf(life, stateText, this.node.peekMs()),
    );
    if (call[ID] === life.id) this.rollCalls.set(noteOf<RollCallNote>(call)[0], call);
  }

  private received(text: string, from: string): void {
    const entry = this.batch?.claim(
      MESSAGE_NOTE,
      (each) => each[ID] === from && noteOf<MessageNote>(each)[0] === this.life.id,
    );
    if (!entry) return this.report(`a message from ${from} arrived that the log does not hold`);
    const send = this.run.sends.get(`${from} ${entry[BOOT]} ${entry[SEQUENCE]}`);
    this.report(addReceipt(this.life, send, text, this.node.peekMs()));
  }

  /** Messages leave one at a time, in order. */
  private left([, group, boot, channel, , , , , , , , operation]: MemberMessage): void {
    if (group !== this.group || channel !== SEAT_CHANNEL || operation === 0) return;
    const [sequence, kind, name] = operation;
    if (kind !== NOTE || name !== MESSAGE_NOTE) return;
    if (this.leaving?.sequence !== sequence) this.leaving = { sequence, send: this.unsent.shift() };
    const { send } = this.leaving;
    if (send) this.run.sends.set(`${this.life.id} ${boot} ${sequence}`, send);
  }

  private judge(cut: Cut<unknown, unknown>, call: Entry | undefined): string | undefined {
    const ids = call ? noteOf<RollCallNote>(call)[1] : [this.life.id];
    const recordings = ids.map(
      (id) => call && this.run.recordings.get(this.recordingKey(call, id)),
    );
    const missing = ids.filter((_, at) => !recordings[at]);
    if (missing.length > 0) return `a cut was given, though ${missing} recorded no state`;
    return checkCut(cut, recordings as Recording[], textOf);
  }

  private awaitOutcome(hasOutcome: () => boolean, timeoutMs: number): void {
    const { queue, scenario } = this.run.trial.world;
    const sinceMs = queue.nowMs;
    queue.after(LATE_FACTOR * timeoutMs + LATE_MS, () => {
      if (hasOutcome() || !this.isOn) return;
      if (calmAt(scenario.faults, queue.nowMs).sinceMs > sinceMs) {
        return this.awaitOutcome(hasOutcome, timeoutMs);
      }
      this.run.trial.violate(
        "progress",
        this.node,
        "a collection has no outcome after its time-out",
      );
    });
  }

  private recordingKey(call: Entry, id: string): string {
    return `${call[ID]} ${call[STAMP]} ${id}`;
  }

  private report(breach: string | undefined): void {
    if (breach !== undefined) this.run.trial.violate("cut", this.node, breach);
  }
}

function textOf(value: unknown): string {
  return shortenFractions(JSON.stringify([value]).slice(1, -1));
}

/** So that the board's way to write a value compares with the host's. */
function rewritten(listText: string): string {
  return textOf(JSON.parse(listText)[0]);
}

function noteOf<Note>(entry: Entry): Note {
  return JSON.parse(entry[PAYLOAD] as string) as Note;
}
