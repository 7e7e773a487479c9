/** Skew over time, as `pinSkew` measures it, on pins that several boards move. */
import { pinName } from "../../../toolchain/boards/chips.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import { PinSkew } from "../figures/pin-skew.js";
import type { PartContext, PartRecorder } from "./part.js";
import type { Series } from "./series.js";

const PINS_MAX = 4;
/** For each pin, over the whole file. */
const SLOTS_MAX = 4000;
const SLOT_MS_MIN = 100;

export interface PinSkewHistory {
  pin: string;
  /** The tightest that the scenario expects. */
  limitMs?: number;
  /** The worst between any boards. Null for a slot without edges. */
  skewMs: Series;
}

interface Watch {
  history: PinSkewHistory;
  skew: PinSkew;
}

export class SkewRecorder implements PartRecorder<PinSkewHistory[]> {
  private readonly watches = new Map<string, Watch>();
  /** For each node, by the chip's name for the pin. Null for a pin that is not watched. */
  private readonly pinsByNode: Map<string, { watch: Watch; isHigh: boolean } | null>[];

  constructor(private readonly context: PartContext) {
    const { scenario } = context.world;
    for (const { expect } of [scenario, ...scenario.nodes]) {
      if (!expect.pinSkew) continue;
      const history = this.watchOf(expect.pinSkew.pin)?.history;
      if (history) history.limitMs = Math.min(history.limitMs ?? Infinity, expect.pinSkew.maxMs);
    }
    this.pinsByNode = scenario.nodes.map(() => new Map());
  }

  pinChanged(node: VirtualNode, name: string, value: number, byScript: boolean): void {
    const { queue, scenario } = this.context.world;
    const pins = this.pinsByNode[node.index];
    if (!pins.has(name)) pins.set(name, this.adopt(node, name));
    const pin = pins.get(name);
    if (!pin || pin.isHigh === value >= 0.5) return;
    pin.isHigh = !pin.isHigh;
    if (byScript && queue.nowMs >= scenario.warmupMs) {
      pin.watch.skew.edge(node.index, pin.isHigh, queue.nowMs);
    }
  }

  stopped(node: VirtualNode): void {
    // After its last edges, which may lie ahead of the queue.
    this.context.world.queue.atOrNow(node.localMs(), () => {
      for (const { skew } of this.watches.values()) skew.stopped(node.index);
    });
  }

  finish(): PinSkewHistory[] {
    return [...this.watches.values()].flatMap(({ history, skew }) => {
      const isShared = this.pinsByNode.some((_, index) => skew.skewMs(index) !== null);
      return isShared && history.skewMs.values.some((value) => value !== null) ? history : [];
    });
  }

  /** Boards take turns on an exclusive pin, so its skew means nothing. */
  private adopt({ spec }: VirtualNode, name: string): { watch: Watch; isHigh: boolean } | null {
    const isThis = (alias: string | undefined): boolean =>
      alias !== undefined && pinName(spec.profile, alias) === name;
    const known = [...this.watches.keys()].find(isThis);
    const exclusive = [spec, this.context.world.scenario].map(({ expect }) => expect.pinExclusive);
    const watch = !known && exclusive.some(isThis) ? undefined : this.watchOf(known ?? name);
    return watch ? { watch, isHigh: false } : null;
  }

  private watchOf(pin: string): Watch | undefined {
    if (this.watches.has(pin) || this.watches.size === PINS_MAX) return this.watches.get(pin);
    const { world, share } = this.context;
    const { durationMs, nodes } = world.scenario;
    const slotMs = Math.max(Math.ceil(durationMs / (SLOTS_MAX * share)), SLOT_MS_MIN);
    const values: (number | null)[] = Array(Math.ceil(durationMs / slotMs)).fill(null);
    const skew = new PinSkew(nodes.length, (skewMs, atMs) => {
      const slot = Math.min(Math.floor(atMs / slotMs), values.length - 1);
      if (skewMs > (values[slot] ?? -1)) values[slot] = Number(skewMs.toPrecision(3));
    });
    const watch = { history: { pin, skewMs: { slotMs, values } }, skew };
    this.watches.set(pin, watch);
    return watch;
  }
}
