/** Gathers what a scenario's `expect` keys need, and judges them when the run ends. */
import { toByteString } from "../../../toolchain/byte-string.js";
import { pinName } from "../../../toolchain/boards/chips.js";
import { topicPattern } from "../../engine/mqtt.js";
import type { ExpectationResult } from "../result.js";
import type { Expectations as Expected } from "../../scenario/types.js";
import { judgeOne, type Measure, type Subject } from "./judge.js";
import { clockMeasures, overlapMeasure, publishMeasure, skewMeasure } from "./measures.js";
import { Publishes } from "./publishes.js";
import type { NodeFigures } from "./node-figures.js";
import { PinWatch } from "./pin-watch.js";
import { DEFAULT_PREFIX, EVENT_TOPIC } from "../../../firmware/core/wire.js";
import type { Message } from "../../engine/broker.js";
import type { Observer } from "../../engine/observer.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { World } from "../../engine/world.js";

const EVENT_REPORT_PREFIX = DEFAULT_PREFIX + EVENT_TOPIC;

export class Expectations implements Observer {
  private readonly pins = new Map<string, PinWatch>();
  /** For each node, the watches on each pin by its own name. An alias may give it two. */
  private readonly watchesByNode: Map<string, PinWatch[]>[];
  private readonly topics = new Map<string, { pattern: RegExp; byNode: Publishes[] }>();

  constructor(private readonly world: World) {
    const { scenario } = world;
    for (const { expect } of [scenario, ...scenario.nodes]) {
      for (const pin of [expect.pinSkew?.pin, expect.pinExclusive]) {
        if (pin !== undefined) this.pins.set(pin, new PinWatch(scenario.nodes.length));
      }
      const topic = expect.published?.topic;
      if (topic === undefined) continue;
      const byNode = scenario.nodes.map(() => new Publishes());
      this.topics.set(topic, { pattern: topicPattern(toByteString(topic)), byNode });
    }
    this.watchesByNode = scenario.nodes.map(({ profile }) => {
      const watches = new Map<string, PinWatch[]>();
      for (const [name, watch] of this.pins) {
        const pin = pinName(profile, name);
        watches.set(pin, [...(watches.get(pin) ?? []), watch]);
      }
      return watches;
    });
  }

  pinChanged({ index }: VirtualNode, pin: string, value: number, byScript: boolean): void {
    const watches = this.watchesByNode[index].get(pin);
    if (!watches) return;
    const { queue, scenario } = this.world;
    const countsForSkew = byScript && queue.nowMs >= scenario.warmupMs;
    for (const watch of watches) watch.changed(index, value >= 0.5, queue.nowMs, countsForSkew);
  }

  stopped(node: VirtualNode): void {
    // After its last edges, which may lie ahead of the queue.
    this.world.queue.atOrNow(node.localMs(), () => {
      for (const pin of this.pins.values()) pin.skew.stopped(node.index);
    });
  }

  published({ index }: VirtualNode, { topic }: Message): void {
    if (topic.startsWith(EVENT_REPORT_PREFIX)) return;
    for (const { pattern, byNode } of this.topics.values()) {
      if (pattern.test(topic)) byNode[index].add(this.world.queue.nowMs);
    }
  }

  /** `figures` are in the order of the scenario's nodes. */
  judge(figures: NodeFigures[]): ExpectationResult[] {
    const { scenario } = this.world;
    const subjects = scenario.nodes.map((_, index) => ({
      index,
      figures: figures[index],
    }));
    const judgeAll = (expected: Expected, judged: Subject[]): ExpectationResult[] =>
      this.measures(expected).flatMap((measure) => judgeOne(measure, judged, scenario) ?? []);
    return [
      ...judgeAll(scenario.expect, subjects),
      ...scenario.nodes.flatMap(({ id, expect }, index) =>
        judgeAll(expect, [subjects[index]]).map((result) => ({ ...result, node: id })),
      ),
    ];
  }

  private measures(expected: Expected): Measure[] {
    const { pinSkew, pinExclusive, published } = expected;
    const watch = (pin: string): PinWatch => this.pins.get(pin) as PinWatch;
    const { scenario } = this.world;
    return [
      ...clockMeasures(expected),
      pinSkew ? skewMeasure(watch(pinSkew.pin).skew, pinSkew.maxMs, scenario) : [],
      pinExclusive === undefined ? [] : overlapMeasure(watch(pinExclusive)),
      published
        ? publishMeasure(this.topics.get(published.topic)?.byNode ?? [], published.min, scenario)
        : [],
    ].flat();
  }
}
