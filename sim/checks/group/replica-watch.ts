/** Follows one replica: what its reducer is given, and each command from `submit` to its outcome. */
import type { GroupError } from "../../../firmware/core/group-api.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { ReplicaCheck, Submission } from "./history.js";
import type { LockEvent, ReplicaEvent, ToldError } from "./probe.js";
import type { Wait } from "./progress.js";
import { type Unanswered, Unheard } from "./unheard.js";

const REFUSALS: unknown[] = [
  "queue full",
  "too large",
  "group full",
  "log full",
  "closed",
] satisfies GroupError[];

/** What a member's replicas share. */
export interface Submitter {
  readonly node: VirtualNode;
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
  private readonly open = new Map<number, Open>();
  private applying = { state: "", command: "" };
  private thrown: ToldError;

  constructor(
    private readonly member: Submitter,
    readonly check: ReplicaCheck,
  ) {}

  hear(event: LockEvent | ReplicaEvent): void {
    const { check } = this;
    const { state, command } = this.applying;
    switch (event.kind) {
      case "submitted":
        return this.submitted(event);
      case "answered":
        return this.answered(event.serial, event.error);
      case "applying":
        this.applying = event;
        return;
      case "applied":
        check.applied(state, command, event.state);
        return this.endApplied();
      case "threw":
        this.thrown = event.error;
        check.applied(state, command, state);
        return this.endApplied(event.error);
      case "changed":
        check.shown(event.state);
        return this.endApplied();
    }
  }

  private submitted(event: ReplicaEvent & { kind: "submitted" }): void {
    const { name, serial, command, isTaken, hasCallback } = event;
    const { node, waits, unsent, disagree } = this.member;
    const submission: Submission = { name, text: command, isStored: false, violate: disagree };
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
    if (error === undefined || error === this.thrown) this.check.acknowledged(submission);
    else this.failed(submission, error);
  }

  /** With no callback, a command's outcome is that its own replica has applied it. */
  private endApplied(thrown?: ToldError): void {
    for (const [serial, open] of this.open) {
      const { name, position = Infinity } = open.submission;
      if (!open.silent || position >= this.check.position) continue;
      const unheard = Unheard.of(this.member.node);
      this.end(serial, open);
      unheard.withdraw(open.silent);
      // The module prints what was thrown, which may read like any failure.
      if (thrown !== undefined) unheard.add({ name, stage: () => "thrown", failed: () => {} });
    }
  }

  private end(serial: number, { submission, wait }: Open): Submission {
    this.open.delete(serial);
    this.member.waits.delete(wait);
    this.member.unsent.delete(submission);
    return submission;
  }

  private failed(submission: Submission, error: ToldError): void {
    if (!REFUSALS.includes(error)) return;
    submission.refusal = error as string;
    if (!submission.isStored) return;
    this.member.disagree(`a logged command for ${submission.name} failed with "${error}"`);
  }
}
