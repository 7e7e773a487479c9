/** The history's worker thread. It also encodes each answer, so the gateway's thread only sends it. */
import { move } from "piscina";
import type { NodeRow } from "../services/node-row.js";
import type { Obstacle } from "../sqlite/owned-file.js";
import { ExportRefusal, toCsv, toTrace } from "./exports.js";
import { HistoryStore, type News } from "./store.js";
import type { HistoryRange } from "./types.js";

export interface Query {
  format: "json" | "csv" | "trace";
  range: HistoryRange;
  pointsMax: number;
}

export interface Refusal {
  status: number;
  message: string;
}

const store = new HistoryStore();

export function open(path: string): NodeRow[] | Obstacle {
  return store.open(path);
}

export function check(): void {
  plainly(() => store.checkIntegrity());
}

export function take(news: News): number {
  return store.take(news);
}

/** Gives the cause if the disk refuses, which may pass. Any other failure is thrown. */
export function write({ nowMs, isLast }: { nowMs: number; isLast: boolean }): string | undefined {
  try {
    store.write(nowMs, isLast);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (!/^SQLITE_(FULL|IOERR|CANTOPEN|READONLY)/.test(code)) throw error;
    return message;
  }
}

export function answer(query: Query): Uint8Array | Refusal {
  return plainly(() => {
    try {
      return move(new TextEncoder().encode(render(query))) as Uint8Array;
    } catch (error) {
      if (!(error instanceof ExportRefusal)) throw error;
      return { status: error.status, message: error.message };
    }
  });
}

export function close(): void {
  plainly(() => store.close());
}

function render({ format, range, pointsMax }: Query): string {
  if (format === "json") return JSON.stringify(store.history(range, pointsMax));
  const records = store.records(range, 0);
  return format === "csv" ? toCsv(range.id, records) : toTrace(records);
}

/** A SqliteError would lose its message on the way to the other thread. */
function plainly<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error((error as Error).message, { cause: error });
  }
}
