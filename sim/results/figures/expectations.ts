/** Gathers what a scenario's `expect` keys need, and judges them when the run ends. */
import { toByteString } from "../../../toolchain/byte-string.js";
import { pinName } from "../../../toolchain/boards/chips.js";
import { topicPattern } from "../../engine/mqtt.js";
import type { ExpectationResult } from "../result.js";
import type { Expectations as Expected } from "../../scenario/types.js";
import type { NodeFigures } from "./node-figures.js";
import { PinWatch } from "./pin-watch.js";
import { DEFAULT_PREFIX, EVENT_TOPIC } from "../../../firmware/core/wire.js";
import type { Message } from "../../engine/broker.js";
import type { Observer } from "../../engine/observer.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { World } from "../../engine/world.js";

const EVENT_REPORT_PREFIX = DEFAULT_PREFIX + EVENT_TOPIC;

interface Subject {
  id: string;
  index: number;
  figures: NodeFigures;
}

interface Measure {
  name: string;
  limit: number | undefined;
  of: (subject: Subject) => number | null;
  /** Several nodes are judged by the worst of them, or by their total. */
  combine: "largest" | "smallest" | "total";
  unit: string;
  /** Whether a node without samples fails it, even though others have some. */
  needsEveryNode?: boolean;
}

export class Expectations implements Observer {
  private readonly pins = new Map<string, PinWatch>();
  /** For each node, the watches on each pin by its own name. An alias may give it two. */
  private readonly watchesByNode: Map<string, PinWatch[]>[];
  private readonly topics = new Map<string, { pattern: RegExp; counts: Map<string, number> }>();

  constructor(private readonly world: World) {
    const { scenario } = world;
    for (const { expect } of [scenario, ...scenario.nodes]) {
      for (const pin of [expect.pinSkew?.pin, expect.pinExclusive]) {
        if (pin !== undefined) this.pins.set(pin, new PinWatch(scenario.nodes.length));
      }
      const topic = expect.published?.topic;
      if (topic === undefined) continue;
      this.topics.set(topic, { pattern: topicPattern(toByteString(topic)), counts: new Map() });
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

  published({ id: nodeId }: VirtualNode, { topic }: Message): void {
    if (topic.startsWith(EVENT_REPORT_PREFIX)) return;
    for (const { pattern, counts } of this.topics.values()) {
      if (pattern.test(topic)) counts.set(nodeId, (counts.get(nodeId) ?? 0) + 1);
    }
  }

  /** `figures` are in the order of the scenario's nodes. */
  judge(figures: NodeFigures[]): ExpectationResult[] {
    const { scenario } = this.world;
    const subjects = scenario.nodes.map(({ id }, index) => ({
      id,
      index,
      figures: figures[index],
    }));
    const judgeAll = (expected: Expected, judged: Subject[]): ExpectationResult[] =>
      this.measures(expected).flatMap((measure) => judgeOne(measure, judged) ?? []);
    return [
      ...judgeAll(scenario.expect, subjects),
      ...scenario.nodes.flatMap(({ id, expect }, index) =>
        judgeAll(expect, [subjects[index]]).map((result) => ({ ...result, node: id })),
      ),
    ];
  }

  private measures(expected: Expected): Measure[] {
    const { pinSkew, pinExclusive, published } = expected;
    const duration = (name: string, limit: number | undefined, of: Measure["of"]): Measure => ({
      name,
      limit,
      of,
      combine: "largest",
      unit: " ms",
    });
    const watch = (pin = ""): PinWatch => this.pins.get(pin) as PinWatch;
    return [
      duration("errorP99", expected.errorP99Ms, ({ figures }) => figures.errorMs.quantile(0.99)),
      duration("errorMax", expected.errorMaxMs, ({ figures }) => figures.errorMs.max()),
      duration("boundMax", expected.boundMaxMs, ({ figures }) => figures.boundMs.max()),
      {
        ...duration("skewMax", expected.skewMaxMs, ({ figures }) => figures.clock.skewMsMax),
        needsEveryNode: true,
      },
      {
        ...duration("syncWithin", expected.syncWithinMs, ({ figures }) => figures.syncWithinMs()),
        needsEveryNode: true,
      },
      {
        name: "syncedFraction",
        limit: expected.syncedFraction,
        of: ({ figures }) => figures.syncedFraction(),
        combine: "smallest",
        unit: "",
      },
      duration("pinSkew", pinSkew?.maxMs, ({ index }) => watch(pinSkew?.pin).skew.skewMs(index)),
      {
        name: "pinExclusive",
        limit: pinExclusive === undefined ? undefined : 0,
        of: ({ index }) => watch(pinExclusive).overlaps(index),
        combine: "largest",
        unit: " overlaps",
      },
      {
        name: "published",
        limit: published?.min,
        of: ({ id }) => this.topics.get(published?.topic ?? "")?.counts.get(id) ?? 0,
        combine: "total",
        unit: " messages",
      },
    ];
  }
}

function judgeOne(measure: Measure, subjects: Subject[]): ExpectationResult | undefined {
  const { name, limit, combine, unit } = measure;
  if (limit === undefined) return undefined;
  const samples = subjects.map((subject) => ({ id: subject.id, value: measure.of(subject) }));
  const values = samples.flatMap(({ value }) => value ?? []);
  const lacking = samples.find(({ value }) => value === null);
  if (values.length === 0 || (lacking && measure.needsEveryNode)) {
    const message = `${name} has no samples${values.length > 0 ? ` on ${lacking?.id}` : ""}`;
    return { name, ok: false, limit, actual: null, message };
  }
  const actual =
    combine === "total"
      ? values.reduce((sum, value) => sum + value)
      : Math[combine === "largest" ? "max" : "min"](...values);
  const worst = combine === "total" ? undefined : samples.find(({ value }) => value === actual);
  const found = `${Number(actual.toFixed(4))}${unit}${worst ? ` on ${worst.id}` : ""}`;
  const wanted = `${combine === "largest" ? "at most" : "at least"} ${limit}${unit}`;
  const ok = combine === "largest" ? actual <= limit : actual >= limit;
  return { name, ok, limit, actual, message: `${name} is ${found}; expected ${wanted}` };
}
