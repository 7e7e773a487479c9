/** Records what one boot does through `driftlock-snapshot`, and judges each cut that it collects. */
import type { Clock } from "../../../firmware/core/api.js";
import {
  type Entry,
  ID,
  PAYLOAD,
  ROLL_CALL_NOTE,
  STAMP,
} from "../../../firmware/core/group/wire.js";
import {
  COLLECT_TIMEOUT_MS_DEFAULT,
  MESSAGE_NOTE,
  type MessageNote,
  type RollCallNote,
} from "../../../firmware/core/snapshot/wire.js";
import type { Cut, Snapshots } from "../../../firmware/core/snapshot-api.js";
import type { Boot } from "../../boards/espruino/boot.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import { calmAt } from "../common/calm.js";
import type { Recent } from "../common/recent.js";
import { checkCut } from "./check-cut.js";
import { addReceipt, addSend, Life, type Recording, recordingOf, type Send } from "./record.js";
import type { Traffic } from "./traffic.js";
import type { Trial } from "../common/check.js";
import type { BootObserver } from "../../engine/observer.js";

export type Api = Snapshots<unknown, unknown>;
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
  private readonly life: Life;
  private readonly textOf: (value: unknown) => string;
  /** The sends that have not left yet, and the one that is leaving. */
  private readonly unsent: Send[] = [];
  private leaving: { sequence: number; send?: Send } | undefined;
  /** This boot's roll calls, by the count of its calls of `collect`. */
  private readonly rollCalls = new Map<number, Entry>();
  private collectCount = 0;
  private isOn = true;

  constructor(
    private readonly run: SnapshotRun,
    private readonly node: VirtualNode,
    boot: Boot,
    private readonly group: string,
    private readonly traffic: Traffic,
  ) {
    this.life = new Life((boot.clock as Clock).id);
    this.textOf = (value) => boot.realm.builtIns.JSON.stringify([value]).slice(1, -1);
  }

  tap(api: Api): void {
    const { send, collect } = api;
    this.node.bootObservers.push(this);
    this.traffic.onMessageSent.push((group, sequence, stamp) => {
      if (group === this.group) this.left(sequence, stamp);
    });
    api.send = (to, data) => {
      const isSent = send(to, data);
      if (isSent) this.unsent.push(addSend(this.life, to, this.textOf(data)));
      return isSent;
    };
    api.collect = (fn, options) => {
      if (typeof fn !== "function") return collect(fn, options);
      const serial = this.collectCount + 1;
      let outcomes = 0;
      collect((error, cut) => {
        if (++outcomes > 1) this.report("a collection had two outcomes");
        if (cut) this.judge(cut, this.rollCalls.get(serial));
        this.rollCalls.delete(serial);
        fn(error, cut);
      }, options);
      this.collectCount = serial;
      this.awaitOutcome(() => outcomes > 0, options?.timeoutMs ?? COLLECT_TIMEOUT_MS_DEFAULT);
    };
  }

  stopping(): void {
    this.isOn = false;
  }

  recorded(getState: () => unknown): unknown {
    const { life } = this;
    const call = this.traffic.claim(ROLL_CALL_NOTE);
    const state = getState();
    if (!call) return state;
    this.run.recordings.set(
      this.recordingKey(call, life.id),
      recordingOf(life, this.textOf(state)),
    );
    if (call[ID] === life.id) this.rollCalls.set(noteOf<RollCallNote>(call)[0], call);
    return state;
  }

  received(data: unknown, from: string): void {
    const entry = this.traffic.claim(
      MESSAGE_NOTE,
      (each) => each[ID] === from && noteOf<MessageNote>(each)[0] === this.life.id,
    );
    if (!entry) return this.report(`a message from ${from} arrived that the log does not hold`);
    const send = this.run.sends.get(`${from} ${entry[STAMP]}`);
    this.report(addReceipt(this.life, send, this.textOf(data)));
  }

  /** Messages leave one at a time, in order. One that is sent again may have a new stamp. */
  private left(sequence: number, stamp: number): void {
    if (this.leaving?.sequence !== sequence) this.leaving = { sequence, send: this.unsent.shift() };
    if (this.leaving.send) this.run.sends.set(`${this.life.id} ${stamp}`, this.leaving.send);
  }

  private judge(cut: Cut<unknown, unknown>, call: Entry | undefined): void {
    const ids = call ? noteOf<RollCallNote>(call)[1] : [this.life.id];
    const recordings = ids.map(
      (id) => call && this.run.recordings.get(this.recordingKey(call, id)),
    );
    const missing = ids.filter((_, at) => !recordings[at]);
    if (missing.length > 0) this.report(`a cut was given, though ${missing} recorded no state`);
    else this.report(checkCut(cut, recordings as Recording[], this.textOf));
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

function noteOf<Note>(entry: Entry): Note {
  return JSON.parse(entry[PAYLOAD] as string) as Note;
}
