/** Everything in one run, and the record of what happened. */
import { pinName } from "../../toolchain/boards/chips.js";
import type { GroupRun } from "../checks/group/group-run.js";
import { Expectations } from "../results/figures/expectations.js";
import type { Sample } from "../results/figures/sample.js";
import type { Circle } from "../checks/mutex/watch-mutexes.js";
import type { OrderRun } from "../checks/order/order-run.js";
import type { OrderRecord } from "../checks/order/record.js";
import { PeerWatch } from "../checks/peer/watch.js";
import { Random } from "../physics/random.js";
import type { LogRecord, PromiseName, Violation } from "../results/result.js";
import type { Scenario } from "../scenario/types.js";
import type { SnapshotRun } from "../checks/snapshot/watch-snapshots.js";
import { Digest } from "./digest.js";
import { EventQueue } from "./event-queue.js";
import { Host } from "./virtual-gateway.js";
import { VirtualNode } from "./virtual-node.js";

export interface RunOptions {
  /** The default is the scenario's. */
  seed?: number;
  /** Called in order of time. */
  onLog?: (record: LogRecord) => void;
  /** Called for each node each second, warmup included. Only one node's samples are in order. */
  onSample?: (sample: Sample) => void;
  /** Called for each stamped event, causes before their effects. */
  onOrder?: (record: OrderRecord) => void;
  /** Source text by module name, in place of the built firmware. */
  modules?: Record<string, string>;
}

type LogEntry = { text: string } | { topic: string; payload: string };

export class World {
  readonly seed: number;
  readonly queue = new EventQueue();
  readonly digest = new Digest();
  readonly host: Host;
  readonly expectations: Expectations;
  readonly nodes: VirtualNode[];
  readonly peers: PeerWatch | undefined;
  order: OrderRun | undefined;
  groups: GroupRun | undefined;
  snapshots: SnapshotRun | undefined;
  /** The mutexes, by name. */
  readonly circles = new Map<string, Circle>();
  /** One for each promise and node, so that a lasting breach does not fill the memory. */
  private readonly firstViolations = new Map<string, Violation>();
  private readonly nodesById: Map<string, VirtualNode>;

  constructor(
    readonly scenario: Scenario,
    readonly options: RunOptions,
  ) {
    this.seed = options.seed ?? scenario.seed;
    const random = Random.fromSeed(this.seed);
    this.expectations = new Expectations(scenario);
    this.host = new Host(this.queue, scenario.startMs, (request, failed) => {
      if (request.nodeId !== undefined) this.node(request.nodeId).audited(request, failed);
    });
    this.peers = scenario.peers && new PeerWatch(this, scenario.peers);
    this.nodes = scenario.nodes.map(
      (spec, index) => new VirtualNode(this, spec, index, random.fork(spec.id)),
    );
    this.nodesById = new Map(this.nodes.map((node) => [node.id, node]));
  }

  node(id: string): VirtualNode {
    return this.nodesById.get(id) as VirtualNode;
  }

  violations(): Violation[] {
    return [...this.firstViolations.values()].sort((a, b) => a.atS - b.atS);
  }

  violate(promise: PromiseName, node: VirtualNode, message: string, atMs = node.localMs()): void {
    const key = `${promise} ${node.id}`;
    if (this.firstViolations.has(key)) return;
    this.firstViolations.set(key, { promise, node: node.id, atS: atMs / 1000, message });
  }

  /** A handler that busy-waits runs ahead, so what it does waits here for the world to catch up. */
  record(node: VirtualNode, entry: LogEntry): void {
    const record = { atMs: this.scenario.startMs + node.localMs(), node: node.id, ...entry };
    this.queue.atOrNow(node.localMs(), () => {
      this.digest.addText(JSON.stringify(record));
      this.options.onLog?.(record);
    });
  }

  /** A pin that falls because the power went is not `byScript`. */
  pinChanged(node: VirtualNode, pin: string, value: number, byScript: boolean): void {
    const atMs = node.localMs();
    if (atMs > this.queue.nowMs) {
      this.queue.at(atMs, () => this.recordEdge(node, pin, value, byScript));
    } else this.recordEdge(node, pin, value, byScript);
    for (const wire of this.scenario.wires) {
      const { from, to, delayMs } = wire;
      if (from.nodeId !== node.id || pinName(node.spec.profile, from.pin) !== pin) continue;
      const influence = byScript ? node.order?.wires?.send(wire) : undefined;
      this.queue.at(atMs + delayMs, () => {
        const { order, spec, board } = this.node(to.nodeId);
        if (influence) order?.wires?.arrive(pinName(spec.profile, to.pin), influence);
        board.drivePin(to.pin, value);
      });
    }
  }

  /** Edges are most of a busy log, so they skip the JSON that other records are hashed as. */
  private recordEdge(node: VirtualNode, pin: string, value: number, byScript: boolean): void {
    const { digest, scenario } = this;
    const { nowMs } = this.queue;
    digest.addNumber(nowMs);
    digest.addNumber(node.index);
    digest.addName(pin);
    digest.addNumber(value);
    this.options.onLog?.({ atMs: scenario.startMs + nowMs, node: node.id, pin, value });
    this.expectations.pinChanged(node.index, pin, value, nowMs, byScript);
  }
}
