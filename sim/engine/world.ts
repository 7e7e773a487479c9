/** Everything in one run: virtual time, the gateway, the boards and the wires between them. */
import { pinName } from "../../toolchain/boards/chips.js";
import { InterpretedBoard } from "../boards/interpreter/interpreted-board.js";
import { Random } from "../physics/random.js";
import type { Scenario } from "../scenario/types.js";
import { EmbeddedRules } from "./embedded-rules.js";
import { EventQueue } from "./event-queue.js";
import { scheduleFault } from "./faults.js";
import { scheduleInput } from "./inputs.js";
import { combine, type Observer } from "./observer.js";
import { VirtualGateway } from "./virtual-gateway.js";
import { VirtualNode } from "./virtual-node.js";

export interface WorldOptions {
  /** The default is the scenario's. */
  seed?: number;
  /** Source text by module name, in place of the built firmware. A NodeMCU's ends in `.lua`. */
  modules?: Record<string, string>;
  /** False leaves each board's peak of memory unmeasured, which is faster, and changes the digest. */
  wantsPeak?: boolean;
}

const SWEEP_PERIOD_MS = 1000;

export class World {
  readonly seed: number;
  readonly queue = new EventQueue();
  readonly gateway: VirtualGateway;
  readonly nodes: VirtualNode[];
  observer: Observer = {};
  private readonly nodesById: Map<string, VirtualNode>;

  constructor(
    readonly scenario: Scenario,
    readonly options: WorldOptions = {},
  ) {
    this.seed = options.seed ?? scenario.seed;
    const random = Random.fromSeed(this.seed);
    const rules = new EmbeddedRules((id, message) =>
      this.observer.refused?.(this.node(id), message),
    );
    this.gateway = new VirtualGateway(
      this.queue,
      scenario.startMs,
      // No board can have this id.
      random.fork("/gateway"),
      {
        audited: (request, failed) => {
          if (request.nodeId !== undefined) this.node(request.nodeId).audited(request, failed);
        },
        stored: (write) => this.observer.stored?.(write),
        copied: (backup) => this.observer.copied?.(backup),
        restored: (backup) => this.observer.restored?.(backup),
      },
      scenario.peers ? undefined : rules,
    );
    // For good: peers have only the broker.
    if (scenario.peers) this.gateway.stop(false);
    this.nodes = scenario.nodes.map(
      (spec, index) => new VirtualNode(this, spec, index, random.fork(spec.id)),
    );
    this.nodesById = new Map(this.nodes.map((node) => [node.id, node]));
  }

  /** Plays the whole scenario. Each event goes to the observers in this order. */
  run(observers: Observer[]): void {
    const { scenario, queue, nodes } = this;
    this.observer = combine(observers);
    // An input at time 0 is in force before any script starts, and a fault strikes just after.
    for (const input of scenario.inputs) scheduleInput(this, input);
    for (const node of nodes) queue.at(0, () => node.boot());
    for (const fault of scenario.faults) scheduleFault(this, fault);
    queue.every(SWEEP_PERIOD_MS, () => this.gateway.eachSecond());
    this.observer.started?.();
    queue.runUntil(scenario.durationMs);
    for (const node of nodes) node.catchUp();
    this.observer.ended?.();
  }

  /** Call it once the boards have been read for the last time. */
  close(): void {
    for (const { board } of this.nodes) if (board instanceof InterpretedBoard) board.close();
  }

  node(id: string): VirtualNode {
    return this.nodesById.get(id) as VirtualNode;
  }

  pinChanged(node: VirtualNode, pin: string, value: number, byScript: boolean): void {
    const { observer, queue } = this;
    const atMs = node.localMs();
    // A handler that busy-waits runs ahead, so its edge waits for the world to catch up.
    if (atMs > queue.nowMs) queue.at(atMs, () => observer.pinChanged?.(node, pin, value, byScript));
    else observer.pinChanged?.(node, pin, value, byScript);
    for (const wire of this.scenario.wires) {
      const { from, to, delayMs } = wire;
      if (from.nodeId !== node.id || pinName(node.spec.profile, from.pin) !== pin) continue;
      const edge = { wire, byScript };
      observer.edgeSent?.(node, edge);
      queue.at(atMs + delayMs, () => {
        const receiver = this.node(to.nodeId);
        observer.edgeArriving?.(receiver, edge);
        receiver.board.drivePin(to.pin, value);
      });
    }
  }
}
