import { reported, startInterpreter } from "../rig/interpreter.js";
import { type Rig, waitUntil } from "../rig/rig.js";
import type { Site } from "../rig/site.js";
import { median, quantile } from "../rig/statistics.js";
import { REALISTIC_ID } from "../rig/variables.js";

export interface CpuFigures {
  exchangeMedianMs: number;
  exchangeP90Ms: number;
  /** As many handlers, doing nothing: the part of the figures above that is the measuring. */
  emptyHandlersMedianMs: number;
  /** One turn of a loop. */
  nowMedianUs: number;
  getTimeMedianUs: number;
}

const EXCHANGES = 100;
/** The login, the subscription's answer and the first sync. */
const WARM_UP_REPORTS = 5;

export async function measureCpu(rig: Rig, site: Site): Promise<CpuFigures> {
  const board = startInterpreter(rig, await site.build("time-handlers.js", REALISTIC_ID, "100ms"));
  const durationsNs = (tag: string): number[] =>
    reported<number>(board, tag).slice(WARM_UP_REPORTS);
  await waitUntil(
    () => durationsNs("now").length >= EXCHANGES,
    () => `Too few exchanges: ${board.lines.slice(-10)}`,
  );
  await board.stop();
  return {
    exchangeMedianMs: median(durationsNs("exchange")) / 1e6,
    exchangeP90Ms: quantile(durationsNs("exchange"), 0.9) / 1e6,
    emptyHandlersMedianMs: median(durationsNs("empty")) / 1e6,
    nowMedianUs: median(durationsNs("now")) / 1e3,
    getTimeMedianUs: median(durationsNs("getTime")) / 1e3,
  };
}
