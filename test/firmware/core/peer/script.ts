import { play, type Step } from "./player.js";

export const DAY_MS = 86_400_000;
/** The first three `TextTools`, as source text. */
export const JS_TEXT_TOOLS =
  '(f) => f.join(), (t) => t.split(",").map(Number), (t) => t.split(",")[5] || undefined';

export const stamp = (id: string, timeMs: number, boot = 5) =>
  `1,${boot},${timeMs * 1000},0,0,${id}`;
/** It echoes the player's boot, and so proves that it is alive. */
export const answer = (id: string, timeMs: number, boot = 5) =>
  `1,${boot},${timeMs * 1000},7,0,${id}`;

export function played(steps: Step[], neighbours?: string[]) {
  const lines: string[] = [];
  const tools = new Function(`return [${JS_TEXT_TOOLS}]`)();
  play([...tools, (line: string) => lines.push(line)] as never, steps, neighbours);
  return lines;
}
