/**
 * Judges which requests and wills are news of a board. An outside broker, or a bridge to it, may
 * deliver old ones, and does not say which connection a will is from.
 */
import { DEFAULT_INTERVAL_MS } from "../../firmware/core/wire.js";
import { BOARDS_MAX } from "../services/fleet/fleet.js";
import { parseLeave } from "../services/messages.js";
import type { Exchange } from "../services/time-service.js";

export interface PresenceSink {
  record(id: string, exchange: Exchange): void;
  leave(id: string, payload: string): void;
}

interface Board {
  /** The newest request of the boot that is known to be running. */
  proven?: Exchange;
  /** A request that may be a replay. It is recorded if its boot goes on. */
  unproven?: Exchange;
  /** The boot has had one connection only, so a will can be from no other. */
  isUnbroken: boolean;
  nextDueMs: number;
}

/** A gap between requests is at most twice the one before it, or a quarter over the interval. */
const GAP_GROWTH_MAX = 2;
const WILL_WAIT_MS_MIN = 1.5 * DEFAULT_INTERVAL_MS;

export class Presence {
  /** Longest unheard first. */
  readonly #boards = new Map<string, Board>();
  readonly #doubtedWills = new Map<string, string>();
  readonly #firstEra: number;
  readonly #sink: PresenceSink;

  /** No board can have had `firstEra` or a later one before this gateway started. */
  constructor(firstEra: number, sink: PresenceSink) {
    this.#firstEra = firstEra;
    this.#sink = sink;
  }

  takeExchange(id: string, exchange: Exchange): void {
    const board = this.#touch(id);
    const { request, received } = exchange;
    const { proven, unproven } = board;
    const follows = unproven?.request.boot === request.boot;
    const isNews =
      proven?.request.boot === request.boot ||
      (request.atSend === undefined
        ? follows && request.sequence > unproven.request.sequence
        : request.atSend.era >= this.#firstEra && request.atSend.era <= received.era);
    if (!isNews) {
      board.unproven = exchange;
      return;
    }
    if (follows) this.#admit(id, board, unproven);
    this.#admit(id, board, exchange);
  }

  takeLeave(id: string, payload: string): void {
    const leave = parseLeave(payload);
    const board = this.#boards.get(id);
    if (leave === undefined || board === undefined) return this.#sink.leave(id, payload);
    if (leave.sleepMs !== undefined) {
      // A sleeper may wake, ask once and say goodbye. That shows no board alive.
      if (board.unproven?.request.boot === leave.boot) this.#admit(id, board, board.unproven);
    } else if (board.proven?.request.boot === leave.boot) {
      if (!board.isUnbroken) return void this.#doubtedWills.set(id, payload);
      board.isUnbroken = false;
    }
    this.#sink.leave(id, payload);
  }

  /** A doubted will counts once the board's next request is overdue. */
  sweep(monotonicMs: number): void {
    for (const [id, payload] of this.#doubtedWills) {
      if (monotonicMs < (this.#boards.get(id)?.nextDueMs ?? 0)) continue;
      this.#doubtedWills.delete(id);
      this.#sink.leave(id, payload);
    }
  }

  #admit(id: string, board: Board, exchange: Exchange): void {
    if (board.unproven === exchange) board.unproven = undefined;
    this.#sink.record(id, exchange);
    const { request, received } = exchange;
    const previous = board.proven?.request.boot === request.boot ? board.proven : undefined;
    if (request.sequence <= (previous?.request.sequence ?? 0)) return;
    // A board that has reconnected reports `holdover`, or skips a number.
    board.isUnbroken =
      previous === undefined
        ? request.sequence === 1
        : board.isUnbroken &&
          request.status === "synced" &&
          request.sequence === previous.request.sequence + 1;
    const gapMs = received.monotonicMs - (previous?.received ?? received).monotonicMs;
    board.nextDueMs = received.monotonicMs + Math.max(GAP_GROWTH_MAX * gapMs, WILL_WAIT_MS_MIN);
    board.proven = exchange;
    this.#doubtedWills.delete(id);
  }

  #touch(id: string): Board {
    const board = this.#boards.get(id) ?? { isUnbroken: false, nextDueMs: 0 };
    this.#boards.delete(id);
    this.#boards.set(id, board);
    if (this.#boards.size > BOARDS_MAX) {
      const [longestUnheardId] = this.#boards.keys();
      this.#boards.delete(longestUnheardId);
    }
    return board;
  }
}
