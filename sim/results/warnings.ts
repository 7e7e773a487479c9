/** Gathers what the firmware printed, and says so where a scenario has turned a check off unasked. */
import type { SeenClock } from "../checks/common/check.js";
import type { Observer } from "../engine/observer.js";
import type { VirtualNode } from "../engine/virtual-node.js";
import type { Scenario } from "../scenario/types.js";
import type { Warning } from "./result.js";

/** Lines may hold a changing figure, and a long run must not fill the memory with them. */
const LINES_PER_NODE_MAX = 50;
const OTHER_LINES = "(other lines, which the log has)";
/** Begins a warning that no board printed. */
export const SIMULATOR_PREFIX = "simulator: ";
const UNRATED = `${SIMULATOR_PREFIX}the oscillator is outside its rating, so wrong bounds pass. Give the node a rating that covers it`;

export class Warnings implements Observer {
  private readonly byNode = new Map<VirtualNode, Map<string, Warning>>();
  /** A `drift` leaves the rating on purpose. The rest are named once. */
  private readonly knownUnratedIds: Set<string>;

  constructor(
    { faults }: Scenario,
    private readonly clocks: readonly SeenClock[],
  ) {
    this.knownUnratedIds = new Set(
      faults.flatMap((fault) => (fault.kind === "drift" ? fault.nodeIds : [])),
    );
  }

  printed(node: VirtualNode, text: string, source: "app" | "firmware"): void {
    if (source === "firmware") this.add(node, text);
  }

  second(node: VirtualNode): void {
    if (!this.clocks[node.index].judge?.isWaived || this.knownUnratedIds.has(node.id)) return;
    this.knownUnratedIds.add(node.id);
    this.add(node, UNRATED);
  }

  list(): Warning[] {
    const all = [...this.byNode.values()].flatMap((lines) => [...lines.values()]);
    return all.sort((a, b) => a.atS - b.atS);
  }

  private add(node: VirtualNode, text: string): void {
    const lines = this.byNode.get(node) ?? new Map<string, Warning>();
    const message = lines.has(text) || lines.size < LINES_PER_NODE_MAX ? text : OTHER_LINES;
    const warning = lines.get(message) ?? {
      node: node.id,
      atS: node.localMs() / 1000,
      message,
      count: 0,
    };
    warning.count++;
    this.byNode.set(node, lines.set(message, warning));
  }
}
