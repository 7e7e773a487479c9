import { setTimeout as sleep } from "node:timers/promises";
import { reported, startInterpreter } from "../rig/interpreter.js";
import type { Rig } from "../rig/rig.js";
import type { Site } from "../rig/site.js";
import { median } from "../rig/statistics.js";
import { REALISTIC_ID } from "../rig/variables.js";

export interface Load {
  messagesPerS: number;
  bytes: number;
}

export interface LoadFigures {
  /** The half-width. */
  boundMedianMs: number;
  publishedBytesPerS: number;
}

const DURATION_S = 45;

/** The bound of a board at the default interval, from its boot. Without `load` it is idle. */
export async function measureBound(rig: Rig, site: Site, load?: Load): Promise<LoadFigures> {
  const script = await site.build("report-bound.js", REALISTIC_ID);
  const start = load ? `load(${load.messagesPerS},${load.bytes});` : "";
  const board = startInterpreter(rig, script + start);
  await sleep(DURATION_S * 1000);
  await board.stop();
  const sentBytes = reported<number>(board, "sent").reduce((sum, bytes) => sum + bytes, 0);
  return {
    boundMedianMs: median(reported<number>(board, "bound")) / 1000,
    publishedBytesPerS: sentBytes / DURATION_S,
  };
}
