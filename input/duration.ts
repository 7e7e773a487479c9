import { InputError } from "./input-error.js";

const UNIT_MS = { d: 86_400_000, h: 3_600_000, min: 60_000, s: 1000, ms: 1, us: 0.001 };

export const DURATION_MS_MAX = 366 * UNIT_MS.d;

export const DURATION_PATTERN = /^([+-]?(?:\d+\.?\d*|\.\d+)) ?(us|ms|s|min|h|d)$/;

export const DURATION_HINT = "a number and a unit (us, ms, s, min, h or d), such as 10min";

/** Milliseconds in text such as `10min` or `-1.5s`. */
export function parseDuration(text: string): number {
  const match = DURATION_PATTERN.exec(text);
  if (match === null) throw new InputError(`"${text}" is not a duration. Write ${DURATION_HINT}`);
  // Dividing keeps whole microseconds exact to the last bit.
  if (match[2] === "us") return Number(match[1]) / 1000;
  return Number(match[1]) * UNIT_MS[match[2] as keyof typeof UNIT_MS];
}

/** The same notation, in the largest unit that needs no fraction. It parses to the same number. */
export function formatDuration(durationMs: number): string {
  if (durationMs === 0) return "0s";
  const whole = Object.entries(UNIT_MS)
    .map(([unit, unitMs]) => `${Math.round(durationMs / unitMs)}${unit}`)
    .find((text) => DURATION_PATTERN.test(text) && parseDuration(text) === durationMs);
  return whole ?? `${durationMs}ms`;
}
