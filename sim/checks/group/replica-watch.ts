/** Follows one replica: what its reducer is given, and each command from `submit` to its outcome. */
import { SHORTAGE_ERROR } from "../../engine/reducers/reducer-faults.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Ledger } from "./ledger.js";
import type { Submission } from "./line.js";
import type { LockEvent, ReplicaEvent, ToldError } from "./probe.js";
import type { Wait } from "./progress.js";
import type { ReplicaCheck } from "./replica-check.js";
import { type Unanswered, Unheard } from "./unheard.js";

/** After these a command is never logged. */
const REFUSALS: unknown[] = [
  "queue full",
  "too large",
  "group full",
  "log full",
  "bad token",
  "closed",
];

/** What a member's replicas share. */
export interface Submitter {
  readonly node: VirtualNode;
  readonly ledger: Ledger;
  readonly waits: Set<Wait>;
  /** Commands that were taken on, in order, until they are sent or fail. */
  readonly unsent: Set<Submission>;
  disagree(message: string): void;
}

interface Open {
  submission: Submission;
  wait: Wait;
  silent?: Unanswered;
}

export class ReplicaWatch {
  /** Every command has failed with `log full`, from the first time to the second. */
  jam: { sinceMs: number; untilMs: number } | undefined;
  private readonly open = new Map<number, Open>();
  private applying = { state: "", command: "" };
  private thrown: ToldError;

  constructor(
    private readonly member: Submitter,
    readonly check: ReplicaCheck,
  ) {}

  hear(event: LockEvent | ReplicaEvent): void {
    const { check } = this;
    switch (event.kind) {
      case "submitted":
        return this.submitted(event);
      case "answered":
        return this.answered(event.serial, event.error);
      case "applying":
        this.applying = event;
        return;
      case "applied":
        return this.applied(event.state);
      case "threw":
        if (isShortage(event.error)) return;
        this.thrown = event.error;
        return this.applied(undefined);
      case "changed":
        this.jam = undefined;
        check.shown(this.spell(event.state));
        return this.endApplied();
      case "erred":
        return check.told(event.error);
    }
  }

  private spell(listText: string): string {
    return this.member.ledger.spelling.ofBoard(listText).text;
  }

  private applied(state: string | undefined): void {
    const { node, ledger } = this.member;
    this.check.applied({
      before: this.spell(this.applying.state),
      command: this.spell(this.applying.command),
      after: state === undefined ? undefined : ledger.spelling.ofBoard(state),
      isBent: node.reducers.mishap !== "",
    });
    this.endApplied(state === undefined);
  }

  private submitted(event: ReplicaEvent & { kind: "submitted" }): void {
    const { name, serial, command, isTaken, hasCallback } = event;
    const { node, waits, unsent, disagree } = this.member;
    const submission: Submission = { name, text: this.spell(command), violate: disagree };
    const open: Open = { submission, wait: { kind: "command", name, sinceMs: node.localMs() } };
    this.open.set(serial, open);
    waits.add(open.wait);
    if (isTaken) unsent.add(submission);
    if (hasCallback) return;
    open.silent = {
      name,
      stage: () => (!isTaken ? "refused" : unsent.has(submission) ? "unsent" : "sent"),
      failed: (error) => this.failed(this.end(serial, open), error),
    };
    Unheard.of(node).add(open.silent);
  }

  private answered(serial: number, error: ToldError): void {
    const open = this.open.get(serial);
    if (!open) return this.member.disagree(`a command for ${this.check.name} had two outcomes`);
    const submission = this.end(serial, open);
    if (error !== undefined) return this.failed(submission, error);
    this.jam = undefined;
    this.check.acknowledged(submission);
  }

  /** With no callback, a command's outcome is that its own replica has applied it. */
  private endApplied(hasThrown = false): void {
    for (const [serial, open] of this.open) {
      const { submission, silent } = open;
      if (!silent || !this.check.hasPassed(submission)) continue;
      const unheard = Unheard.of(this.member.node);
      this.end(serial, open);
      unheard.withdraw(silent);
      // The module prints what was thrown, which may read like any failure.
      if (hasThrown)
        unheard.add({ name: submission.name, stage: () => "thrown", failed: () => {} });
    }
  }

  private end(serial: number, { submission, wait }: Open): Submission {
    this.open.delete(serial);
    this.member.waits.delete(wait);
    this.member.unsent.delete(submission);
    return submission;
  }

  /** For a failure that was only printed, too. A full state is no jam: the history judges those rejections. */
  noteFailure(error: ToldError): void {
    // No reducer may have seen that command.
    if (error === "state too large") this.endApplied();
    if (error !== "log full" || error === this.thrown) return;
    const untilMs = this.member.node.localMs();
    this.jam = { sinceMs: this.jam?.sinceMs ?? untilMs, untilMs };
  }

  private failed(submission: Submission, error: ToldError): void {
    if (error === "unknown outcome") return;
    this.noteFailure(error);
    if (!REFUSALS.includes(error) || error === this.thrown) {
      return this.check.rejected(submission, String(error));
    }
    submission.refusal = error as string;
    if (!submission.command) return;
    this.member.disagree(`a logged command for ${submission.name} failed with "${error}"`);
  }
}

export function isShortage(error: ToldError): boolean {
  return typeof error === "string" && error.endsWith(SHORTAGE_ERROR);
}
