/** Gathers what the firmware printed. On a real board these lines would be on its console. */
import type { Observer } from "../engine/observer.js";
import type { VirtualNode } from "../engine/virtual-node.js";
import type { Warning } from "./result.js";

/** Lines may hold a changing figure, and a long run must not fill the memory with them. */
const LINES_PER_NODE_MAX = 50;
const OTHER_LINES = "(other lines, which the log has)";

export class Warnings implements Observer {
  private readonly byNode = new Map<VirtualNode, Map<string, Warning>>();

  printed(node: VirtualNode, text: string, source: "app" | "firmware"): void {
    if (source !== "firmware") return;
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

  list(): Warning[] {
    const all = [...this.byNode.values()].flatMap((lines) => [...lines.values()]);
    return all.sort((a, b) => a.atS - b.atS);
  }
}
