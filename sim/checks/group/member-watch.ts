/** One boot's part in one group. */
import { COMMAND, type MemberMessage } from "../../../firmware/core/group/wire.js";
import { eventOf, type ProbeEvent, type RunningProbe } from "../../boards/probe.js";
import type { BootObserver } from "../../engine/observer.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Calm } from "../common/calm.js";
import { describeTurn, Holder, type NewGrant } from "./exclusion.js";
import type { GroupRun } from "./group-run.js";
import { ReplicaCheck, type Submission } from "./history.js";
import type { Ledger } from "./ledger.js";
import { LockWatch } from "./lock-watch.js";
import { GROUP_PROBE, isAbout, type Joined } from "./probe.js";
import { GroupProgress, LEASE_MS_DEFAULT, type Wait } from "./progress.js";
import { ReplicaWatch, type Submitter } from "./replica-watch.js";

const GUARD_MS_DEFAULT = 500;

export class MemberWatch implements BootObserver, Submitter {
  readonly waits: Set<Wait>;
  readonly unsent = new Set<Submission>();
  readonly ledger: Ledger;
  private readonly progress: GroupProgress;
  private readonly holder: Holder;
  private readonly locks: LockWatch;
  private readonly replicas = new Map<string, ReplicaWatch>();
  private inFlight: { sequence: number; submission: Submission } | undefined;

  constructor(
    private readonly run: GroupRun,
    readonly node: VirtualNode,
    probe: RunningProbe,
    private readonly joined: Joined,
  ) {
    const leaseMs = joined.leaseMs ?? LEASE_MS_DEFAULT;
    const guardMs = joined.guardMs ?? GUARD_MS_DEFAULT;
    this.ledger = run.ledger(joined.group);
    this.ledger.leaseMsMax = Math.max(this.ledger.leaseMsMax, leaseMs);
    this.holder = new Holder(run.trial, node, { leaseMs, guardMs });
    this.progress = new GroupProgress(this.ledger, joined.id);
    this.waits = this.progress.waits;
    this.locks = new LockWatch(node, probe, this.holder, this.waits, this.granted);
    node.bootObservers.push(this);
    run.members.add(this);
  }

  /** For an observer that hears of a `joined` after the checks. */
  static latestOn({ bootObservers }: VirtualNode): MemberWatch {
    return bootObservers.findLast((each) => each instanceof MemberWatch) as MemberWatch;
  }

  replicaNamed(name: string): ReplicaCheck {
    return (this.replicas.get(name) as ReplicaWatch).check;
  }

  told(_node: VirtualNode, told: ProbeEvent, from: RunningProbe): void {
    const event = eventOf(GROUP_PROBE, told, from);
    if (event?.kind === "closing") this.progress.closed();
    if (event?.kind === "operation" && event.isSent) this.operationSent(JSON.parse(event.text));
    if (!event || !isAbout(this.joined, event)) return;
    if (event.kind === "replicated") this.replicated(event.name, event.state);
    this.locks.hear(event);
    this.replicas.get(event.name)?.hear(event);
  }

  stopping(): void {
    this.run.members.delete(this);
  }

  checkProgress(calm: Calm): void {
    const breach = this.progress.check(this.run.trial.world.queue.nowMs, calm);
    if (breach !== undefined) this.run.trial.violate("progress", this.node, breach);
  }

  readonly disagree = (message: string): void =>
    this.run.trial.violate("agreement", this.node, message);

  private replicated(name: string, initial: string): void {
    const check = new ReplicaCheck(name, this.ledger.history(name), initial, this.disagree);
    this.progress.follow(check, this.node.localMs());
    this.replicas.set(name, new ReplicaWatch(this, check));
  }

  /** A command may be sent many times, and stamped anew, under one sequence number. */
  private operationSent([, group, , , , , , stamp, , , operation]: MemberMessage): void {
    if (group !== this.joined.group || !operation || operation[1] !== COMMAND) return;
    const [sequence, , name, text] = operation;
    if (this.inFlight?.sequence !== sequence) {
      const [submission] = this.unsent;
      if (submission?.name !== name || submission.text !== text) {
        return this.disagree(`${name} sent a command that is not the next that it took on`);
      }
      this.unsent.delete(submission);
      this.inFlight = { sequence, submission };
    }
    this.ledger.sent.set(`${this.joined.id} ${stamp}`, this.inFlight.submission);
  }

  private readonly granted = (name: string, grant: NewGrant): void => {
    const queue = this.ledger.queueOf(name);
    const turn = queue.find(({ id }) => id === this.joined.id);
    this.holder.granted(this.ledger.locks.named(name), grant, turn);
    if (this.holder.isWaived || (turn && turn === queue[0])) return;
    const cause = turn ? `ahead of ${describeTurn(queue[0])}` : "with no request in the log";
    this.run.trial.violate("exclusion", this.node, `${name} was granted ${cause}`);
  };
}
