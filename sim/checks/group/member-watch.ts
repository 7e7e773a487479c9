/** One boot's part in one group. */
import { COMMAND, type MemberMessage, SEAT_CHANNEL } from "../../../firmware/core/group/wire.js";
import { eventOf, type ProbeEvent, type RunningProbe } from "../../boards/probe.js";
import type { BootObserver } from "../../engine/observer.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Calm } from "../common/calm.js";
import { describeTurn, Holder, type NewGrant } from "./exclusion.js";
import type { GroupRun } from "./group-run.js";
import type { Ledger } from "./ledger.js";
import type { Submission } from "./line.js";
import { LockWatch } from "./lock-watch.js";
import { GROUP_PROBE, isAbout, type Joined, type ReplicaEvent } from "./probe.js";
import { GroupProgress, LEASE_MS_DEFAULT, type Wait } from "./progress.js";
import { ReplicaCheck } from "./replica-check.js";
import { type Moment, ReplicaDeadlines } from "./replica-deadlines.js";
import { ReplicaWatch, type Submitter } from "./replica-watch.js";
import { FAILURE_LINE, TROUBLE } from "./unheard.js";

const GUARD_MS_DEFAULT = 500;

export class MemberWatch implements BootObserver, Submitter {
  readonly waits: Set<Wait>;
  readonly unsent = new Set<Submission>();
  readonly ledger: Ledger;
  private readonly progress: GroupProgress;
  private readonly holder: Holder;
  private readonly locks: LockWatch;
  private readonly replicas = new Map<string, ReplicaWatch>();
  /** A closed board reads no more, so it has none. What it was waiting for must still fail. */
  private deadlines: ReplicaDeadlines[] = [];
  private sentSequence = 0;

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
    if (event?.kind === "closing") this.deadlines = [];
    if (event?.kind === "operation" && event.isSent) this.operationSent(JSON.parse(event.text));
    if (!event || !isAbout(this.joined, event)) return;
    if (event.kind === "replicated") this.replicated(event);
    this.locks.hear(event);
    this.replicas.get(event.name)?.hear(event);
  }

  /** With no listener, the module prints what it has to tell. */
  printed(_node: VirtualNode, text: string, source: "app" | "firmware"): void {
    const [, name, error] = (source === "firmware" && FAILURE_LINE.exec(text)) || [];
    const replica = this.replicas.get(name);
    if (TROUBLE.test(error)) replica?.check.told(error);
    else replica?.noteFailure(error);
  }

  stopping(): void {
    this.run.members.delete(this);
    for (const { check } of this.replicas.values()) check.end();
  }

  checkWaits(calm: Calm): void {
    const { progress, node } = this;
    const { world, violate } = this.run.trial;
    const { nowMs } = world.queue;
    const moment: Moment = {
      nowMs,
      stuckMs: (sinceMs) => progress.stuckMs(nowMs, calm, sinceMs),
      // `stuckMs` has taken off a long lease's excess once.
      leaseMs: (Math.min(this.ledger.leaseMsMax, LEASE_MS_DEFAULT) + this.ledger.leaseMsMax) / 2,
      isSeated: progress.isSeated(),
      mayBeRefused: progress.mayBeRefused(),
      awaitsUpgrade: world.nodes.some(({ reducers }) => reducers.upgrades > node.reducers.upgrades),
    };
    for (const deadlines of this.deadlines) {
      const [promise, message] = deadlines.check(moment) ?? [];
      if (promise) violate(promise, node, message as string);
    }
    const breach = progress.check(nowMs, calm);
    if (breach !== undefined) violate("progress", node, breach);
  }

  readonly disagree = (message: string): void =>
    this.run.trial.violate("agreement", this.node, message);

  private replicated({ name, state, version = 1 }: ReplicaEvent & { kind: "replicated" }): void {
    const { ledger, joined, disagree } = this;
    const initial = ledger.spelling.ofBoard(state).text;
    const check = new ReplicaCheck(ledger.history(name), joined.id, version, initial, disagree);
    const watch = new ReplicaWatch(this, check);
    this.replicas.set(name, watch);
    this.deadlines.push(new ReplicaDeadlines(watch, this.node.localMs()));
  }

  /** A command may be sent many times under one sequence number. */
  private operationSent([, group, boot, channel, , , , , , , , operation]: MemberMessage): void {
    if (group !== this.joined.group || channel !== SEAT_CHANNEL) return;
    if (!operation || operation[1] !== COMMAND) return;
    const [sequence, , name] = operation;
    if (this.sentSequence === sequence) return;
    this.sentSequence = sequence;
    const [submission] = this.unsent;
    if (submission?.name !== name) {
      return this.disagree(`${name} sent a command that is not the next that it took on`);
    }
    this.unsent.delete(submission);
    this.ledger.sent.set(`${this.joined.id} ${boot} ${sequence}`, submission);
  }

  private readonly granted = (name: string, grant: NewGrant): void => {
    const { ledger, holder } = this;
    const stored = ledger.grantOf(name, this.joined.id, grant.token);
    holder.granted(ledger.locks.named(name), grant, stored?.turn, stored?.floor);
    if (stored) ledger.floors.given(name, stored.boot, grant.token);
    if (holder.isWaived || (stored && !stored.aheadOf)) return;
    const cause = stored?.aheadOf
      ? `ahead of ${describeTurn(stored.aheadOf)}`
      : "with no such grant on the gateway's disk";
    this.run.trial.violate("exclusion", this.node, `${name} was granted ${cause}`);
  };
}
