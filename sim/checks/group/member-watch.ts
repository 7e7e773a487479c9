/** One boot's part in one group: it listens at the API, and changes nothing that the module does. */
import type { Grant, Group, GroupError } from "../../../firmware/core/group-api.js";
import type { Boot } from "../../boards/espruino/boot.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Calm } from "../common/calm.js";
import { describeTurn, Holder, type Lease } from "./exclusion.js";
import { ReplicaCheck, type Submission } from "./history.js";
import type { Ledger } from "./ledger.js";
import { GroupProgress, type Wait } from "./progress.js";
import { tapLock } from "./tap-lock.js";
import type { BootObserver } from "../../engine/observer.js";
import type { GroupRun } from "./group-run.js";

type Reducer = (state: unknown, command: unknown) => unknown;

const REFUSALS: unknown[] = [
  "queue full",
  "too large",
  "group full",
  "log full",
  "closed",
] satisfies GroupError[];

export class MemberWatch implements BootObserver {
  readonly progress: GroupProgress;
  private readonly holder: Holder;
  /** Commands that were taken on, in order, until they are sent or fail. */
  private readonly unsent = new Set<Submission>();
  private inFlight: { sequence: number; submission: Submission } | undefined;

  constructor(
    private readonly run: GroupRun,
    readonly node: VirtualNode,
    private readonly boot: Boot,
    private readonly id: string,
    private readonly ledger: Ledger,
    lease: Lease,
  ) {
    this.holder = new Holder(run.trial, node, boot.time, lease);
    this.progress = new GroupProgress(ledger, id);
    ledger.leaseMsMax = Math.max(ledger.leaseMsMax, lease.leaseMs);
    node.bootObservers.push(this);
    run.members.add(this);
  }

  stopping(): void {
    this.run.members.delete(this);
  }

  checkProgress(calm: Calm): void {
    const breach = this.progress.check(this.run.trial.world.queue.nowMs, calm);
    if (breach !== undefined) this.run.trial.violate("progress", this.node, breach);
  }

  /** A command may be sent many times, and stamped anew, under one sequence number. */
  commandSent(sequence: number, stamp: number, name: string, text: string): void {
    if (this.inFlight?.sequence !== sequence) {
      const [submission] = this.unsent;
      if (submission?.name !== name || submission.text !== text) {
        return this.disagree(`${name} sent a command that is not the next that it took on`);
      }
      this.unsent.delete(submission);
      this.inFlight = { sequence, submission };
    }
    this.ledger.sent.set(`${this.id} ${stamp}`, this.inFlight.submission);
  }

  tapLocks(group: Group): void {
    tapLock(group, this.node, this.progress.waits, (name, grant) => this.granted(name, grant));
  }

  tapReplicas(group: Group): void {
    const { replicate } = group;
    const { waits } = this.progress;
    group.replicate = ((name: string, initial: unknown, reducer: Reducer) => {
      let thrown: unknown;
      const replica = replicate(name, initial, (state, command) => {
        const [before, text] = [this.textOf(state), this.textOf(command)];
        let after = before;
        try {
          const result = reducer(state, command);
          after = this.textOf(result === undefined ? state : result);
          return result;
        } catch (error) {
          thrown = error;
          throw error;
        } finally {
          check.applied(before, text, after);
        }
      });
      const history = this.ledger.history(name);
      const check = new ReplicaCheck(name, history, this.textOf(initial), this.disagree);
      this.progress.follow(check, this.node.localMs());
      replica.on("change", (state) => check.shown(this.textOf(state)));

      const { submit } = replica;
      replica.submit = (command, fn) => {
        const text = this.textOf(command);
        const submission: Submission = { name, text, isStored: false, violate: this.disagree };
        const wait: Wait = { kind: "command", name, sinceMs: this.node.localMs() };
        const isTaken = submit(command, (error, state) => {
          if (!waits.delete(wait)) this.disagree(`a command for ${name} had two outcomes`);
          this.unsent.delete(submission);
          if (error === undefined || error === thrown) check.acknowledged(submission);
          else if (REFUSALS.includes(error)) this.refused(submission, error as string);
          fn?.(error, state);
        });
        waits.add(wait);
        if (isTaken) this.unsent.add(submission);
        return isTaken;
      };
      return replica;
    }) as Group["replicate"];
  }

  private granted(name: string, grant: Grant): void {
    const queue = this.ledger.queueOf(name);
    const turn = queue.find(({ id }) => id === this.id);
    this.holder.granted(this.ledger.locks.named(name), grant, turn);
    if (this.holder.isWaived || (turn && turn === queue[0])) return;
    const cause = turn ? `ahead of ${describeTurn(queue[0])}` : "with no request in the log";
    this.run.trial.violate("exclusion", this.node, `${name} was granted ${cause}`);
  }

  private refused(submission: Submission, error: string): void {
    submission.refusal = error;
    if (!submission.isStored) return;
    this.disagree(`a logged command for ${submission.name} failed with "${error}"`);
  }

  private textOf(value: unknown): string {
    return this.boot.realm.builtIns.JSON.stringify([value]);
  }

  private readonly disagree = (message: string): void =>
    this.run.trial.violate("agreement", this.node, message);
}
