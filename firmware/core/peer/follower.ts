/**
 * Lamport's physical clock: the raw clock plus an offset (IR1′), which a neighbour's stamp can only
 * raise (IR2′). Taking the largest stamp would let one wild clock drag everyone, so a time that is
 * worth keeping refuses a far later one. A new board has no such time, and can join any group.
 */
import type { Status } from "../api.js";
import { type Emitter, emit } from "../events.js";
import { STEERED } from "../timekeeper.js";
import type { PeerPort } from "./port.js";

/** A board is in holdover once it has agreed with nobody for this many periods. */
const SILENT_PERIODS_MAX = 3;

export const IGNORED = 0;
export const FOLLOWED = 1;
/** Followed, but into another group's time. */
export const LEAPT = 2;
export const REFUSED = 3;

export interface Offset {
  /** Until this is set nobody can read the clock, and so the offset may still fall. */
  hasTime: boolean;
  /** The offset, which only a step changes. */
  steppedMs: number;
}

export interface Follower extends Emitter, Offset {
  port: PeerPort;
  periodMs: number;
  jumpMaxMs: number;
  /** The oscillator's, as a fraction. */
  tolerance: number;
  /** When a neighbour last showed this clock's time. Never, for a board that has been alone. */
  agreedRawMs?: number;
}

export function timeAt(state: Offset, rawMs: number): number | undefined {
  return state.hasTime ? rawMs + state.steppedMs : undefined;
}

export function rawWhen(state: Offset, timeMs: number): number | undefined {
  return state.hasTime ? timeMs - state.steppedMs : undefined;
}

export function peerStatus(state: Follower): Status {
  return !state.hasTime
    ? "unsynced"
    : state.port.rawMs() - (state.agreedRawMs ?? -Infinity) > SILENT_PERIODS_MAX * state.periodMs
      ? "holdover"
      : "synced";
}

/** Shows the time that was heard. If there was none, this board's begins, at `firstMs`. */
export function startTime(state: Follower, firstMs: number): void {
  if (state.agreedRawMs === undefined) state.steppedMs = firstMs - state.port.rawMs();
  state.hasTime = true;
  if (peerStatus(state) === "synced") emit(state, "sync");
  emit(state, STEERED);
}

/** A neighbour's clock reads at least `theirMs` now. */
export function follow(state: Follower, theirMs: number): number {
  const rawMs = state.port.rawMs();
  const ownMs = rawMs + state.steppedMs;
  const aheadMs = theirMs - ownMs;
  const isAlone = state.agreedRawMs === undefined;
  // Sound clocks drift apart during an outage, however long it is.
  const apartMsMax = state.jumpMaxMs + 2 * state.tolerance * (rawMs - (state.agreedRawMs ?? rawMs));
  // Of two old times a new board takes the earlier, since a wild clock is the one ahead.
  const startsOver =
    !state.hasTime && (isAlone || (aheadMs < -apartMsMax && theirMs > state.jumpMaxMs));
  if (!startsOver) {
    if (aheadMs < -apartMsMax) return IGNORED;
    if (aheadMs > apartMsMax && !isAlone && ownMs > state.jumpMaxMs) return REFUSED;
  }

  const wasSynced = peerStatus(state) === "synced";
  state.agreedRawMs = rawMs;
  if (startsOver || aheadMs > 0) state.steppedMs += aheadMs;
  if (!state.hasTime) return FOLLOWED;
  if (aheadMs > 0) {
    emit(state, "step", aheadMs);
    emit(state, STEERED);
  }
  if (!wasSynced) emit(state, "sync");
  return aheadMs > apartMsMax ? LEAPT : FOLLOWED;
}
