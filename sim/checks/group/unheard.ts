/**
 * One boot's requests and commands that have no callback. The module prints each that fails, as
 * `driftlock: NAME: ERROR`, and the error says which of that name it can have been.
 */
import type { BootObserver } from "../../engine/observer.js";
import type { VirtualNode } from "../../engine/virtual-node.js";

/** All but the first are a command's: `submit` returned false, or true, or its reducer threw. */
type Stage = "request" | "refused" | "unsent" | "sent" | "thrown";

export interface Unanswered {
  name: string;
  stage(): Stage;
  /** When a request times out. */
  dueMs?: number;
  /** It is not certain if the line fits another request as well. */
  failed(error: string, isCertain: boolean): void;
}

export const FAILURE_LINE = /^driftlock: ([\w-]+): (.*)$/s;
/** What a replica tells its app, which is the outcome of no command. */
export const TROUBLE = /^(out of memory|too slow|old version|disagrees|commands lost|reset): /;
export const STATE_WARNING = /^state (too large|over half of its limit): /;

/** Likeliest first. A sent command comes last, since to refuse one is a breach. */
const STAGES = new Map<string, Stage[]>(
  Object.entries({
    timeout: ["request"],
    "too large": ["refused"],
    "log full": ["refused", "sent"],
    "old version": ["refused"],
    "too slow": ["refused"],
    disagrees: ["refused"],
    "queue full": ["refused", "request"],
    "group full": ["refused", "unsent", "request", "sent"],
    "bad token": ["refused", "unsent", "request", "sent"],
    closed: ["refused", "unsent", "request", "sent"],
    "unknown outcome": ["sent", "unsent"],
  }),
);

export class Unheard implements BootObserver {
  private readonly waiting = new Set<Unanswered>();
  private readonly guesses = new WeakMap<Unanswered, string>();

  /** A boot has one, since a line names neither its group nor its module. */
  static of({ bootObservers }: VirtualNode): Unheard {
    const known = bootObservers.find((each) => each instanceof Unheard);
    const unheard = known ?? new Unheard();
    if (!known) bootObservers.push(unheard);
    return unheard;
  }

  add(operation: Unanswered): void {
    this.waiting.add(operation);
  }

  /** It has ended otherwise. If it was guessed to have failed, another one did. */
  withdraw(operation: Unanswered): void {
    const error = this.guesses.get(operation);
    this.waiting.delete(operation);
    if (error !== undefined) this.fail(operation.name, error);
  }

  printed(_node: VirtualNode, text: string, source: "app" | "firmware"): void {
    const line = source === "firmware" && FAILURE_LINE.exec(text);
    if (!line || TROUBLE.test(line[2]) || STATE_WARNING.test(line[2])) return;
    this.fail(line[1], line[2]);
  }

  private fail(name: string, error: string): void {
    const named = [...this.waiting].filter((each) => each.name === name);
    const fitting = ["thrown", ...(STAGES.get(error) ?? [])]
      .map((stage) => named.filter((each) => each.stage() === stage))
      .find((each) => each.length > 0);
    if (!fitting) return;
    if (error === "timeout") fitting.sort((a, b) => Number(a.dueMs) - Number(b.dueMs) || 0);
    // A full queue turns the latest away, but the app may have asked again since.
    const isGuess = error === "queue full" && fitting[0].stage() === "request";
    const operation = fitting[isGuess ? fitting.length - 1 : 0];
    const isCertain = !isGuess || fitting.length === 1;
    if (!isCertain) this.guesses.set(operation, error);
    this.waiting.delete(operation);
    operation.failed(error, isCertain);
  }
}
