/** The history's worker thread. It also encodes each answer, so the gateway's thread only sends it. */
import { move } from "piscina";
import type { NodeRow } from "../services/fleet/node-row.js";
import type { Obstacle } from "../sqlite/file-state.js";
import { type Call, serveCalls } from "../sqlite/serve-calls.js";
import { ExportRefusal, toCsv, toTrace } from "./exports.js";
import { HistoryStore, type News } from "./store.js";
import type { HistoryRange } from "./types.js";

export interface Query {
  format: "json" | "csv" | "trace";
  range: HistoryRange;
  pointsMax: number;
}

/** Why a query has no answer, with the HTTP status that says so. */
export interface QueryRefusal {
  status: number;
  message: string;
}

export class HistoryWorker {
  readonly #store = new HistoryStore();

  open(path: string): NodeRow[] | Obstacle {
    return this.#store.open(path);
  }

  check(): void {
    this.#store.checkIntegrity();
  }

  take(news: News): number {
    return this.#store.take(news);
  }

  /** Gives the cause if the disk refuses, which may pass. Any other failure is thrown. */
  write(nowMs: number, isLast: boolean): string | undefined {
    try {
      this.#store.write(nowMs, isLast);
    } catch (error) {
      const { code = "", message } = error as NodeJS.ErrnoException;
      if (!/^SQLITE_(FULL|IOERR|CANTOPEN|READONLY)/.test(code)) throw error;
      return message;
    }
  }

  answer(query: Query): Uint8Array | QueryRefusal {
    try {
      return new TextEncoder().encode(this.#render(query));
    } catch (error) {
      if (!(error instanceof ExportRefusal)) throw error;
      return { status: error.status, message: error.message };
    }
  }

  close(): void {
    this.#store.close();
  }

  #render({ format, range, pointsMax }: Query): string {
    if (format === "json") return JSON.stringify(this.#store.history(range, pointsMax));
    const records = this.#store.records(range, 0);
    return format === "csv" ? toCsv(range.id, records) : toTrace(records);
  }
}

const takeCall = serveCalls(new HistoryWorker());

/** An answer is moved, since time replies would wait while a large one was copied. */
export default function takeCallAndMove(call: Call): unknown {
  const result = takeCall(call);
  return result instanceof Uint8Array ? move(result) : result;
}
