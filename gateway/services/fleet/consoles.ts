/**
 * Follows boards' consoles for as long as someone reads them. A board forwards its lines under a
 * lease, which only reading renews. Nobody ends one, since another desk may be watching too.
 */
import {
  ASK_REPORT,
  DROPPED_LINES,
  LINE,
  LINE_CHARS_MAX,
  REPORT,
  WATCH,
} from "../../../firmware/core/desk-wire.js";
import type { NodeRow } from "./node-row.js";

export interface ConsoleEntry {
  /** When it arrived. */
  atMs: number;
  /** A `line` is the app's own. The others are said of it. */
  kind: "line" | "error" | "note";
  text: string;
}

export interface ConsolePage {
  /** `unable` will not change until someone acts. */
  state: "asking" | "following" | "away" | "unable";
  /** The state in words. */
  notice: string;
  entries: ConsoleEntry[];
  /** Pass it as `after`, to get what is newer. */
  next: string;
}

export type ConsoleRow = Pick<NodeRow, "condition"> &
  Partial<Pick<NodeRow, "appErrors" | "lastError" | "lastErrorMs">>;

export interface ConsolesPort {
  send(id: string, payload: string): void;
  row(id: string): ConsoleRow | undefined;
  monotonicMs(): number;
  nowMs(): number;
}

interface Watch {
  /** Tells its positions from those of an earlier watch, or of an earlier gateway. */
  name: string;
  entries: ConsoleEntry[];
  /** How many there have been. */
  count: number;
  boot: number | undefined;
  startedAtMs: number;
  errorCount: number | null | undefined;
  readMs: number;
  renewedMs: number;
  /** At the board's last answer. A row may say offline until the next time request. */
  answered: { condition: string | undefined } | undefined;
  /** Infinite while every renewal is answered. */
  unansweredSinceMs: number;
}

export const LEASE_MS = 15_000;
export const RENEWAL_MS = 5000;
export const ANSWER_MS_MAX = 4000;
export const ENTRIES_MAX = 500;
export const WATCHES_MAX = 100;

/** What could steer a terminal, or reorder the text around it. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Keeps tabs and line breaks, and spells out every other control character. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, (character) => {
    const digits = character.charCodeAt(0).toString(16);
    return digits.length > 2 ? `\\u${digits.padStart(4, "0")}` : `\\x${digits.padStart(2, "0")}`;
  });
}

export class Consoles {
  readonly #port: ConsolesPort;
  readonly #watches = new Map<string, Watch>();

  constructor(port: ConsolesPort) {
    this.#port = port;
  }

  /** Starts or renews the watch. Undefined if too many other boards are watched. */
  read(id: string, after = ""): ConsolePage | undefined {
    this.expire();
    const watch = this.#watches.get(id) ?? this.#start(id);
    if (watch === undefined) return undefined;
    const row = this.#port.row(id);
    watch.readMs = this.#port.monotonicMs();
    if (watch.readMs - watch.renewedMs >= RENEWAL_MS) this.#renew(id, watch);
    this.#noteError(watch, row);
    return {
      ...describe(id, watch, row),
      entries: this.#entriesAfter(watch, after),
      next: `${watch.name}-${watch.count}`,
    };
  }

  /** Takes any payload from `<prefix>/app/<id>`. */
  take(id: string, payload: string): void {
    const watch = this.#watches.get(id);
    if (watch === undefined) return;
    const rest = payload.slice(1);
    if (payload.startsWith(LINE)) {
      this.#add(watch, "line", rest.slice(0, LINE_CHARS_MAX).replace(/\r?\n$/, ""));
    } else if (payload.startsWith(DROPPED_LINES) && /^\d{1,15}$/.test(rest)) {
      watch.answered = { condition: this.#port.row(id)?.condition };
      watch.unansweredSinceMs = Infinity;
      if (Number(rest) > 0) this.#add(watch, "note", `Lines left out by the board: ${rest}`);
    } else if (payload.startsWith(REPORT)) {
      const boot = Number(rest.split(",")[1]);
      // It may have just connected, and so have missed the last renewal.
      if (boot === watch.boot && watch.unansweredSinceMs < watch.readMs) this.#renew(id, watch);
      this.noteBoot(id, boot);
      this.#noteError(watch, this.#port.row(id));
    }
  }

  /** A new boot holds no lease. Call it before the time reply, on which a sleeper prints and leaves. */
  noteBoot(id: string, boot: number): void {
    const watch = this.#watches.get(id);
    if (watch === undefined || Number.isNaN(boot) || boot === watch.boot) return;
    const wasAsleep = this.#port.row(id)?.condition === "asleep";
    if (wasAsleep) this.#add(watch, "note", "It woke");
    else if (watch.boot !== undefined) this.#add(watch, "note", "It restarted");
    watch.boot = boot;
    this.#renew(id, watch);
  }

  /** Forgets each watch, and its lines, before the last lease that a read gave can end. */
  expire(): void {
    const readMsMin = this.#port.monotonicMs() - (LEASE_MS - RENEWAL_MS);
    for (const [id, { readMs }] of this.#watches) if (readMs < readMsMin) this.#watches.delete(id);
  }

  #start(id: string): Watch | undefined {
    if (this.#watches.size >= WATCHES_MAX) return undefined;
    const watch: Watch = {
      name: Math.round(this.#port.nowMs()).toString(36),
      entries: [],
      count: 0,
      boot: undefined,
      startedAtMs: this.#port.nowMs(),
      errorCount: undefined,
      readMs: 0,
      renewedMs: -Infinity,
      answered: undefined,
      unansweredSinceMs: Infinity,
    };
    this.#watches.set(id, watch);
    this.#port.send(id, ASK_REPORT);
    return watch;
  }

  #renew(id: string, watch: Watch): void {
    watch.renewedMs = this.#port.monotonicMs();
    watch.unansweredSinceMs = Math.min(watch.unansweredSinceMs, watch.renewedMs);
    this.#port.send(id, WATCH + LEASE_MS);
  }

  /** An error from before the watch is the row's to tell. */
  #noteError(watch: Watch, row: ConsoleRow | undefined): void {
    if (row === undefined || row.appErrors === watch.errorCount) return;
    const moreCount = (row.appErrors ?? 0) - (watch.errorCount ?? Infinity) - 1;
    watch.errorCount = row.appErrors;
    if (!row.lastError || (row.lastErrorMs ?? 0) < watch.startedAtMs) return;
    this.#add(watch, "error", row.lastError + (moreCount > 0 ? ` (and ${moreCount} more)` : ""));
  }

  #add(watch: Watch, kind: ConsoleEntry["kind"], text: string): void {
    watch.count += 1;
    watch.entries.push({ atMs: this.#port.nowMs(), kind, text: printable(text) });
    if (watch.entries.length > ENTRIES_MAX) watch.entries.shift();
  }

  #entriesAfter({ name, entries, count }: Watch, after: string): ConsoleEntry[] {
    const [afterName, afterCount] = after.split("-");
    const newCount = afterName === name ? count - Number(afterCount) : Infinity;
    if (newCount <= entries.length) return entries.slice(entries.length - newCount);
    if (after === "") return [...entries];
    const atMs = entries[0]?.atMs ?? this.#port.nowMs();
    return [
      { atMs, kind: "note", text: "The watch was broken, so lines may be missing" },
      ...entries,
    ];
  }
}

function describe(
  id: string,
  { readMs, answered, unansweredSinceMs }: Watch,
  row: ConsoleRow | undefined,
): Pick<ConsolePage, "state" | "notice"> {
  const isSilent = readMs - unansweredSinceMs >= ANSWER_MS_MAX;
  const hasAnswered = answered !== undefined;
  const isOffline = row?.condition === "offline" || row?.condition === "overdue";
  if (isOffline && (isSilent || answered?.condition !== row.condition)) {
    return { state: "away", notice: `${id} is offline. Its lines follow when it is back.` };
  }
  if (isSilent && !hasAnswered && row?.appErrors === null) {
    return {
      state: "unable",
      notice: `${id} does not forward its console. If an earlier release flashed it, flash it once more. On an outside broker, install the ACL again.`,
    };
  }
  if (row?.condition === "asleep") {
    return { state: "away", notice: `${id} is asleep. Its lines follow when it wakes.` };
  }
  if (isSilent) {
    const doubt = row || hasAnswered ? "" : " Check the id, and that it is neither off nor asleep.";
    return {
      state: "away",
      notice: `${id} is not answering. Its lines follow when it does.${doubt}`,
    };
  }
  return hasAnswered
    ? { state: "following", notice: `Following ${id}.` }
    : { state: "asking", notice: `Asking ${id}…` };
}
