/** The history's worker thread. It also encodes each answer, so the gateway's thread only sends it. */
import { move } from "piscina";
import type { Handover } from "../../firmware/core/order/wire.js";
import type { EventFilter, EventSearch, StoredEvent } from "../services/events/event.js";
import type { ExportName } from "../services/events/export.js";
import { coneOf, relationsTo } from "../services/events/graph.js";
import type { NodeRow } from "../services/fleet/node-row.js";
import type { Report } from "../site/event-inbox.js";
import type { Obstacle } from "../sqlite/file-state.js";
import { type Call, serveCalls } from "../sqlite/serve-calls.js";
import { toCsv, toTrace } from "./exports.js";
import { ExportRefusal } from "./refusal.js";
import { Downloads } from "./stamped/downloads.js";
import type { Outcome } from "./stamped/stamped-events.js";
import { HistoryStore, type News } from "./store.js";
import type { HistoryRange } from "./types.js";

export type Query =
  | BoardQuery
  | { format: "events"; search: EventSearch; handovers: Handover[] }
  | { format: "order"; a: number; b?: number };

export interface BoardQuery {
  format: "json" | "csv" | "trace";
  range: HistoryRange;
  pointsMax: number;
  /** Spreads the points over the part of the range that has samples. */
  fits?: boolean;
}

/** Why a query has no answer, with the HTTP status that says so. */
export interface QueryRefusal {
  status: number;
  message: string;
}

export interface ReportsTaken {
  outcomes: Outcome[];
  end: number;
  evicted: number;
  wantsWrite: boolean;
}

export class HistoryWorker {
  readonly #store = new HistoryStore();
  readonly #downloads = new Downloads(this.#store.stamped);
  /** A damaged file is left as it is, so nothing is written before its check. */
  #isChecked = false;

  open(path: string): NodeRow[] | Obstacle {
    return this.#store.open(path);
  }

  check(): void {
    this.#store.checkIntegrity();
    this.#isChecked = true;
    this.#reservePositions();
  }

  take(news: News): number {
    return this.#store.take(news);
  }

  takeReports(reports: Report[], nowMs: number): ReportsTaken {
    const { stamped } = this.#store;
    const outcomes = reports.map((report) => stamped.take(report, nowMs));
    if (reports.length > 0) this.#reservePositions();
    return {
      outcomes,
      end: stamped.end,
      evicted: stamped.evicted,
      wantsWrite: this.#store.wantsWrite,
    };
  }

  write(nowMs: number, isLast: boolean): string | undefined {
    return refusalOf(() => this.#store.write(nowMs, isLast));
  }

  answer(query: Query): Uint8Array | QueryRefusal {
    try {
      return new TextEncoder().encode(this.#render(query));
    } catch (error) {
      if (!(error instanceof ExportRefusal)) throw error;
      return { status: error.status, message: error.message };
    }
  }

  beginDownload(id: number, format: ExportName, filter: EventFilter): void {
    this.#downloads.begin(id, format, filter);
  }

  /** Null after the last piece. */
  continueDownload(id: number): Uint8Array | QueryRefusal | null {
    try {
      const text = this.#downloads.next(id);
      return text === undefined ? null : new TextEncoder().encode(text);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      return { status: 400, message: `${error.message}. Choose some with node, since and until` };
    }
  }

  endDownload(id: number): void {
    this.#downloads.end(id);
  }

  copyTo(path: string): void {
    this.#store.copyTo(path);
  }

  close(): void {
    this.#store.close();
  }

  /** If the disk refuses, a write is wanted at once, which tells of that. */
  #reservePositions(): void {
    if (this.#isChecked) refusalOf(() => this.#store.stamped.reserve());
  }

  #render(query: Query): string {
    const { stamped } = this.#store;
    if (query.format === "events") {
      return JSON.stringify({ ...stamped.window(query.search), handovers: query.handovers });
    }
    if (query.format === "order") {
      const a = this.#eventAt(query.a);
      const b = query.b === undefined ? undefined : this.#eventAt(query.b);
      const cone = coneOf(stamped.graph, b ?? a);
      return JSON.stringify(b ? { order: relationsTo(b, cone)(a) } : { event: a, ...cone });
    }
    const { format, range, pointsMax, fits } = query;
    if (format === "json") return JSON.stringify(this.#store.history(range, pointsMax, fits));
    const records = this.#store.records(range, 0);
    const gaps = this.#store.unrecorded(range);
    return format === "csv"
      ? toCsv(range.id, records, gaps)
      : toTrace(records, gaps, this.#store.history(range, 1).timeline);
  }

  #eventAt(position: number): StoredEvent {
    const event = this.#store.stamped.at(position);
    if (event === undefined) throw new ExportRefusal(404, `No event is stored at ${position}`);
    return event;
  }
}

/** Gives the cause if the disk refuses, which may pass. Any other failure is thrown. */
function refusalOf(write: () => void): string | undefined {
  try {
    write();
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (!/^SQLITE_(FULL|IOERR|CANTOPEN|READONLY)/.test(code)) throw error;
    return message;
  }
}

const takeCall = serveCalls(new HistoryWorker());

/** An answer is moved, since time replies would wait while a large one was copied. */
export default function takeCallAndMove(call: Call): unknown {
  const result = takeCall(call);
  return result instanceof Uint8Array ? move(result) : result;
}
