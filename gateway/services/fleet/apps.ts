import type { GatewayTime } from "../era-clock.js";
import type { SyncRequest } from "../messages.js";
import { type AppReport, type Locate, withPlace } from "./app-report.js";
import type { NodeRow } from "./node-row.js";

/** After an error, an app counts as throwing for this long. */
export const THROWING_MS = 60_000;
/** A board of an earlier release never answers, and nor does a Node client. */
const ASKS_MAX = 2;
/** When full, the oldest goes, and its board is asked again. */
const HELD_REPORTS_MAX = 1000;

const NO_APP = {
  app: null,
  appErrors: null,
  lastError: null,
  lastErrorPlace: null,
  lastErrorMs: null,
  lastErrorBoot: null,
} as const;

/** Keeps each row's figures on its app, from the board's reports. */
export class Apps {
  locate: Locate = () => undefined;
  /** The monotonic time at which each stops counting as throwing. */
  readonly #throwingUntilMs = new Map<NodeRow, number>();
  /** The boards whose report is missing, and how often each has been asked. */
  readonly #askCounts = new Map<NodeRow, number>();
  /** The boards that have let a whole boot pass with no report. */
  readonly #reticent = new WeakSet<NodeRow>();
  readonly #held = new Map<string, { report: AppReport; received: GatewayTime }>();
  #idsToAsk: string[] = [];
  readonly #onChange: (row: NodeRow) => void;

  constructor(onChange: (row: NodeRow) => void) {
    this.#onChange = onChange;
  }

  isThrowing(row: NodeRow): boolean {
    return this.#throwingUntilMs.has(row);
  }

  /** `previous` is the last request that the gateway heard from the same boot. */
  noteRequest(row: NodeRow, request: SyncRequest, previous: SyncRequest | undefined): void {
    if (previous === undefined) this.#throwingUntilMs.delete(row);
    // Where a request was lost, a report may have been.
    if (previous?.sequence !== request.sequence - 1) this.doubt(row);
    const held = this.#held.get(row.id);
    if (held?.report.boot === request.boot) this.record(row, held.report, held.received);
    const askCount = this.#askCounts.get(row);
    // A board reports by itself after its first reply.
    if (askCount === undefined || request.answeredSequence === 0) return;
    if (askCount < ASKS_MAX) {
      this.#askCounts.set(row, askCount + 1);
      this.#idsToAsk.push(row.id);
    } else {
      this.forget(row);
      Object.assign(row, NO_APP);
    }
  }

  /**
   * Call it at a boot's first request, before that is recorded. A NodeMCU reports only once it has
   * been asked, and a sleeper would be gone by its second request.
   */
  isAskedAtOnce(row: NodeRow): boolean {
    if (this.#askCounts.has(row)) this.#reticent.add(row);
    return this.#reticent.has(row);
  }

  /** An outside broker may replay, so there a boot is believed only after its first report has come. */
  holdBack(id: string, report: AppReport, received: GatewayTime): void {
    if (this.#held.set(id, { report, received }).size <= HELD_REPORTS_MAX) return;
    const [oldestId] = this.#held.keys();
    this.#held.delete(oldestId);
  }

  /** The board is asked for a report at its next request. */
  doubt(row: NodeRow): void {
    this.#askCounts.set(row, 0);
  }

  takeIdsToAsk(): string[] {
    const ids = this.#idsToAsk;
    this.#idsToAsk = [];
    return ids;
  }

  /** The report is from the board's current boot. The same one twice changes nothing. */
  record(row: NodeRow, report: AppReport, received: GatewayTime): void {
    const { boot, build, errorCount, lastError } = report;
    this.#askCounts.delete(row);
    this.#held.delete(row.id);
    if (row.appErrors === null || row.app !== build) {
      Object.assign(row, NO_APP, { app: build, appErrors: 0 });
    }
    if (lastError !== undefined) {
      const { ageMs, isAtStart, positions, text } = lastError;
      const knownCount = row.lastErrorBoot?.id === boot ? row.lastErrorBoot.errors : 0;
      if (errorCount < knownCount) return;
      if (errorCount > knownCount) {
        row.appErrors = (row.appErrors ?? 0) + errorCount - knownCount;
        row.lastErrorBoot = { id: boot, errors: errorCount };
        row.lastErrorPlace = this.locate(build, positions) ?? null;
        row.lastError = withPlace(row.lastErrorPlace, text);
        row.lastErrorMs = received.timeMs - ageMs;
      }
      // The rest of an app that threw while starting has not run, however long ago that was.
      const leftMs = isAtStart ? Infinity : THROWING_MS - ageMs;
      if (leftMs > 0) this.#throwingUntilMs.set(row, received.monotonicMs + leftMs);
    }
    this.#onChange(row);
  }

  /** A sleeper's last wake stands until its next. */
  sweep(monotonicMs: number): void {
    for (const [row, untilMs] of this.#throwingUntilMs) {
      if (monotonicMs < untilMs || row.asleepUntilMs !== null) continue;
      this.#throwingUntilMs.delete(row);
      this.#onChange(row);
    }
  }

  forget(row: NodeRow): void {
    this.#throwingUntilMs.delete(row);
    this.#askCounts.delete(row);
  }
}
