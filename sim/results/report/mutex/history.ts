/** One mutex's steps, in bounded memory: its first, or those around a failure. */
import { Recent } from "../../../checks/common/recent.js";
import type { NewStep } from "./member-trace.js";
import type { MessageKind, ReportMutex, Step } from "./steps.js";

/** Of the bytes kept, at most this part comes after the failure, if enough came before. */
const AFTER_FAILURE_FRACTION = 0.2;
/** A message that is taken after this many later ones were sent has no arrow. */
const SENDS_REMEMBERED = 4096;

export class History {
  readonly hasFailed: boolean;
  private readonly kept: { step: Step; bytes: number }[] = [];
  private readonly earlier = new Map<number, Step>();
  private readonly sends = new Recent<number>(SENDS_REMEMBERED);
  private bytes = 0;
  private total = 0;
  private isFull = false;
  /** A busy board runs ahead of the others, so steps are not told quite in order of time. */
  private wholeFromMs = -Infinity;
  private wholeUntilMs = Infinity;

  constructor(
    private readonly name: string,
    private readonly ids: string[],
    private readonly failedMs: number | undefined,
    private readonly bytesMax: number,
  ) {
    this.hasFailed = failedMs !== undefined;
  }

  add(made: NewStep, atMs: number): void {
    const serial = this.total++;
    const step: Step = { ...made, serial, atMs: Math.round(atMs * 1000) / 1000 };
    if (this.isFull) {
      this.wholeUntilMs = Math.min(this.wholeUntilMs, step.atMs);
      return;
    }
    const sent = messageSentIn(step);
    if (sent) this.sends.set([step.member, step.lamport, sent].join(), serial);
    if (step.kind === "take")
      step.sentIn = this.sends.get([step.from, step.stamp, step.message].join());
    const bytes = JSON.stringify(step).length + 1;
    this.kept.push({ step, bytes });
    this.bytes += bytes;
    if (this.bytes < 2 * this.bytesMax) return;
    this.isFull = atMs > (this.failedMs ?? -Infinity);
    if (!this.isFull) this.dropOldest(this.bytes - this.bytesMax);
  }

  finish(bytesMax: number): ReportMutex {
    const { name, ids, kept, total, failedMs = -Infinity } = this;
    const bytesOf = (entries: typeof kept): number =>
      entries.reduce((sum, { bytes }) => sum + bytes, 0);
    kept.sort((a, b) => a.step.atMs - b.step.atMs);
    this.dropOldest(bytesOf(kept.filter(({ step }) => step.atMs < this.wholeFromMs)));
    const afterBytes = bytesOf(kept.filter(({ step }) => step.atMs > failedMs));
    const wantedBytes =
      this.bytes - afterBytes + Math.min(afterBytes, bytesMax * AFTER_FAILURE_FRACTION);
    this.dropOldest(wantedBytes - bytesMax);
    let bytesLeft = bytesMax;
    const items = kept
      .filter(({ step, bytes }) => step.atMs < this.wholeUntilMs && (bytesLeft -= bytes) >= 0)
      .map(({ step }) => step);
    return { name, ids, steps: { items, total }, earlier: [...this.earlier.values()] };
  }

  private dropOldest(bytes: number): void {
    const bytesAfter = this.bytes - bytes;
    let count = 0;
    for (; this.bytes > bytesAfter; count++) {
      const { step, bytes: stepBytes } = this.kept[count];
      this.earlier.set(step.member, step);
      this.wholeFromMs = Math.max(this.wholeFromMs, step.atMs);
      this.bytes -= stepBytes;
    }
    this.kept.splice(0, count);
  }
}

function messageSentIn(step: Step): MessageKind | undefined {
  if (step.kind === "take") return step.message === "request" ? "acknowledge" : undefined;
  if (step.kind === "withdraw") return "release";
  return step.kind === "request" || step.kind === "release" ? step.kind : undefined;
}
