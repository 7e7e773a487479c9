/**
 * Boards that kept running while the host was off know how long that was. The first to ask may
 * advance an unconfirmed date, so that it is not dragged back. Those that follow can outvote it.
 */
import { HORIZON_MS } from "../../firmware/core/limits.js";
import { REPLY_TIMEOUT_MS } from "../../firmware/core/wire.js";
import type { SyncRequest } from "./messages.js";

const WITNESSES_MAX = 15;
/** Each move ends an era. A second lets a board correct a replay of its own. */
const MOVES_PER_BOARD_MAX = 2;

/** A board's reading, as leads over the time that this run would serve if no board had spoken. */
interface Testimony {
  earliestMs: number;
  nowMs: number;
  latestMs: number;
}

export interface Handover {
  /** Boards of these eras count. */
  fromEra: number;
  untilEra: number;
  servedMsMax: number;
  /** The last era's time as this run began, if the raw clock ran through. */
  ranOnMs: number | undefined;
  /** This run's first time. */
  startMs: number;
}

export class DateWitnesses {
  readonly #handover: Handover;
  readonly #byId = new Map<string, Testimony>();
  readonly #movesById = new Map<string, number>();

  constructor(handover: Handover) {
    this.#handover = handover;
  }

  /** After the horizon, no board has bounds from before the start. */
  isOpen(runMs: number): boolean {
    return this.#byId.size < WITNESSES_MAX && runMs < HORIZON_MS;
  }

  /** The time to move to from `timeMs`, if the boards put it more than `marginMs` out. */
  hear(
    id: string,
    request: SyncRequest,
    runMs: number,
    timeMs: number,
    marginMs: number,
  ): number | undefined {
    const moves = this.#movesById.get(id) ?? 0;
    if (moves === MOVES_PER_BOARD_MAX) return undefined;
    const unaidedMs = this.#handover.startMs + runMs;
    const testimony = this.#testimonyOf(request, unaidedMs, runMs);
    // A replay reads earlier than the request that it copies.
    if (!testimony || testimony.nowMs <= (this.#byId.get(id)?.nowMs ?? -Infinity)) return undefined;
    this.#byId.set(id, testimony);
    const leadMs = timeMs - unaidedMs;
    const isBehind = this.#median("earliestMs") > leadMs + marginMs;
    // A reading is as old as its request, which a board gives up on in the end.
    const isAhead = Math.max(this.#median("latestMs"), 0) < leadMs - REPLY_TIMEOUT_MS;
    if (!isBehind && !isAhead) return undefined;
    this.#movesById.set(id, moves + 1);
    return unaidedMs + Math.max(this.#median("nowMs"), 0);
  }

  #testimonyOf(
    { atSend, atReceipt }: SyncRequest,
    unaidedMs: number,
    runMs: number,
  ): Testimony | undefined {
    const { fromEra, untilEra, servedMsMax, ranOnMs } = this.#handover;
    if (!atSend || atSend.era < fromEra || atSend.era > untilEra) return undefined;
    if (atSend.earliestUs / 1000 > servedMsMax + HORIZON_MS) return undefined;
    const sinceReplyMs =
      atReceipt?.era === atSend.era ? (atSend.nowUs - atReceipt.nowUs) / 1000 : Infinity;
    const limitMs =
      ranOnMs !== undefined && atSend.era === untilEra
        ? ranOnMs + runMs
        : servedMsMax + Math.min(sinceReplyMs, HORIZON_MS);
    const leadOf = (timeUs: number): number => Math.min(timeUs / 1000, limitMs) - unaidedMs;
    return {
      earliestMs: leadOf(atSend.earliestUs),
      nowMs: leadOf(atSend.nowUs),
      latestMs: leadOf(atSend.latestUs),
    };
  }

  /** The lower of a tie: a board notices its own clock going back, and not its going forward. */
  #median(field: keyof Testimony): number {
    const sorted = Array.from(this.#byId.values(), (each) => each[field]).sort((a, b) => a - b);
    return sorted[(sorted.length - 1) >> 1];
  }
}
