/** Measures a peer group's skew, and the premises of Lamport's theorem, from the simulator's truth. */
import { DEFAULT_PREFIX, PEER_TOPIC } from "../../../firmware/core/wire.js";
import { formatMs } from "../common/reading.js";
import type { Message } from "../../engine/broker.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import { Arcs } from "./arcs.js";
import { PeerJudge } from "./judge.js";
import { Peaks } from "./peaks.js";
import type { Agreement, PeerResult } from "./result.js";
import type { PeerSpec } from "../../scenario/peers.js";
import { epsilonMs, type Premises, settlingMs } from "./theorem.js";
import { diameterOf, neighboursOf } from "../../scenario/topology.js";
import type { Check, SeenClock, Trial } from "../common/check.js";
import { ClockWatch, type TimePromise } from "../time/clock-watch.js";

const STAMP_PREFIX = DEFAULT_PREFIX + PEER_TOPIC;

/** A stamp is in whole microseconds. */
const STAMP_STEP_MS = 0.001;
/** The sender's tick, the receiver's, and that of whoever reads the clock afterwards. */
const TICKS_PER_HOP = 3;
/** A first stamp may only prompt a hello, whose answer is the first that counts. */
const HELLO_HOPS = 2;
const SAMPLE_PERIOD_MS = 1000;

type PeerTrial = Trial<TimePromise | "skew">;

export function checkPeers(trial: PeerTrial): Check | undefined {
  const { peers } = trial.world.scenario;
  return peers && new PeerWatch(trial, peers);
}

export class PeerWatch extends ClockWatch<PeerJudge> {
  /** For the report: what `readOffsets` gives, each second and on both sides of each jump. */
  onOffsets?: (offsetsMs: number[]) => void;
  onJump?: (index: number, byMs: number) => void;
  private readonly neighbours: number[][];
  private readonly arcs: Arcs;
  private readonly peaks = new Peaks();
  private ratePpmMax = 0;
  private result: PeerResult | undefined;
  /** The leading clock minus true time, first and last since the arcs started. */
  private readonly leads: { atMs: number; offsetMs: number }[] = [];

  constructor(
    private readonly trial: PeerTrial,
    private readonly spec: PeerSpec,
  ) {
    super(trial, PeerJudge);
    const { nodes } = trial.world.scenario;
    this.neighbours = nodes.map((_, index) => neighboursOf(spec.topology, nodes.length, index));
    this.arcs = new Arcs(this.neighbours.flat().length);
  }

  started(): void {
    this.trial.world.queue.every(SAMPLE_PERIOD_MS, () => this.sample());
  }

  ended(): void {
    this.result = this.judgeAgreement();
  }

  findings(): object {
    return { peers: this.result };
  }

  read(node: VirtualNode, messages: Message[]): void {
    const handledMs = node.localMs();
    if (!this.hasTimeAt(node.index, handledMs)) return;
    for (const { topic, origin } of messages) {
      if (!topic.startsWith(STAMP_PREFIX) || !origin.nodeId || origin.isDuplicate) continue;
      const from = this.trial.world.node(origin.nodeId).index;
      if (this.neighbours[node.index].includes(from) && this.hasTimeAt(from, origin.sentMs)) {
        this.arcs.carried(`${from} ${node.index}`, origin.sentMs, handledMs);
      }
    }
  }

  /** Clocks run straight between jumps and whole seconds, so skew peaks at one of those. */
  handlerEnded(node: VirtualNode): void {
    const judge = this.judgeOf(node.index);
    if (!judge?.jumpedMs) return;
    const offsetsMs = this.readOffsets();
    this.record(offsetsMs.with(node.index, offsetsMs[node.index] - judge.jumpedMs));
    this.record(offsetsMs);
    this.onJump?.(node.index, judge.jumpedMs);
    judge.jumpedMs = 0;
  }

  private sample(): void {
    this.record(this.readOffsets());
  }

  private judgeAgreement(): PeerResult {
    const { arcs, spec, leads } = this;
    const { nodes, scenario } = this.trial.world;
    this.sample();
    const premises = this.premises();
    const settledMs = arcs.startedMs + HELLO_HOPS * arcs.delayMsMax + settlingMs(premises);
    const missing = this.missingPremise(settledMs);
    const fromMs = missing ? scenario.warmupMs : settledMs;
    const peak = this.peaks.from(fromMs);
    const limitMs = epsilonMs(premises);
    const isBroken = !missing && peak !== undefined && peak.skewMs > limitMs;
    if (isBroken) {
      const behind = `${formatMs(peak.skewMs)} behind ${nodes[peak.leader].id}`;
      const message = `it is ${behind}, and ε is ${formatMs(limitMs)}`;
      this.trial.violate("skew", nodes[peak.laggard], message, peak.atMs);
    }
    const agreement = missing ?? (isBroken ? "broken" : "held");
    const hasStarted = arcs.startedMs < Infinity;
    const [first, last] = leads;
    const { topology, influenceMs = null } = spec;
    return {
      topology,
      agreement,
      skewMs: peak?.skewMs ?? null,
      fromMs,
      epsilonMs: hasStarted ? limitMs : null,
      ...premises,
      delayMsMin: hasStarted ? arcs.delayMsMin : null,
      groupRatePpm:
        last?.atMs > first?.atMs
          ? ((last.offsetMs - first.offsetMs) / (last.atMs - first.atMs)) * 1e6
          : null,
      influenceMs,
      excludesAnomalies:
        influenceMs === null || agreement !== "held"
          ? null
          : limitMs / (1 - premises.kappa) <= influenceMs,
    };
  }

  private premises(): Premises {
    const { nodes, durationMs } = this.trial.world.scenario;
    const { topology, minDelayMs } = this.spec;
    const tickMs = Math.max(...nodes.map(({ oscillator }) => oscillator.resolutionMs));
    const delayMs = Math.max(this.arcs.delayMsMax - minDelayMs, 0);
    return {
      diameter: diameterOf(topology, nodes.length),
      kappa: this.ratePpmMax / 1e6,
      gapMs: this.arcs.longestGapMs(durationMs),
      minDelayMs,
      unpredictableMs: delayMs + TICKS_PER_HOP * tickMs + STAMP_STEP_MS,
    };
  }

  private missingPremise(settledMs: number): Agreement | undefined {
    const { nodes, scenario } = this.trial.world;
    const hasLeft = ({ boots, index }: VirtualNode): boolean =>
      boots > 1 || (this.judgeOf(index)?.isClosed ?? true);
    if (scenario.faults.length > 0 || nodes.some(hasLeft)) return "disturbed";
    if (this.spec.minDelayMs > this.arcs.delayMsMin + STAMP_STEP_MS) return "overstated";
    return settledMs > scenario.durationMs ? "unsettled" : undefined;
  }

  private hasTimeAt(index: number, trueMs: number): boolean {
    return (this.judgeOf(index)?.hasTimeFromMs ?? Infinity) <= trueMs;
  }

  /** Each clock minus true time, or NaN for a board that has none. */
  private readOffsets(): number[] {
    return this.trial.world.nodes.map((node) => {
      node.inspect();
      const judge = this.judgeOf(node.index);
      this.ratePpmMax = Math.max(this.ratePpmMax, judge?.ratePpmMax ?? 0);
      return judge?.reading.hasNow ? judge.reading.nowMs - judge.reading.trueMs : NaN;
    });
  }

  private record(offsetsMs: number[]): void {
    const { queue, scenario } = this.trial.world;
    const atMs = queue.nowMs;
    this.onOffsets?.(offsetsMs);
    const shownMs = offsetsMs.filter((offsetMs) => !Number.isNaN(offsetMs));
    if (shownMs.length < 2) return;
    const [highMs, lowMs] = [Math.max(...shownMs), Math.min(...shownMs)];
    const [leader, laggard] = [offsetsMs.indexOf(highMs), offsetsMs.indexOf(lowMs)];
    this.peaks.add({ atMs, skewMs: highMs - lowMs, leader, laggard });
    if (atMs >= this.arcs.startedMs) {
      this.leads[Math.min(this.leads.length, 1)] = { atMs, offsetMs: highMs };
    }
    if (atMs < scenario.warmupMs) return;
    let peak: SeenClock["skewPeak"];
    for (const [index, offsetMs] of offsetsMs.entries()) {
      const clock = this.trial.clocks[index];
      const apartMs = Math.max(highMs - offsetMs, offsetMs - lowMs);
      if (apartMs >= (clock.skewMsMax ?? 0)) {
        clock.skewMsMax = apartMs;
        clock.skewPeak = peak ??= { atMs, offsetsMs: [...offsetsMs] };
      }
    }
  }
}
