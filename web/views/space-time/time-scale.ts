/** How the diagram writes times, and where its ticks fall. */
import { formatAxisTime, formatInstant } from "../format.js";
import { TIME_STEPS_MS } from "../plot.js";
import { decimalStep } from "./lamport-axis.js";

export interface Scale {
  /** A round step between ticks, no less than `least`. */
  stepFor(least: number): number;
  /** Ticks lie whole steps from this. */
  originNear(value: number): number;
  /** Nothing lies below it. */
  first: number;
  spacingPx: number;
  tick(value: number, step: number): string;
  /** Written before the first tick, and wherever it changes. */
  dayOf?(value: number, step: number): string;
}

export interface TimeScale extends Scale {
  /** To the millisecond. */
  format: (timeMs: number) => string;
}

/** Zooming out can reach times that no date has. */
const DATE_MS_MAX = 8.64e15;
const DAY_MS = 86_400_000;

function timeStepMs(leastMs: number): number {
  if (leastMs <= 1000) return decimalStep(leastMs);
  return TIME_STEPS_MS.find((each) => each >= leastMs) ?? decimalStep(leastMs / DAY_MS) * DAY_MS;
}

const withMs = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});
const withYear = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const dayAlone = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
/** From this step on, each tick has its day already. */
const DATED_STEP_MS = 6 * 3_600_000;
const hasDate = (timeMs: number): boolean => Math.abs(timeMs) <= DATE_MS_MAX;

/** In the viewer's time zone. */
export const TIME_OF_DAY: TimeScale = {
  stepFor: timeStepMs,
  originNear: (timeMs) => new Date(timeMs).setHours(0, 0, 0, 0) % DAY_MS || 0,
  first: -DATE_MS_MAX,
  spacingPx: 100,
  tick: (timeMs, stepMs) => {
    if (!hasDate(timeMs)) return "";
    return stepMs >= 1000 ? formatAxisTime(timeMs, stepMs) : withMs.format(timeMs);
  },
  dayOf: (timeMs, stepMs) =>
    hasDate(timeMs) && stepMs < DATED_STEP_MS ? dayAlone.format(timeMs) : "",
  format: (timeMs) =>
    hasDate(timeMs) ? `${withYear.format(timeMs)} ${withMs.format(timeMs)}` : "",
};

export function timeSince(startMs: number): TimeScale {
  return {
    stepFor: timeStepMs,
    originNear: () => startMs,
    first: startMs,
    spacingPx: 110,
    tick: (timeMs, stepMs) => formatInstant(timeMs - startMs, stepMs),
    format: (timeMs) => (timeMs < startMs ? "−" : "") + formatInstant(Math.abs(timeMs - startMs)),
  };
}
