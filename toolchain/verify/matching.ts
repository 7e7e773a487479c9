/**
 * Finds the stamps of one pulse without reading the times in them. The host asks all boards for
 * their new stamps, and starts the next round only when all have answered. A pulse that it orders
 * lies between two rounds. One from outside may fall within a round, and so shows in two at most.
 */

/** One board's view of one pulse's rising edge. */
export interface EdgeReading {
  nowUs: number;
  /** A peer has none. */
  bounds?: { earliestUs: number; latestUs: number; era: number };
  /** How long the wire stayed high, on the bare oscillator. */
  widthUs: number;
}

/** For each board, its stamps from a span that holds one pulse. */
export type Sighting = EdgeReading[][];

const PULSE_ROUNDS_MAX = 2;
/** Two RC oscillators may each be 10% out. */
const WIDTH_RATIO_MAX = 1.25;
const WIDTH_SLACK_US = 100;

/** Undefined unless every board saw just one pulse. Widths expose a glitch in a missed one's place. */
export function matchPulse(sighting: Sighting): EdgeReading[] | undefined {
  if (sighting.some((stamps) => stamps.length !== 1)) return undefined;
  const widthsUs = sighting.map(([{ widthUs }]) => widthUs);
  const isOneWidth =
    Math.max(...widthsUs) <= Math.min(...widthsUs) * WIDTH_RATIO_MAX + WIDTH_SLACK_US;
  return isOneWidth ? sighting.flat() : undefined;
}

/** Gathers the rounds of an outside source into sightings, which an empty round parts. */
export class RoundJoiner {
  #rounds: Sighting[] = [];
  #isCrowded = false;

  /** "crowded" stands for more busy rounds in a row than one pulse can explain. */
  add(round: Sighting): Sighting | "crowded" | undefined {
    if (round.some((stamps) => stamps.length > 0)) {
      if (this.#rounds.push(round) <= PULSE_ROUNDS_MAX) return undefined;
      this.#rounds = [];
      this.#isCrowded = true;
      return "crowded";
    }
    const rounds = this.#rounds.splice(0);
    // The tail of a crowd may be parts of two pulses.
    const isTail = this.#isCrowded;
    this.#isCrowded = false;
    if (isTail || rounds.length === 0) return undefined;
    return round.map((_, board) => rounds.flatMap((each) => each[board]));
  }
}
