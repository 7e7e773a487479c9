/**
 * True time, found with no help from the firmware or the time service. A board's stamp leads to
 * the host's wall clock by libfaketime's formula, from there to this process's monotonic clock, and
 * from there to an era. Each link is known to lie in a span, so a miss is certain when reported.
 */
import { execFileSync } from "node:child_process";
import { NodeTicks } from "../../firmware/client/node-stamps.js";
import { STEERING_PPM_MAX } from "../../gateway/services/era-line.js";
import type { Site } from "../rig/site.js";

export interface Span {
  fromMs: number;
  untilMs: number;
}

export interface FakeClock {
  offsetS: number;
  /** Positive is fast. */
  ratePpm: number;
}

/** A stamp is cut to whole microseconds by the interpreter, and again when it is printed. */
const STAMP_ROUNDING_MS = 0.002;
const WALL_READING_MS = 50;
const ERA_READINGS = 2000;

export function faketimeEnvironment({ offsetS, ratePpm }: FakeClock): NodeJS.ProcessEnv {
  // The wrapper knows where its library is. Running under it would hide the board's process id.
  const library = execFileSync("faketime", ["-f", "+0", "printenv", "LD_PRELOAD"]);
  return {
    LD_PRELOAD: `${library}`.trim(),
    FAKETIME: `${offsetS < 0 ? "" : "+"}${offsetS} x${1 + ratePpm / 1e6}`,
  };
}

export function overlap(spans: Span[]): Span {
  const fromMs = spans.reduce((most, span) => Math.max(most, span.fromMs), -Infinity);
  const untilMs = spans.reduce((least, span) => Math.min(least, span.untilMs), Infinity);
  if (fromMs > untilMs + STAMP_ROUNDING_MS) {
    throw new Error("The host's clock was set during the run, so the truth is unknown.");
  }
  return { fromMs, untilMs };
}

/** The wall clock minus `performance.now()`. */
export function measureWallOffset(): Span {
  const spans: Span[] = [];
  for (const endMs = performance.now() + WALL_READING_MS; performance.now() < endMs; ) {
    const beforeMs = performance.now();
    const wallMs = Date.now();
    spans.push({ fromMs: wallMs - performance.now(), untilMs: wallMs + 1 - beforeMs });
  }
  return overlap(spans);
}

/** The running era's time minus `performance.now()`. Both count on one oscillator. */
export async function measureEraOffset(site: Site): Promise<[era: number, offset: Span]> {
  const spans: Span[] = [];
  const eras = new Set<number>();
  while (spans.length < ERA_READINGS) {
    const beforeMs = performance.now();
    const { nowMs, era } = await site.ask<{ nowMs: number; era: number }>("/api/status");
    spans.push({ fromMs: nowMs - performance.now(), untilMs: nowMs - beforeMs });
    eras.add(era);
  }
  if (eras.size > 1) throw new Error("The gateway began an era of its own accord.");
  return [[...eras][0], overlap(spans)];
}

/**
 * Starts to watch how far an era can move against `performance.now()`: by what a time daemon slews
 * the one, and by what the gateway steers the other. The result widens an offset by that much.
 */
export async function watchEraMovement(site: Site): Promise<(offset: Span) => Span> {
  const { dateConfirmed } = await site.ask<{ dateConfirmed: boolean | null }>("/api/status");
  const steeringPpm = dateConfirmed === false ? 0 : STEERING_PPM_MAX;
  const ticks = new NodeTicks();
  const startMs = performance.now();
  return ({ fromMs, untilMs }) => {
    const endMs = performance.now();
    const slewedMs = Math.abs(ticks.atStamp(endMs) - ticks.atStamp(startMs) - (endMs - startMs));
    const movedMs = slewedMs + ((endMs - startMs) * steeringPpm) / 1e6;
    return { fromMs: fromMs - movedMs, untilMs: untilMs + movedMs };
  };
}

/** `performance.now()` at a stamp. libfaketime's rate counts from when the process `started`. */
export function monotonicAt(stampMs: number, clock: FakeClock, started: Span, wall: Span): Span {
  const rate = 1 + clock.ratePpm / 1e6;
  const corners = [started.fromMs, started.untilMs].flatMap((startMs) =>
    [wall.fromMs, wall.untilMs].map(
      (wallMs) => startMs + (stampMs - clock.offsetS * 1000 - wallMs - startMs) / rate,
    ),
  );
  return {
    fromMs: Math.min(...corners) - STAMP_ROUNDING_MS,
    untilMs: Math.max(...corners) + STAMP_ROUNDING_MS,
  };
}
