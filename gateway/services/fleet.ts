import { DEFAULT_INTERVAL_MS } from "../../firmware/core/wire.js";
import { auditExchange } from "./audit.js";
import { BootHistory } from "./boot-history.js";
import type { Stamp } from "./era-clock.js";
import { parseLeave } from "./messages.js";
import type { NodeRow, SyncSample } from "./node-row.js";
import type { Exchange } from "./time-service.js";

interface Board {
  row: NodeRow;
  boots: BootHistory;
  /** The monotonic time after which silence means offline. */
  silentAfterMs: number;
}

export interface FleetChanges {
  rows: NodeRow[];
  removedIds: string[];
}

export const BOARDS_MAX = 20_000;
const INTERVALS_UNTIL_SILENT = 4;

/** What the gateway knows of each board. Rows are live: copy one to keep it. */
export class Fleet {
  readonly counts = { stale: 0, malformedLeaves: 0, untracked: 0, auditFailures: 0 };
  readonly #boards = new Map<string, Board>();
  /** Longest offline first. */
  readonly #offlineIds = new Set<string>();
  readonly #changedRows = new Set<NodeRow>();
  readonly #removedIds = new Set<string>();
  readonly #boardsMax: number;

  /** When full it forgets the board longest offline. With none, a new board gets no row. */
  constructor(boardsMax = BOARDS_MAX) {
    this.#boardsMax = boardsMax;
  }

  rows(): NodeRow[] {
    return Array.from(this.#boards.values(), (board) => board.row);
  }

  row(id: string): NodeRow | undefined {
    return this.#boards.get(id)?.row;
  }

  /** Audits an answered request. Returns the sample that it completes, if any. */
  recordExchange(id: string, exchange: Exchange): SyncSample | undefined {
    const board = this.#boards.get(id) ?? this.#add(id);
    if (board === undefined) {
      this.counts.untracked += 1;
      return undefined;
    }
    const news = board.boots.admit(exchange);
    if (news === undefined) {
      this.counts.stale += 1;
      return undefined;
    }

    const { request, received } = exchange;
    const { atSend } = request;
    const { row } = board;
    const audit = auditExchange(id, exchange, news.previous);
    row.status = request.status;
    row.online = true;
    row.boundMs = atSend === undefined ? null : (atSend.latestUs - atSend.earliestUs) / 2000;
    row.driftPpm = request.status === "unsynced" ? null : request.driftPpb / 1000;
    row.rttMs = request.answeredSequence === 0 ? null : request.roundTripUs / 1000;
    row.lastHeardMs = received.timeMs;
    row.era = atSend?.era ?? null;
    row.errorMs = audit.sample?.errorMs ?? (atSend === undefined ? null : row.errorMs);
    row.provenErrorMs = audit.provenErrorMs ?? null;
    row.auditFailures += audit.failures;
    row.droppedReplies = request.droppedReplies;
    row.clash = board.boots.clashesAt(received.monotonicMs);
    row.asleepUntilMs = null;
    this.counts.auditFailures += audit.failures;

    // The wire does not carry the board's interval, so its last gap stands in for a longer one.
    const gapMs = received.monotonicMs - (news.previous?.received ?? received).monotonicMs;
    board.silentAfterMs =
      received.monotonicMs + INTERVALS_UNTIL_SILENT * Math.max(gapMs, DEFAULT_INTERVAL_MS);
    this.#offlineIds.delete(id);
    this.#changedRows.add(row);
    return audit.sample;
  }

  /** Takes a will or a goodbye. Only one from the board's current boot counts. */
  recordLeave(id: string, payload: string, received: Stamp): void {
    const leave = parseLeave(payload);
    if (leave === undefined) {
      this.counts.malformedLeaves += 1;
      return;
    }
    const board = this.#boards.get(id);
    if (board?.boots.currentBoot !== leave.boot || board.row.asleepUntilMs !== null) {
      this.counts.stale += 1;
      return;
    }
    // A will comes from the broker: the board itself was not heard.
    if (leave.sleepMs !== undefined) {
      board.row.lastHeardMs = received.timeMs;
      if (leave.sleepMs > 0) board.row.asleepUntilMs = received.timeMs + leave.sleepMs;
    }
    this.#markOffline(board.row);
  }

  /** Call it about once a second: a will can be lost, and a clash ends without a message. */
  sweep(monotonicMs: number): void {
    for (const { row, boots, silentAfterMs } of this.#boards.values()) {
      if (row.online && monotonicMs > silentAfterMs) this.#markOffline(row);
      if (row.clash && !boots.clashesAt(monotonicMs)) {
        row.clash = false;
        this.#changedRows.add(row);
      }
    }
  }

  /** What changed since the last call. */
  takeChanges(): FleetChanges {
    const changes = { rows: [...this.#changedRows], removedIds: [...this.#removedIds] };
    this.#changedRows.clear();
    this.#removedIds.clear();
    return changes;
  }

  #markOffline(row: NodeRow): void {
    row.online = false;
    this.#offlineIds.add(row.id);
    this.#changedRows.add(row);
  }

  #add(id: string): Board | undefined {
    if (this.#boards.size >= this.#boardsMax && !this.#forgetLongestOffline()) return undefined;
    const board = { row: emptyRow(id), boots: new BootHistory(), silentAfterMs: 0 };
    this.#boards.set(id, board);
    this.#removedIds.delete(id);
    return board;
  }

  #forgetLongestOffline(): boolean {
    const [id] = this.#offlineIds;
    const row = this.row(id);
    if (row === undefined) return false;
    this.#boards.delete(id);
    this.#offlineIds.delete(id);
    this.#changedRows.delete(row);
    this.#removedIds.add(id);
    return true;
  }
}

function emptyRow(id: string): NodeRow {
  return {
    id,
    status: "unsynced",
    online: false,
    boundMs: null,
    driftPpm: null,
    rttMs: null,
    lastHeardMs: 0,
    era: null,
    errorMs: null,
    auditFailures: 0,
    provenErrorMs: null,
    droppedReplies: 0,
    clash: false,
    asleepUntilMs: null,
  };
}
