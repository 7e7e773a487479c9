/** The gateway's stored history of the boards on show, fetched one at a time and kept fresh. */
import type { BoardHistory } from "../../gateway/history/types.js";
import type { TimeRange } from "../views/sync-history.js";
import { fetchJson } from "./fetch-json.js";

export interface Wanted {
  id: string;
  range: TimeRange;
  pass: string;
  points: number;
  refreshMs: number;
  /** Another of these makes the last answer out of date at once. */
  version: string;
}

/** Only what has loaded can show that nothing happened. */
export type Load = "loading" | "failed" | "loaded";

export interface Stored {
  /** The last that loaded, which may be of another range while this one is loading. */
  history?: BoardHistory;
  failure?: string;
  load: Load;
}

interface Entry extends Omit<Stored, "load"> {
  version: string;
  loadedAtMs: number;
}

const ENTRIES_MAX = 64;
const RETRY_MS = 3000;

export class StoredHistories {
  /** Longest unloaded first. */
  private readonly entries = new Map<string, Entry>();
  private isBusy = false;

  /** `onLoad` should draw again, which asks for the next history. */
  constructor(private readonly onLoad: () => void) {}

  get(wanted: Wanted): Stored {
    const entry = this.entries.get(wanted.id);
    const isLoading = entry?.version !== wanted.version;
    const ageMs = performance.now() - (entry?.loadedAtMs ?? 0);
    const isDue = isLoading || ageMs > (entry?.failure ? RETRY_MS : wanted.refreshMs);
    if (isDue && !this.isBusy) void this.load(wanted, entry);
    if (isLoading) return { history: entry?.history, load: "loading" };
    return { ...entry, load: entry.failure === undefined ? "loaded" : "failed" };
  }

  private async load({ id, range, pass, points, version }: Wanted, last?: Entry): Promise<void> {
    this.isBusy = true;
    const address = `api/history?${historyQuery(id, range, pass)}&points=${points}&fit=true`;
    const answer = await fetchJson<BoardHistory>(address);
    this.isBusy = false;
    const kept = last?.version === version ? last.history : undefined;
    const outcome =
      answer instanceof Error ? { history: kept, failure: answer.message } : { history: answer };
    this.entries.delete(id);
    this.entries.set(id, { ...outcome, version, loadedAtMs: performance.now() });
    const [oldestId] = this.entries.keys();
    if (this.entries.size > ENTRIES_MAX) this.entries.delete(oldestId);
    this.onLoad();
  }
}

export function historyQuery(
  id: string,
  { fromMs, toMs }: TimeRange,
  pass: string,
): URLSearchParams {
  return new URLSearchParams({ id, from: `${Math.floor(fromMs)}`, to: `${Math.ceil(toMs)}`, pass });
}
