/** What one section of the report needs to record a run. `parts.ts` lists them. */
import type { Checks } from "../../checks/all.js";
import type { Observer } from "../../engine/observer.js";
import type { World } from "../../engine/world.js";
import type { RunResult } from "../result.js";

/** A violation, or a missed expectation that has a moment. */
export interface Failure {
  /** The promise, or the key under `expect`. */
  name: string;
  atMs: number;
  nodes: string[];
}

export interface PartContext {
  world: World;
  checks: Checks;
  /** What an earlier play of this run found, earliest first. The record is complete around them. */
  failures: Failure[];
  /** This run's fraction of the file, from 1/12 to 1. */
  share: number;
}

export interface PartRecorder<Data> extends Observer {
  /** JSON for the page, within the part's `share`, or undefined when there is nothing to show. */
  finish(result: RunResult): Data | undefined;
}

export function failuresOf({ violations, expectations }: RunResult): Failure[] {
  return [
    ...violations.map(({ promise, atS, node }) => ({
      name: promise,
      atMs: atS * 1000,
      nodes: [node],
    })),
    ...expectations.flatMap(({ name, ok, atS, nodes = [] }) =>
      ok || atS === undefined ? [] : { name, atMs: atS * 1000, nodes },
    ),
  ].sort((a, b) => a.atMs - b.atMs);
}
