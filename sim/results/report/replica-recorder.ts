/** How far each board is through each replicated state's commands, as the checks have placed it. */
import { eventOf, type ProbeEvent, type RunningProbe } from "../../boards/probe.js";
import type { History } from "../../checks/group/history.js";
import { MemberWatch } from "../../checks/group/member-watch.js";
import { GROUP_PROBE, isAbout, type Joined, type ToldError } from "../../checks/group/probe.js";
import type { ReplicaCheck } from "../../checks/group/replica-check.js";
import { isShortage } from "../../checks/group/replica-watch.js";
import { FAILURE_LINE, STATE_WARNING, TROUBLE } from "../../checks/group/unheard.js";
import type { BootObserver } from "../../engine/observer.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { RunResult } from "../result.js";
import { Chronicle, clip, type Episode, mentions, type Topic, type Topics } from "./chronicle.js";
import type { PartContext, PartRecorder } from "./part.js";

export interface ReplicaEpisode extends Episode {
  /**
   * Only the last two take time. A board `waited` while any of its commands had no outcome. What its
   * app was `told` is why it has stopped, or that commands are lost.
   */
  kind:
    | "logged"
    | "at"
    | "restored"
    | "stopped"
    | "refused"
    | "threw"
    | "told"
    | "behind"
    | "waited";
  /** The commands in the log, or in the board's state, which is then the `text`. */
  count?: number;
  /** The last of them. */
  command?: string;
}

const EMPTY_TOTALS = { commands: 0, lagMsMax: 0, laggard: "", restores: 0, refusals: 0, errors: 0 };
export type ReplicaTotals = typeof EMPTY_TOTALS;
type Machine = Topic<ReplicaTotals, ReplicaEpisode>;

const FILE_BYTES_MAX = 220_000;
/** Every command is on its way for a moment. */
const SHOWN_DELAY_MS_MIN = 1000;
const VALUE_LENGTH_MAX = 48;

export class ReplicaRecorder implements PartRecorder<Topics<ReplicaTotals, ReplicaEpisode>> {
  readonly probes = [GROUP_PROBE];
  private readonly chronicle: Chronicle<ReplicaTotals, ReplicaEpisode>;
  private readonly histories = new Map<Machine, History>();
  private readonly followers = new Set<Follower>();

  constructor(private readonly context: PartContext) {
    this.chronicle = new Chronicle(context, FILE_BYTES_MAX, EMPTY_TOTALS);
  }

  told(node: VirtualNode, told: ProbeEvent, from: RunningProbe): void {
    const event = eventOf(GROUP_PROBE, told, from);
    if (event?.kind !== "joined" || event.module !== "group") return;
    const { group } = event;
    const member = MemberWatch.latestOn(node);
    // This comes after the checks, which have made their replica. The follower hears the same event.
    const follow: BootObserver["told"] = (_node, later, probe) => {
      const made = eventOf(GROUP_PROBE, later, probe);
      if (made?.kind !== "replicated" || !isAbout(event, made)) return;
      const { name } = made;
      const machine = this.chronicle.topic(`${group} ${name}`, group, name, node.id);
      this.histories.set(machine, member.ledger.history(name));
      const follower = new Follower(this.chronicle, machine, member, event, this.followers);
      node.bootObservers.push(follower);
      this.followers.add(follower);
    };
    node.bootObservers.push({ told: follow });
  }

  restored(): void {
    this.stored();
  }

  stored(): void {
    const fromMs = this.context.world.queue.nowMs;
    for (const [machine, { length }] of this.histories) {
      if (length === machine.totals.commands) continue;
      machine.totals.commands = length;
      this.chronicle.add(machine, { kind: "logged", fromMs, count: length });
      for (const each of this.followers) if (each.machine === machine) each.compare(fromMs);
    }
  }

  finish(result: RunResult): Topics<ReplicaTotals, ReplicaEpisode> | undefined {
    for (const each of this.followers) each.finish(this.context.world.scenario.durationMs);
    return this.chronicle.finish(result, ({ promise, message }, { name }) => {
      const isStuck = promise === "progress" && !/^a (request|collection) /.test(message);
      return (promise === "agreement" || isStuck) && mentions(message, name);
    });
  }
}

/** One boot's replica. */
class Follower implements BootObserver {
  private readonly check: ReplicaCheck;
  private leastPosition = 0;
  private behindSinceMs: number | undefined;
  private waitingSinceMs: number | undefined;
  private isReading = true;
  private hasSilentCommands = false;
  private applying = { state: "", command: "" };
  private thrown: ToldError;

  constructor(
    private readonly chronicle: Chronicle<ReplicaTotals, ReplicaEpisode>,
    readonly machine: Machine,
    private readonly member: MemberWatch,
    private readonly joined: Joined,
    private readonly running: Set<Follower>,
  ) {
    this.check = member.replicaNamed(machine.name);
  }

  told(_node: VirtualNode, told: ProbeEvent, from: RunningProbe): void {
    const event = eventOf(GROUP_PROBE, told, from);
    if (event?.kind === "closing") this.stopReading();
    if (!event || !isAbout(this.joined, event) || event.name !== this.machine.name) return;
    const { kind } = event;
    if (kind === "replicated") this.moved(event.state);
    if (kind === "changed" && this.check.leastPosition !== this.leastPosition)
      this.moved(event.state);
    if (kind === "erred") this.erred(event.error);
    if (kind === "applying") this.applying = event;
    if (kind === "applied") this.moved(event.state, this.applying.command);
    if (kind === "threw" && !isShortage(event.error)) {
      this.thrown = event.error;
      this.moved(this.applying.state, this.applying.command);
      this.mark("threw", { text: event.error === true ? undefined : clip(String(event.error)) });
    }
    if (kind === "submitted" && !event.hasCallback) this.hasSilentCommands = true;
    if (kind === "answered") this.failed(event.error);
    this.inspect();
  }

  printed(_node: VirtualNode, text: string, source: "app" | "firmware"): void {
    const line = source === "firmware" && FAILURE_LINE.exec(text);
    if (!line || line[1] !== this.machine.name) return;
    if (TROUBLE.test(line[2]) || STATE_WARNING.test(line[2])) return this.erred(line[2]);
    if (!this.hasSilentCommands) return;
    // A reducer's error is printed as text, whatever it was.
    if (this.thrown !== true) this.failed(line[2]);
    this.thrown = undefined;
  }

  inspect(): void {
    const { name } = this.machine;
    const wait = [...this.member.waits].find(
      (each) => each.kind === "command" && each.name === name,
    );
    if (wait) this.waitingSinceMs ??= wait.sinceMs;
    else this.endWait(this.nowMs);
  }

  stopping(): void {
    this.stopReading();
    this.endWait(this.nowMs);
    this.running.delete(this);
  }

  finish(endMs: number): void {
    this.endLag(endMs, true);
    this.endWait(endMs, true);
  }

  compare(atMs: number): void {
    const { position, history } = this.check;
    if (this.isReading && position < history.length) this.behindSinceMs ??= atMs;
    else this.endLag(atMs);
  }

  private get nowMs(): number {
    return this.member.node.peekMs();
  }

  private moved(state: string, command?: string): void {
    const { position, leastPosition } = this.check;
    const before = leastPosition - Number(command !== undefined);
    if (before > this.leastPosition) {
      this.machine.totals.restores++;
      this.mark("restored", { count: before });
    }
    this.leastPosition = leastPosition;
    this.mark("at", {
      count: position,
      text: this.valueOf(state),
      command: command && this.valueOf(command),
    });
    this.compare(this.nowMs);
  }

  private valueOf(listText: string): string {
    return clip(this.member.ledger.spelling.ofBoard(listText).text, VALUE_LENGTH_MAX);
  }

  private erred(error: string): void {
    this.machine.totals.errors++;
    this.mark("told", { text: clip(error) });
  }

  private failed(error: ToldError): void {
    if (typeof error !== "string" || error === this.thrown) return;
    this.machine.totals.refusals++;
    this.mark("refused", { text: clip(error) });
  }

  private endWait(toMs: number, isOpen = false): void {
    if (this.waitingSinceMs !== undefined)
      this.delayed("waited", this.waitingSinceMs, toMs, isOpen);
    this.waitingSinceMs = undefined;
  }

  private stopReading(): void {
    if (this.isReading) this.mark("stopped");
    this.isReading = false;
    this.endLag(this.nowMs);
  }

  private endLag(toMs: number, isOpen = false): void {
    const { behindSinceMs: fromMs, machine, member } = this;
    if (fromMs === undefined) return;
    this.behindSinceMs = undefined;
    this.delayed("behind", fromMs, toMs, isOpen);
    if (toMs - fromMs <= machine.totals.lagMsMax) return;
    Object.assign(machine.totals, { lagMsMax: toMs - fromMs, laggard: member.node.id });
  }

  private delayed(kind: "behind" | "waited", fromMs: number, toMs: number, isOpen = false): void {
    if (toMs - fromMs >= SHOWN_DELAY_MS_MIN) this.mark(kind, { fromMs, toMs, isOpen });
  }

  private mark(kind: ReplicaEpisode["kind"], more?: Partial<ReplicaEpisode>): void {
    const board = this.member.node.id;
    this.chronicle.add(this.machine, { kind, board, fromMs: this.nowMs, ...more });
  }
}
