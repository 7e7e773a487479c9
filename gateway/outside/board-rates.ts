import type { Logger } from "pino";
import { Bucket } from "../broker/allowance.js";
import { DEFAULT_LIMITS } from "../services/broker-rules/limits.js";
import { type RefusalCounts, Refusals } from "../broker/refusals.js";
import { BOARDS_MAX } from "../services/fleet/fleet.js";

interface Board {
  sender: { login: string; address: undefined };
  request: Bucket;
  event: Bucket;
}

/** Holds each id on an outside broker to the rates that a login has on the embedded one. */
export class BoardRates {
  readonly excesses: RefusalCounts["excesses"] = {};
  /** When it is full, the id first heard starts afresh. */
  readonly #boards = new Map<string, Board>();
  readonly #refusals: Refusals;

  constructor(log: Logger) {
    this.#refusals = new Refusals({ refusedLogins: 0, drops: {}, excesses: this.excesses }, log);
  }

  admits(id: string, kind: "request" | "event"): boolean {
    const board = this.#boards.get(id) ?? this.#add(id);
    if (board[kind].take()) return true;
    this.#refusals.excess(board, `${kind}-rate`);
    return false;
  }

  #add(id: string): Board {
    const [firstId] = this.#boards.keys();
    if (this.#boards.size >= BOARDS_MAX) this.#boards.delete(firstId);
    const board = {
      sender: { login: id, address: undefined },
      request: new Bucket(DEFAULT_LIMITS.requestRate),
      event: new Bucket(DEFAULT_LIMITS.eventRate),
    };
    this.#boards.set(id, board);
    return board;
  }
}
