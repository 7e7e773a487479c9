/** The gateway's stored history of the boards on show, fetched one at a time and kept fresh. */
import type { BoardHistory } from "../../gateway/history/types.js";
import type { TimeRange } from "../views/sync-history.js";

export interface Wanted {
  id: string;
  range: TimeRange;
  pass: string;
  points: number;
  refreshMs: number;
  /** Another of these makes the last answer out of date at once. */
  version: string;
}

export interface Stored {
  /** The last that loaded, which may be of another range until `isLoading` ends. */
  history?: BoardHistory;
  failure?: string;
  isLoading: boolean;
}

interface Entry extends Omit<Stored, "isLoading"> {
  version: string;
  loadedAtMs: number;
}

const ENTRIES_MAX = 64;
const RETRY_MS = 3000;
const PATIENCE_MS = 15_000;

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
    return { ...entry, isLoading };
  }

  private async load({ id, range, pass, points, version }: Wanted, last?: Entry): Promise<void> {
    this.isBusy = true;
    const answer = await ask(
      `api/history?${historyQuery(id, range, pass)}&points=${points}&fit=true`,
    ).catch(() => ({ failure: "The gateway did not send the stored history." }));
    this.isBusy = false;
    const history = last?.history;
    this.entries.delete(id);
    this.entries.set(id, { history, ...answer, version, loadedAtMs: performance.now() });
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

async function ask(address: string): Promise<Omit<Stored, "isLoading">> {
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
  return response.ok ? { history: await response.json() } : { failure: await response.text() };
}
