import { DEFAULT_INTERVAL_MS, RESTART_NOTICE } from "../../../firmware/core/wire.js";
import type { AppReport } from "./app-report.js";
import { Apps } from "./apps.js";
import { auditExchange, tripMsOf } from "./audit.js";
import { BootHistory } from "./boot-history.js";
import { Diagnoses } from "./diagnoses.js";
import type { GatewayTime } from "../era-clock.js";
import {
  type ErrorBound,
  errorBoundOf,
  errorMsUntil,
  holdMsOf,
  RENEWAL_LEAD_MS,
} from "./error-bound.js";
import { parseLeave } from "../messages.js";
import type { Condition, NodeRow, SyncSample } from "./node-row.js";
import { Reboots } from "./reboots.js";
import { type Skew, worstSkew } from "./skew.js";
import { type Exchange, heldUsOf } from "../time-service.js";
import { findStep, NOT_RECORDED, type TimelineEvent } from "./timeline.js";

interface Board {
  row: NodeRow;
  boots: BootHistory;
  /** The monotonic time after which silence means offline, or overdue for a sleeper. */
  silentAfterMs: number;
  /** Its last word was a goodbye, so its next boot is no surprise. */
  hasSaidGoodbye: boolean;
  /** When this run began, until a board of an earlier one is heard or has been silent for too long. */
  awaitedSinceMs: number | undefined;
  /** Of its last request. It outlasts an outage, which changes nothing on the board. */
  bound: ErrorBound | undefined;
}

/** Hears what is worth keeping. It is called in the middle of a request, so it only queues. */
export interface FleetRecorder {
  addSample(sample: SyncSample, driftPpm: number): void;
  /** Without `era`, the event's time is of the present one. */
  addEvent(id: string, event: TimelineEvent, era?: number): void;
}

export interface FleetChanges {
  rows: NodeRow[];
  removedIds: string[];
}

export const BOARDS_MAX = 20_000;
const INTERVALS_UNTIL_SILENT = 4;
/** A sleeper needs time to join the network, and its sleep oscillator may be a tenth slow. */
const WAKE_GRACE_MS = 30_000;
const SLEEP_STRETCH_MAX = 1.12;

/** What the gateway knows of each board. Rows are live: copy one to keep it. */
export class Fleet {
  readonly counts = { stale: 0, malformedLeaves: 0, untracked: 0, auditFailures: 0 };
  readonly apps = new Apps((row) => this.#review(row));
  readonly diagnoses = new Diagnoses(
    (row) => this.#changedRows.add(row),
    (row) => this.apps.isThrowing(row),
  );
  recorder: FleetRecorder | undefined;
  readonly #boards = new Map<string, Board>();
  readonly #reboots = new Reboots((row) => this.#review(row));
  /** Longest offline first. */
  readonly #offlineIds = new Set<string>();
  #changedRows = new Set<NodeRow>();
  readonly #removedIds = new Set<string>();
  readonly #boardsMax: number;
  #era: number | undefined;
  /** Undefined when it has to be worked out again. */
  #skew: Skew | null | undefined;
  /** The gateway's time minus monotonic time, at the last request. */
  #anchorMs = 0;

  /** When full it forgets the board longest offline. With none, a new board gets no row. */
  constructor(boardsMax = BOARDS_MAX) {
    this.#boardsMax = boardsMax;
  }

  get size(): number {
    return this.#boards.size;
  }

  rows(): NodeRow[] {
    return Array.from(this.#boards.values(), (board) => board.row);
  }

  row(id: string): NodeRow | undefined {
    return this.#boards.get(id)?.row;
  }

  /** Puts the row among the next changes, if there is such a board. */
  repeatRow(id: string): void {
    const row = this.row(id);
    if (row) this.#changedRows.add(row);
  }

  /**
   * Lists the boards that an earlier run knew. None counts as online until it is heard, but nor
   * does its timeline say offline until it has had the time to come back.
   */
  restore(rows: NodeRow[], now: Omit<GatewayTime, "era">): void {
    for (const saved of rows.toSorted((one, other) => one.lastHeardMs - other.lastHeardMs)) {
      const board = this.#boards.has(saved.id) ? undefined : this.#add(saved.id);
      if (board === undefined) continue;
      const { row } = board;
      Object.assign(row, saved, { online: false, clash: false, diagnoses: [] });
      Object.assign(row, { reboots: 0, rebootedMs: null });
      if (row.condition === "asleep" && row.asleepUntilMs !== null) {
        const leftMs = overdueAfterMs(row.asleepUntilMs - row.lastHeardMs);
        board.silentAfterMs = now.monotonicMs + (row.lastHeardMs - now.timeMs) + leftMs;
      }
      const wasAway = row.condition === "asleep" || row.condition === "overdue";
      if (!wasAway) {
        if (row.condition !== "offline") row.conditionSinceMs = now.timeMs;
        row.condition = "offline";
        board.awaitedSinceMs = now.timeMs;
        board.silentAfterMs = now.monotonicMs + INTERVALS_UNTIL_SILENT * DEFAULT_INTERVAL_MS;
      }
      this.#markOffline(row, row.condition, now.timeMs);
      const condition = wasAway ? row.condition : NOT_RECORDED;
      this.recorder?.addEvent(row.id, { atMs: now.timeMs, kind: "condition", condition });
    }
  }

  /** It is worked out at most once between sweeps, however often the status is read. */
  skew({ era, timeMs }: Omit<GatewayTime, "monotonicMs">): Skew | null {
    this.noteEra(era);
    if (this.#skew === undefined) this.#skew = worstSkew(this.rows(), timeMs);
    return this.#skew;
  }

  /** In a new era the truth has moved, and no board follows it until its next exchange. */
  noteEra(era: number): void {
    if (era === this.#era) return;
    this.#era = era;
    this.#skew = undefined;
    for (const { row } of this.#boards.values()) {
      if (row.errorBoundMs !== null) this.#changedRows.add(row);
      row.errorBoundMs = row.errorBoundUntilMs = null;
    }
  }

  /** Audits an answered request. Returns the sample that it completes, if any. */
  recordExchange(id: string, exchange: Exchange): SyncSample | undefined {
    const board = this.#boards.get(id) ?? this.#add(id);
    if (board === undefined) {
      this.counts.untracked += 1;
      return undefined;
    }
    const hadBoot = board.boots.currentBoot !== undefined;
    const news = board.boots.admit(exchange);
    if (news === undefined) {
      this.counts.stale += 1;
      return undefined;
    }

    const { request, received } = exchange;
    const { atSend } = request;
    const { row } = board;
    const audit = auditExchange(id, exchange, news.previous);
    const record = (event: TimelineEvent, { era } = received): void =>
      this.recorder?.addEvent(id, event, era);
    const step = findStep(exchange, news.previous);
    if (step !== undefined) record(step, news.previous?.received);
    // A board that a restarted gateway meets has had replies, unless it has just booted too.
    if (news.previous === undefined && (hadBoot || request.answeredSequence === 0)) {
      record(this.#recordBoot(board, hadBoot, received));
    }
    board.hasSaidGoodbye = false;
    board.awaitedSinceMs = undefined;
    if (audit.failures > 0) record({ atMs: received.timeMs, kind: "wrong-bound" });

    this.#anchorMs = received.timeMs - received.monotonicMs;
    row.status = request.status;
    row.online = true;
    row.boundMs = atSend === undefined ? null : (atSend.latestUs - atSend.earliestUs) / 2000;
    row.driftPpm = request.status === "unsynced" ? null : request.driftPpb / 1000;
    row.rttMs = request.answeredSequence === 0 ? null : tripMsOf(exchange, news.previous);
    row.lastHeardMs = received.timeMs;
    row.era = atSend?.era ?? null;
    row.errorMs = audit.sample?.errorMs ?? (atSend === undefined ? null : row.errorMs);
    row.provenErrorMs = audit.provenErrorMs ?? null;
    row.auditFailures += audit.failures;
    row.droppedReplies = request.droppedReplies;
    row.clash = board.boots.clashesAt(received.monotonicMs);
    // Two boards that take turns look like one that reboots.
    if (row.clash) this.#reboots.forget(row);
    row.asleepUntilMs = null;
    this.counts.auditFailures += audit.failures;
    this.#boundError(board, exchange, news.previous, audit.failures === 0 && !row.clash);

    // The wire does not carry the board's interval, so its last gap stands in for a longer one.
    const gapMs = received.monotonicMs - (news.previous?.received ?? received).monotonicMs;
    board.silentAfterMs =
      received.monotonicMs + INTERVALS_UNTIL_SILENT * Math.max(gapMs, DEFAULT_INTERVAL_MS);
    this.#offlineIds.delete(id);
    // A sweep may have found the board silent while its request was held.
    const answeredMs = received.timeMs + Math.floor(heldUsOf(exchange) / 1000);
    this.#enter(row, row.clash ? "id clash" : row.status, answeredMs);
    this.apps.noteRequest(row, request, news.previous?.request);
    this.diagnoses.record(row, audit, received.monotonicMs, this.#onlineCount);
    if (audit.sample !== undefined) this.recorder?.addSample(audit.sample, request.driftPpb / 1000);
    return audit.sample;
  }

  recordReport(id: string, report: AppReport, received: GatewayTime): void {
    const board = this.#boards.get(id);
    if (board?.boots.currentBoot === report.boot) this.apps.record(board.row, report, received);
    else this.apps.holdBack(id, report, received);
  }

  /** The board's next boots were asked for, and are no alarm. 0 withdraws that. */
  expectBoots(id: string, bootCount: number, monotonicMs: number): void {
    const row = this.row(id);
    if (row !== undefined) this.#reboots.expect(row, bootCount, monotonicMs);
  }

  /** The gateway itself was held up for so long, and could hear nobody. */
  excuseSilence(pauseMs: number): void {
    for (const board of this.#boards.values()) board.silentAfterMs += pauseMs;
  }

  /** Takes a will or a goodbye. Only one from the board's current boot counts. */
  recordLeave(id: string, payload: string, received: GatewayTime): void {
    if (payload === RESTART_NOTICE) return this.expectBoots(id, 1, received.monotonicMs);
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
      board.hasSaidGoodbye = true;
      if (leave.sleepMs > 0) {
        board.row.asleepUntilMs = received.timeMs + leave.sleepMs;
        board.silentAfterMs = received.monotonicMs + overdueAfterMs(leave.sleepMs);
      }
    }
    this.#markOffline(board.row, absenceOf(board.row), received.timeMs);
  }

  /** Call it about once a second: a will can be lost, and a clash ends without a message. */
  sweep(monotonicMs: number, timeMs = monotonicMs + this.#anchorMs): void {
    for (const board of this.#boards.values()) {
      const { row, boots, silentAfterMs, bound } = board;
      if (bound && timeMs + RENEWAL_LEAD_MS > (row.errorBoundUntilMs ?? Infinity)) {
        this.#renewErrorBound(row, bound, timeMs);
      }
      if (monotonicMs > silentAfterMs) {
        if (row.online) this.#markOffline(row, absenceOf(row), timeMs);
        else if (row.condition === "asleep") this.#enter(row, "overdue", timeMs);
        else if (board.awaitedSinceMs !== undefined)
          this.#giveUpOn(board, Math.min(board.awaitedSinceMs, timeMs));
      }
      if (row.clash && !boots.clashesAt(monotonicMs)) {
        row.clash = false;
        this.#enter(row, row.online ? row.status : absenceOf(row), timeMs);
        this.diagnoses.review(row.id);
      }
    }
    this.#skew = undefined;
    this.#reboots.sweep(monotonicMs);
    this.apps.sweep(monotonicMs);
    this.diagnoses.sweep(monotonicMs, this.#onlineCount);
  }

  /** What changed since the last call. */
  takeChanges(): FleetChanges {
    const changes = { rows: [...this.#changedRows], removedIds: [...this.#removedIds] };
    // A cleared set's old table points to its new one, and such a chain outlives minor collections.
    this.#changedRows = new Set();
    if (this.#removedIds.size > 0) this.#removedIds.clear();
    return changes;
  }

  get #onlineCount(): number {
    return this.#boards.size - this.#offlineIds.size;
  }

  /** Of a boot that began while the gateway was away, it cannot say whether anyone asked. */
  #recordBoot({ row, hasSaidGoodbye }: Board, hadBoot: boolean, at: GatewayTime): TimelineEvent {
    const { timeMs: atMs, monotonicMs } = at;
    if (this.#reboots.excuse(row, monotonicMs) || hasSaidGoodbye || !hadBoot) {
      return { atMs, kind: row.asleepUntilMs === null ? "boot" : "wake" };
    }
    this.#reboots.record(row, atMs, monotonicMs);
    return { atMs, kind: "boot", isUnasked: true };
  }

  #review(row: NodeRow): void {
    this.#changedRows.add(row);
    this.diagnoses.review(row.id);
  }

  #giveUpOn(board: Board, atMs: number): void {
    board.awaitedSinceMs = undefined;
    this.recorder?.addEvent(board.row.id, { atMs, kind: "condition", condition: "offline" });
  }

  #boundError(
    board: Board,
    exchange: Exchange,
    previous: Exchange | undefined,
    isSound: boolean,
  ): void {
    const { row } = board;
    const { atSend } = exchange.request;
    const { era, timeMs } = exchange.received;
    if (era > (this.#era ?? 0)) this.noteEra(era);
    const last = previous?.received.era === era ? board.bound : undefined;
    board.bound = undefined;
    row.errorBoundMs = row.errorBoundUntilMs = null;
    if (!isSound || era !== this.#era || atSend?.era !== era) return;
    board.bound = errorBoundOf(exchange, atSend, previous, last);
    if (board.bound.growth === undefined) row.errorBoundMs = board.bound.widthMs;
    else this.#renewErrorBound(row, board.bound, timeMs);
  }

  #renewErrorBound(row: NodeRow, bound: ErrorBound, timeMs: number): void {
    row.errorBoundUntilMs = Math.round(timeMs + holdMsOf(bound, timeMs));
    row.errorBoundMs = errorMsUntil(bound, row.errorBoundUntilMs);
    this.#changedRows.add(row);
  }

  #markOffline(row: NodeRow, condition: Condition, timeMs: number): void {
    row.online = false;
    this.#offlineIds.add(row.id);
    row.errorBoundMs = row.errorBoundUntilMs = null;
    this.#enter(row, condition, timeMs);
  }

  /** Marks the row as changed, whether or not its condition has. */
  #enter(row: NodeRow, condition: Condition, atMs: number): void {
    this.#changedRows.add(row);
    if (condition === row.condition) return;
    row.condition = condition;
    row.conditionSinceMs = atMs;
    this.recorder?.addEvent(row.id, { atMs, kind: "condition", condition });
  }

  #add(id: string): Board | undefined {
    if (this.#boards.size >= this.#boardsMax && !this.#forgetLongestOffline()) return undefined;
    const board = {
      row: emptyRow(id),
      boots: new BootHistory(),
      silentAfterMs: 0,
      hasSaidGoodbye: false,
      awaitedSinceMs: undefined,
      bound: undefined,
    };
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
    this.#reboots.forget(row);
    this.apps.forget(row);
    this.diagnoses.forget(id);
    this.#changedRows.delete(row);
    this.#removedIds.add(id);
    return true;
  }
}

function absenceOf({ clash, asleepUntilMs }: NodeRow): Condition {
  if (clash) return "id clash";
  return asleepUntilMs === null ? "offline" : "asleep";
}

function overdueAfterMs(sleepMs: number): number {
  return sleepMs * SLEEP_STRETCH_MAX + WAKE_GRACE_MS;
}

function emptyRow(id: string): NodeRow {
  const row: NodeRow = {
    id,
    status: "unsynced",
    online: false,
    boundMs: 0,
    errorBoundMs: 0,
    errorBoundUntilMs: 0,
    driftPpm: 0,
    rttMs: 0,
    lastHeardMs: 0,
    era: null,
    errorMs: 0,
    auditFailures: 0,
    provenErrorMs: 0,
    droppedReplies: 0,
    clash: false,
    asleepUntilMs: null,
    reboots: 0,
    rebootedMs: null,
    app: null,
    appErrors: null,
    lastError: null,
    lastErrorPlace: null,
    lastErrorMs: null,
    lastErrorBoot: null,
    condition: "offline",
    conditionSinceMs: 0,
    diagnoses: [],
  };
  // Unless these have held an integer, V8 compiles `recordExchange` again at each whole figure.
  row.boundMs = row.driftPpm = row.rttMs = row.errorMs = row.provenErrorMs = null;
  row.errorBoundMs = row.errorBoundUntilMs = null;
  return row;
}
