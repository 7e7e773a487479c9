/** The one-way delays between a board and the broker. The caller keeps segments in order. */
import type { Random, Range } from "./random.js";
import { rowAt, type Trace } from "./trace.js";

/** Up is from the board to the broker. */
export type Direction = "up" | "down";

/** The terms add up. A term is off when its size or its chance is 0. */
export interface DelayModel {
  kind: "model";
  /** The least delay each way, drawn once. */
  floorMs: Range;
  /** How much longer the way up is than the way down. It may be negative. */
  asymmetryMs: number;
  /** The mean of an exponential delay, which often comes close to the floor. */
  jitterMs: number;
  /** The median of a log-normal delay, which seldom comes close to the floor. */
  softJitterMs: number;
  /** A rare log-normal delay. */
  tail: { chance: number; medianMs: number };
  /** A lost segment arrives `retransmitMs` late, and twice as late for each further loss. */
  loss: { chance: number; retransmitMs: number };
  /** Spells in which one direction's queue is full. All three figures are means. */
  congestion: { gapMs: number; spellMs: number; queueMs: number };
  /** The radio sleeps between beacons, so a segment on its way down waits for the next. */
  beaconMs: number;
  /** Spells, of mean length `stayMs`, on an access point that raises both floors. */
  roaming: { stayMs: number; extraMs: Range };
}

export interface LinkSpec {
  delay: DelayModel | Trace;
  /** The chance that a write arrives in two segments. */
  splitChance: number;
  /** How long Nagle's algorithm holds a board's write behind an unanswered one. 0 is off. */
  nagleStallMs: number;
  /** How long joining Wi-Fi takes, drawn for each join. */
  joinMs?: Range;
}

export interface Link {
  /**
   * The delay of a segment sent at a true time, counted from the start of the run. A radio that
   * `isDozing` waits for beacons on any modelled link.
   */
  delayMs(direction: Direction, sentMs: number, isDozing?: boolean): number;
}

/** The usual interval of an access point. */
export const BEACON_MS = 102.4;
const SOFT_JITTER_SIGMA = 0.55;
const TAIL_SIGMA = 1;
/** Losses come in bursts, so a retransmission is at more risk than a first try. */
const REPEAT_LOSS_CHANCE = 0.3;
const RETRANSMIT_DOUBLINGS_MAX = 6;
/** Boards upload more than they download. */
const CONGESTED_UP_CHANCE = 2 / 3;
/** Other traffic sometimes has the radio awake already. */
const AWAKE_CHANCE = 0.1;

export function createLink({ delay }: LinkSpec, random: Random): Link {
  return delay.kind === "trace" ? tracedLink(delay) : new ModelledLink(delay, random);
}

function tracedLink(trace: Trace): Link {
  return {
    delayMs: (direction, sentMs) =>
      (direction === "up" ? trace.upMs : trace.downMs)[rowAt(trace, sentMs)],
  };
}

/** Gaps and spells in turn. They have their own stream, so traffic does not move them. */
class Spells<Value> {
  private value: Value | undefined;
  private endMs: number;

  constructor(
    private readonly random: Random,
    private readonly gapMs: number,
    private readonly spellMs: number,
    private readonly drawValue: (random: Random) => Value,
  ) {
    this.endMs = spellMs > 0 ? this.drawLengthMs(gapMs) : Infinity;
  }

  /** Undefined in a gap. */
  valueAt(trueMs: number): Value | undefined {
    while (trueMs >= this.endMs) {
      this.value = this.value === undefined ? this.drawValue(this.random) : undefined;
      this.endMs += this.drawLengthMs(this.value === undefined ? this.gapMs : this.spellMs);
    }
    return this.value;
  }

  private drawLengthMs(meanMs: number): number {
    return meanMs * this.random.between(0.25, 1.75);
  }
}

class ModelledLink implements Link {
  private readonly floorMs: Record<Direction, number>;
  private readonly streams: Record<Direction, Random>;
  private readonly beaconPhaseMs: number;
  private readonly congested: Spells<Direction>;
  private readonly roamingExtraMs: Spells<number>;

  constructor(
    private readonly model: DelayModel,
    random: Random,
  ) {
    const { asymmetryMs, congestion, roaming } = model;
    const constants = random.fork("constants");
    const floorMs = constants.draw(model.floorMs);
    this.floorMs = {
      up: floorMs + Math.max(asymmetryMs, 0),
      down: floorMs + Math.max(-asymmetryMs, 0),
    };
    this.beaconPhaseMs = constants.between(0, model.beaconMs || BEACON_MS);
    this.streams = { up: random.fork("up"), down: random.fork("down") };
    this.congested = new Spells(
      random.fork("congestion"),
      congestion.gapMs,
      congestion.spellMs,
      (stream) => (stream.chance(CONGESTED_UP_CHANCE) ? "up" : "down"),
    );
    this.roamingExtraMs = new Spells(
      random.fork("roaming"),
      roaming.stayMs,
      roaming.stayMs,
      (stream) => stream.draw(roaming.extraMs),
    );
  }

  delayMs(direction: Direction, sentMs: number, isDozing = false): number {
    const { jitterMs, softJitterMs, tail, loss, congestion } = this.model;
    const beaconMs = this.model.beaconMs || (isDozing ? BEACON_MS : 0);
    const random = this.streams[direction];
    let delayMs = this.floorMs[direction] + (this.roamingExtraMs.valueAt(sentMs) ?? 0);
    if (direction === "down" && beaconMs > 0 && !random.chance(AWAKE_CHANCE)) {
      delayMs += beaconMs - ((sentMs + this.beaconPhaseMs) % beaconMs);
    }
    delayMs += random.exponential(jitterMs);
    if (softJitterMs > 0) delayMs += random.logNormal(softJitterMs, SOFT_JITTER_SIGMA);
    if (random.chance(tail.chance)) delayMs += random.logNormal(tail.medianMs, TAIL_SIGMA);
    if (this.congested.valueAt(sentMs) === direction) {
      delayMs += random.exponential(congestion.queueMs);
    }
    if (random.chance(loss.chance)) {
      let doublings = 0;
      while (doublings < RETRANSMIT_DOUBLINGS_MAX && random.chance(REPEAT_LOSS_CHANCE)) doublings++;
      delayMs += loss.retransmitMs * 2 ** doublings;
    }
    return delayMs;
  }
}
