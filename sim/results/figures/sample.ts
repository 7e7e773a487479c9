import type { Status } from "../../../firmware/core/api.js";
import type { Reading } from "../../checks/common/reading.js";
import type { SeenClock } from "../../checks/common/check.js";
import type { Observer } from "../../engine/observer.js";

/** One node at one whole second. Errors and bounds are a reading minus the true time of its era. */
export interface Sample {
  /** Its place in the scenario's nodes. */
  nodeIndex: number;
  /** Since the start of the run. */
  atMs: number;
  /** How many times it has started. */
  boots: number;
  status: Status | "off";
  errorMs: number | undefined;
  /** 0 or less while the bounds hold. */
  earliestMs: number | undefined;
  /** 0 or more while the bounds hold. */
  latestMs: number | undefined;
  /** What the undisciplined oscillator has gained since the start. It runs on while the board is off. */
  phaseErrorMs: number;
  /** Its time in handlers so far, over all its boots. */
  busyMs: number;
}

export function takeSamples(
  clocks: readonly SeenClock[],
  listener: (sample: Sample) => void,
): Observer {
  return {
    second({ index, boots, board, oscillator, load }, atMs) {
      const reading = clocks[index].judge?.reading;
      listener({
        nodeIndex: index,
        atMs,
        boots,
        status: board.isOn ? (reading?.status ?? "unsynced") : "off",
        ...clockErrors(reading),
        phaseErrorMs: oscillator.rawMsAt(atMs) - atMs,
        busyMs: load.busyMsAt(atMs),
      });
    },
  };
}

export function clockErrors(
  reading: Reading | undefined,
): Pick<Sample, "errorMs" | "earliestMs" | "latestMs"> {
  const errorOf = (
    has: "hasNow" | "hasBounds",
    time: "nowMs" | "earliestMs" | "latestMs",
  ): number | undefined =>
    reading?.[has] && !Number.isNaN(reading.eraTimeMs)
      ? reading[time] - reading.eraTimeMs
      : undefined;
  return {
    errorMs: errorOf("hasNow", "nowMs"),
    earliestMs: errorOf("hasBounds", "earliestMs"),
    latestMs: errorOf("hasBounds", "latestMs"),
  };
}
