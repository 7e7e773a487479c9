/** How counted scripts reach a `WorkMeter`. `meter` is an expression that gives it. */
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { Node, SourceLocation } from "acorn";
import type { Counter } from "./count-work.js";

export function firmwareCounter(meter: string): Counter {
  return { add: (workUs) => `${meter}.us+=${workUs}`, sized: `${meter}.sized`, isFirmware: true };
}

/** Each count also names its source line, to blame if the board cannot keep up. */
export function userCounter(meter: string, script: { path: string; sourceMap?: string }): Counter {
  const map = script.sourceMap ? new TraceMap(script.sourceMap) : undefined;
  const lineOf = (node: Node): string | undefined => {
    const { start } = node.loc as SourceLocation;
    const { source, line } = map
      ? originalPositionFor(map, start)
      : { source: script.path, line: start.line };
    return source === null ? undefined : `${source}:${line}`;
  };
  return {
    add(workUs, node) {
      const line = lineOf(node);
      // A helper that the build added counts for the line that called it.
      return line ? `${meter}.at(${JSON.stringify(line)},${workUs})` : `${meter}.us+=${workUs}`;
    },
    sized: `${meter}.sized`,
  };
}
