/** The boards' outputs: every edge near a failure, and elsewhere just when a pin was moving. */
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Excerpt } from "./page-data.js";
import type { PartContext, PartRecorder } from "./part.js";
import { Anchors, fitting, type Stretch } from "./anchors.js";
import { Shortlist } from "./shortlist.js";

/** For the whole file. */
const EXACT_BYTES_MAX = 900_000;
const BYTES_MAX = 1_250_000;
const SLOTS_MAX = 30_000;
const TRACE_SLOTS_MAX = 1000;
const TRACE_SLOTS_MIN = 10;

export interface PinTrace {
  node: string;
  pin: string;
  /** How long each level lasts, from the start of the run. */
  lengthsUs: number[];
  /** From 0 to 1. Null stands for edges that were not kept. */
  levels: (number | null)[];
}

export interface ReportPins {
  traces: Excerpt<PinTrace>;
  complete: Stretch[];
}

interface Pin {
  node: string;
  name: string;
  level: number;
  sinceMs: number;
  /** The level of each slot that has no edge. NaN for the others. */
  slots: Float32Array;
}

/** From one edge to the next. */
interface Hold extends Stretch {
  pin: Pin;
  level: number;
}

export class PinRecorder implements PartRecorder<ReportPins> {
  private readonly anchors: Anchors;
  private readonly holds: Shortlist<Hold>;
  private readonly pinsByNode: Map<string, Pin>[];
  private readonly slotCount: number;
  private readonly slotMs: number;

  constructor(private readonly context: PartContext) {
    const { nodes, durationMs } = context.world.scenario;
    this.anchors = new Anchors(context);
    this.holds = new Shortlist(EXACT_BYTES_MAX * context.share);
    this.pinsByNode = nodes.map(() => new Map());
    const slots = Math.floor((SLOTS_MAX * context.share) / nodes.length);
    this.slotCount = Math.min(Math.max(slots, TRACE_SLOTS_MIN), TRACE_SLOTS_MAX);
    this.slotMs = durationMs / this.slotCount;
  }

  pinChanged({ id, index }: VirtualNode, name: string, value: number): void {
    let pin = this.pinsByNode[index].get(name);
    if (!pin) {
      const slots = new Float32Array(this.slotCount).fill(NaN);
      pin = { node: id, name, level: 0, sinceMs: 0, slots };
      this.pinsByNode[index].set(name, pin);
    }
    const level = threeDecimals(value);
    if (level === pin.level) return;
    this.endHold(pin, this.context.world.queue.nowMs);
    pin.level = level;
  }

  finish(): ReportPins | undefined {
    const { world, share } = this.context;
    const pins = this.pinsByNode.flatMap((byName) => [...byName.values()]);
    if (pins.length === 0) return undefined;
    for (const pin of pins) this.endHold(pin, world.scenario.durationMs);
    const holds = this.holds.finish().sort((a, b) => a.fromMs - b.fromMs || a.toMs - b.toMs);
    const holdsByPin = new Map(pins.map((pin) => [pin, [] as Hold[]]));
    for (const hold of holds) holdsByPin.get(hold.pin)?.push(hold);
    const traces = Array.from(holdsByPin, ([pin, own]) => this.traceOf(pin, own));
    return {
      traces: { items: fitting(traces, this.context, BYTES_MAX * share), total: pins.length },
      complete: this.anchors.within(this.holds.cutoff),
    };
  }

  private endHold(pin: Pin, toMs: number): void {
    const { sinceMs: fromMs, level } = pin;
    const bytes = 6 + Math.log10(1 + toMs - fromMs) + (Number.isInteger(level) ? 2 : 6);
    this.holds.add({ pin, level, fromMs, toMs }, this.anchors.distance(fromMs, toMs), bytes);
    pin.slots.fill(level, Math.ceil(fromMs / this.slotMs), Math.floor(toMs / this.slotMs));
    pin.sinceMs = toMs;
  }

  /** The slots fill the gaps between the holds that were kept. */
  private traceOf({ node, name, slots }: Pin, holds: Hold[]): PinTrace {
    const { slotMs } = this;
    const trace: PinTrace = { node, pin: name, lengthsUs: [], levels: [] };
    let reachedMs = 0;
    const extend = (toMs: number, level: number | null): void => {
      const lengthUs = Math.round(toMs * 1000) - Math.round(reachedMs * 1000);
      reachedMs = toMs;
      if (trace.levels.at(-1) === level) trace.lengthsUs[trace.levels.length - 1] += lengthUs;
      else {
        trace.lengthsUs.push(lengthUs);
        trace.levels.push(level);
      }
    };
    const fillGap = (toMs: number): void => {
      for (let slot = Math.floor(reachedMs / slotMs); reachedMs < toMs; slot++) {
        const level = slots[slot] ?? NaN;
        const endMs = Math.min((slot + 1) * slotMs, toMs);
        extend(endMs, Number.isNaN(level) ? null : threeDecimals(level));
      }
    };
    for (const { fromMs, toMs, level } of holds) {
      fillGap(fromMs);
      extend(toMs, level);
    }
    fillGap(this.context.world.scenario.durationMs);
    return trace;
  }
}

function threeDecimals(level: number): number {
  return Math.round(level * 1000) / 1000;
}
