/**
 * Messages that one board owes, or is owed, oldest first. The oldest is stuck once it has had a fair
 * chance since the last fault and since it became the oldest, so a long backlog may take its time.
 */
import { legible } from "../../engine/legible.js";
import type { Content } from "./probe.js";

/** The 60 s in which `progress` has the board connected, and time to send. Chaos leaves 70. */
const AWAKE_MS_MAX = 65_000;
const CONNECTED_S_MAX = 30;
/** For a board that sleeps: whole wakes in which it connected, and that ended in `close`. */
const WAKES_MAX = 3;
const SHOWN_CHARS_MAX = 60;

export interface Owed extends Content {
  /** When it was taken. */
  atMs: number;
}

export const keyOf = ({ topic, payload }: Content): string => `${topic}\0${payload}`;

/** Such as `"21.5" on readings/shed`. */
export function nameOf({ topic, payload }: Content): string {
  const text = legible(payload);
  const shown = text.length > SHOWN_CHARS_MAX ? `${text.slice(0, SHOWN_CHARS_MAX)}…` : text;
  return `"${shown.replace(/\s/g, " ")}" on ${legible(topic)}`;
}

export const timeOf = ({ atMs }: Owed): string => `${(atMs / 1000).toFixed(3)}s`;

export class Backlog<Item extends Owed> {
  readonly items = new Set<Item>();
  private readonly byKey = new Map<string, Item[]>();
  private sinceMs = 0;
  private connectedS = 0;
  private wakes = 0;

  get oldest(): Item | undefined {
    return this.items.values().next().value;
  }

  add(item: Item): void {
    if (this.items.size === 0) this.waitAnew(item.atMs);
    this.items.add(item);
    const alike = this.byKey.get(keyOf(item));
    if (alike) alike.push(item);
    else this.byKey.set(keyOf(item), [item]);
  }

  /** The oldest with this topic and payload. */
  find(content: Content): Item | undefined {
    return this.byKey.get(keyOf(content))?.[0];
  }

  remove(item: Item, nowMs: number): void {
    if (item === this.oldest) this.waitAnew(nowMs);
    if (!this.items.delete(item)) return;
    const alike = this.byKey.get(keyOf(item)) as Item[];
    alike.splice(alike.indexOf(item), 1);
    if (alike.length === 0) this.byKey.delete(keyOf(item));
  }

  /** A second in which the board could work on it. Returns the chance that it has missed, if any. */
  second(
    atMs: number,
    calmSinceMs: number,
    ableSinceMs: number,
    isConnected: boolean,
  ): string | undefined {
    if (calmSinceMs > this.sinceMs) this.waitAnew(calmSinceMs);
    if (isConnected && atMs > this.sinceMs) this.connectedS++;
    if (this.connectedS > CONNECTED_S_MAX) return `${CONNECTED_S_MAX} s connected`;
    const awakeMs = atMs - Math.max(this.sinceMs, ableSinceMs);
    return awakeMs > AWAKE_MS_MAX ? `${AWAKE_MS_MAX / 1000} s` : undefined;
  }

  /** The same for a wake that has ended. */
  wake(bootedMs: number, calmSinceMs: number): string | undefined {
    if (calmSinceMs > this.sinceMs) this.waitAnew(calmSinceMs);
    if (bootedMs >= this.sinceMs) this.wakes++;
    return this.wakes >= WAKES_MAX ? `${WAKES_MAX} connected wakes` : undefined;
  }

  private waitAnew(sinceMs: number): void {
    this.sinceMs = sinceMs;
    this.connectedS = this.wakes = 0;
  }
}
