/** Gathers every node's figures as the run goes. */
import type { Clock } from "../../../firmware/core/api.js";
import { DEFAULT_PREFIX, PEER_TOPIC, REQUEST_TOPIC } from "../../../firmware/core/wire.js";
import type { SeenClock } from "../../checks/common/check.js";
import type { Message } from "../../engine/broker.js";
import type { Observer } from "../../engine/observer.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { World } from "../../engine/world.js";
import type { NodeResult } from "../result.js";
import { NodeFigures } from "./node-figures.js";

const REQUEST_PREFIX = DEFAULT_PREFIX + REQUEST_TOPIC;
const PEER_PREFIX = DEFAULT_PREFIX + PEER_TOPIC;

export class Figures implements Observer {
  readonly nodes: NodeFigures[];

  constructor(
    private readonly world: World,
    clocks: readonly SeenClock[],
  ) {
    const { scenario } = world;
    this.nodes = clocks.map((clock, index) => {
      const limitsMs = [scenario, scenario.nodes[index]].flatMap(
        ({ expect }) => expect.errorP99Ms ?? [],
      );
      return new NodeFigures(clock, limitsMs);
    });
  }

  booting(node: VirtualNode): void {
    this.nodes[node.index].booted(node.localMs());
  }

  clockStarted(node: VirtualNode, clock: Clock): void {
    // An app that closes in its own `sync` handler is no longer synced at the next inspection.
    clock.on("sync", () => this.nodes[node.index].synced(node.localMs()));
  }

  inspect(node: VirtualNode): void {
    const figures = this.nodes[node.index];
    if (!figures.awaitsSync) return;
    if (figures.clock.judge?.reading.status === "synced") figures.synced(node.localMs());
  }

  second(node: VirtualNode, atMs: number): void {
    if (node.board.isOn && atMs > this.world.scenario.warmupMs) this.nodes[node.index].sample(atMs);
  }

  sent(node: VirtualNode, { topic }: Message): void {
    const isRequest = topic.startsWith(REQUEST_PREFIX) || topic.startsWith(PEER_PREFIX);
    if (isRequest) this.nodes[node.index].requests++;
  }

  stopped(node: VirtualNode): void {
    this.nodes[node.index].stopped(node.localMs());
  }

  ended(): void {
    for (const figures of this.nodes) figures.stopped(this.world.scenario.durationMs);
  }

  results(): NodeResult[] {
    return this.world.nodes.map(({ id, index, board, load }) => ({
      id,
      ...this.nodes[index].summary(),
      busyFraction: load.busyFractionAt(this.world.scenario.durationMs),
      flashWrites: board.storage.flashWrites,
      variablesPeak: "variablesPeak" in board ? board.variablesPeak : null,
      heapPeakBytes: "heapPeakBytes" in board ? board.heapPeakBytes : null,
      status: board.isOn ? (board.observeClock()?.status() ?? "unsynced") : "off",
    }));
  }
}
