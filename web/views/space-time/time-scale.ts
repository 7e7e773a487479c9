/** How the diagram writes times, and where its ticks fall. */
import { formatAxisTime, formatCount, formatInstant } from "../format.js";
import { TIME_STEPS_MS } from "../plot.js";

export interface Scale {
  /** A round step between ticks, no less than `least`. */
  stepFor(least: number): number;
  /** Ticks lie whole steps from this. */
  originNear(value: number): number;
  /** Nothing lies below it. */
  first: number;
  spacingPx: number;
  tick(value: number, step: number): string;
}

export interface TimeScale extends Scale {
  /** To the millisecond. */
  format: (timeMs: number) => string;
}

/** Zooming out can reach times that no date has. */
const DATE_MS_MAX = 8.64e15;
const DAY_MS = 86_400_000;

function decimalStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

function timeStepMs(leastMs: number): number {
  if (leastMs <= 1000) return decimalStep(leastMs);
  return TIME_STEPS_MS.find((each) => each >= leastMs) ?? decimalStep(leastMs / DAY_MS) * DAY_MS;
}

export const LAMPORT_SCALE: Scale = {
  stepFor: decimalStep,
  originNear: () => 0,
  first: 1,
  spacingPx: 56,
  tick: formatCount,
};

const withMs = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});
const hasDate = (timeMs: number): boolean => Math.abs(timeMs) <= DATE_MS_MAX;

/** In the viewer's time zone. */
export const TIME_OF_DAY: TimeScale = {
  stepFor: timeStepMs,
  originNear: (timeMs) => new Date(timeMs).setHours(0, 0, 0, 0) % DAY_MS || 0,
  first: -DATE_MS_MAX,
  spacingPx: 100,
  tick: (timeMs, stepMs) =>
    stepMs >= 1000 && hasDate(timeMs) ? formatAxisTime(timeMs, stepMs) : TIME_OF_DAY.format(timeMs),
  format: (timeMs) => (hasDate(timeMs) ? withMs.format(timeMs) : ""),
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
