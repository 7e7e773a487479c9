/** Who held each lock of a group or a mutex, who waited, and how each of those ended. */
import { eventOf, type ProbeEvent, type RunningProbe } from "../../boards/probe.js";
import type { Ledger } from "../../checks/group/ledger.js";
import { MemberWatch } from "../../checks/group/member-watch.js";
import { GROUP_PROBE, grantOf, isAbout, type Joined } from "../../checks/group/probe.js";
import { type Unanswered, Unheard } from "../../checks/group/unheard.js";
import type { BootObserver } from "../../engine/observer.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { RunResult, Violation } from "../result.js";
import { Chronicle, clip, type Episode, mentions, type Topic, type Topics } from "./chronicle.js";
import type { PartContext, PartRecorder } from "./part.js";

export interface LockEpisode extends Episode {
  /**
   * `first`: the board's request heads the queue on the gateway's disk. `unaware`: `held()` is false,
   * and `lost` has yet to fire. The last four are instants.
   */
  kind: "held" | "waited" | "first" | "unaware" | "failed" | "lost" | "off" | "threw";
  token?: number;
}

const EMPTY_TOTALS = {
  grants: 0,
  holdMsMax: 0,
  waitMsMax: 0,
  failedRequests: 0,
  leasesLost: 0,
  holdersOff: 0,
};
export type LockTotals = typeof EMPTY_TOTALS;
type Lock = Topic<LockTotals, LockEpisode>;

const FILE_BYTES_MAX = 250_000;
/** `held()` is read this often at the least, unless one handler runs for longer. */
const READING_PERIOD_MS = 1000;
const UNAWARE_MS_MIN = 20;

export class LockRecorder implements PartRecorder<Topics<LockTotals, LockEpisode>> {
  readonly probes = [GROUP_PROBE];
  private readonly chronicle: Chronicle<LockTotals, LockEpisode>;
  private readonly members = new Map<VirtualNode, Contender[]>();
  private readonly queues = new Map<Lock, { ledger: Ledger; id?: string; sinceMs: number }>();

  constructor(private readonly context: PartContext) {
    this.chronicle = new Chronicle(context, FILE_BYTES_MAX, EMPTY_TOTALS);
  }

  told(node: VirtualNode, told: ProbeEvent, from: RunningProbe): void {
    const joined = eventOf(GROUP_PROBE, told, from);
    if (joined?.kind !== "joined") return;
    const { module, group } = joined;
    const ledger = module === "group" ? MemberWatch.latestOn(node).ledger : undefined;
    const member = new Contender(this.chronicle, node, from, joined, (name) => {
      const lock = this.chronicle.topic(`${module} ${group} ${name}`, group, name, node.id);
      if (ledger && !this.queues.has(lock)) this.queues.set(lock, { ledger, sinceMs: 0 });
      return lock;
    });
    node.bootObservers.push(member);
    this.members.set(node, [...(this.members.get(node) ?? []), member]);
  }

  stopped(node: VirtualNode): void {
    this.members.delete(node);
  }

  failed(node: VirtualNode, message: string): void {
    for (const member of this.members.get(node) ?? []) member.threw(message);
  }

  restored(): void {
    this.followQueues(false);
  }

  stored(): void {
    this.followQueues(false);
  }

  finish(result: RunResult): Topics<LockTotals, LockEpisode> | undefined {
    const { durationMs } = this.context.world.scenario;
    for (const member of [...this.members.values()].flat()) member.finish(durationMs);
    this.followQueues(true);
    return this.chronicle.finish(result, isAboutLock);
  }

  private followQueues(isOpen: boolean): void {
    const { queue, scenario } = this.context.world;
    const toMs = isOpen ? scenario.durationMs : queue.nowMs;
    for (const [lock, first] of this.queues) {
      const id = isOpen ? undefined : first.ledger.queueOf(lock.name)[0]?.id;
      const { id: board, sinceMs: fromMs } = first;
      if (id === board) continue;
      if (board) this.chronicle.add(lock, { kind: "first", board, fromMs, toMs, isOpen });
      Object.assign(first, { id, sinceMs: toMs });
    }
  }
}

/** An error counts if it was thrown by a holder, which may then never release. */
function isAboutLock({ promise, node, atS, message }: Violation, lock: Lock): boolean {
  if (promise === "app") {
    return lock.episodes.some(
      ({ kind, board, fromMs }) =>
        kind === "threw" && board === node && Math.abs(fromMs - atS * 1000) < 1,
    );
  }
  const isOfLocks =
    promise === "exclusion" || (promise === "progress" && message.startsWith("a request "));
  return isOfLocks && mentions(message, lock.name);
}

interface Request {
  lock: Lock;
  kind: "waited" | "held" | "unaware";
  fromMs: number;
  token?: number;
  /** When `held()` was last true. */
  heldAtMs?: number;
  silent?: Unanswered;
}

/** One boot's requests in one group or mutex. It hears of each event after the checks. */
class Contender implements BootObserver {
  private readonly requests = new Map<number, Request>();
  private readonly unheard = new Unheard();
  /** A callback that throws never returns, and has lost its lock before the error is shown. */
  private readonly unreturned = new Map<number, Lock>();

  constructor(
    private readonly chronicle: Chronicle<LockTotals, LockEpisode>,
    private readonly node: VirtualNode,
    private readonly probe: RunningProbe,
    private readonly joined: Joined,
    private readonly lockNamed: (name: string) => Lock,
  ) {}

  told(_node: VirtualNode, told: ProbeEvent, from: RunningProbe): void {
    const event = eventOf(GROUP_PROBE, told, from);
    if (!event || !isAbout(this.joined, event)) return;
    const { kind, name, serial } = event;
    const isWaiting = this.requests.get(serial)?.kind === "waited";
    if (kind === "requested") this.requested(name, serial, event.hasCallback, event.timeoutMs);
    if (kind === "cancelled" && isWaiting) this.end(serial, "cancelled");
    if (kind === "failed" && isWaiting) this.fail(serial, event.error);
    if (kind === "granted") this.granted(name, serial, event.token);
    if (kind === "returned") this.unreturned.delete(serial);
    if (kind === "releasing") this.read(serial);
    if (kind === "released" && this.requests.get(serial)?.kind === "held") {
      if (!grantOf(this.probe, serial).held()) this.end(serial, "released");
    }
    if (kind === "lost") {
      const lock = this.lockNamed(name);
      lock.totals.leasesLost++;
      this.read(serial);
      if (this.requests.get(serial)?.kind === "unaware") this.end(serial);
      this.mark(lock, "lost");
    }
  }

  printed(node: VirtualNode, text: string, source: "app" | "firmware"): void {
    this.unheard.printed(node, text, source);
  }

  inspect(): void {
    for (const serial of this.requests.keys()) this.read(serial);
  }

  threw(message: string): void {
    const locks = new Set(this.unreturned.values());
    this.unreturned.clear();
    for (const { kind, lock } of this.requests.values()) {
      if (kind === "held") locks.add(lock);
    }
    for (const lock of locks) this.mark(lock, "threw", message);
  }

  stopping(): void {
    this.inspect();
    for (const [serial, { kind, lock }] of this.requests) {
      this.end(serial, "lost power");
      if (kind !== "held") continue;
      lock.totals.holdersOff++;
      this.mark(lock, "off");
    }
  }

  finish(endMs: number): void {
    for (const [serial, { fromMs }] of this.requests) {
      this.end(serial, undefined, Math.max(endMs, fromMs), true);
    }
  }

  private get nowMs(): number {
    return this.node.peekMs();
  }

  private requested(
    name: string,
    serial: number,
    hasCallback: boolean,
    timeoutMs = Infinity,
  ): void {
    const request: Request = { lock: this.lockNamed(name), kind: "waited", fromMs: this.nowMs };
    this.requests.set(serial, request);
    if (hasCallback) return;
    const failed = (error: string): void => this.fail(serial, error);
    request.silent = { name, stage: () => "request", dueMs: this.nowMs + timeoutMs, failed };
    this.unheard.add(request.silent);
  }

  private granted(name: string, serial: number, token: number): void {
    const [lock, { nowMs }] = [this.lockNamed(name), this];
    lock.totals.grants++;
    this.unreturned.set(serial, lock);
    this.end(serial, "granted");
    this.requests.set(serial, { lock, kind: "held", fromMs: nowMs, heldAtMs: nowMs, token });
  }

  private fail(serial: number, error: string): void {
    const lock = this.requests.get(serial)?.lock;
    if (!lock) return;
    lock.totals.failedRequests++;
    this.end(serial, error);
    this.mark(lock, "failed", error);
  }

  private read(serial: number): void {
    const request = this.requests.get(serial);
    if (request?.kind !== "held") return;
    const { nowMs } = this;
    const { lock, heldAtMs = nowMs } = request;
    if (grantOf(this.probe, serial).held()) return void (request.heldAtMs = nowMs);
    const untilMs = nowMs - heldAtMs > READING_PERIOD_MS ? heldAtMs : nowMs;
    this.end(serial, "lease lost", untilMs);
    this.requests.set(serial, { lock, kind: "unaware", fromMs: untilMs });
  }

  private end(serial: number, text?: string, toMs = this.nowMs, isOpen = false): void {
    const request = this.requests.get(serial);
    if (!request) return;
    const { lock, kind, fromMs, token, silent } = request;
    const { totals } = lock;
    this.requests.delete(serial);
    if (silent && (text === "granted" || text === "cancelled")) this.unheard.withdraw(silent);
    if (kind === "held") totals.holdMsMax = Math.max(totals.holdMsMax, toMs - fromMs);
    if (kind === "waited") totals.waitMsMax = Math.max(totals.waitMsMax, toMs - fromMs);
    if (kind === "unaware" && toMs - fromMs < UNAWARE_MS_MIN) return;
    this.chronicle.add(lock, { kind, board: this.node.id, fromMs, toMs, text, token, isOpen });
  }

  private mark(lock: Lock, kind: LockEpisode["kind"], text?: string): void {
    const [board, fromMs] = [this.node.id, this.nowMs];
    this.chronicle.add(lock, { kind, board, fromMs, text: text && clip(text) });
  }
}
