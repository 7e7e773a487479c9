/**
 * What `driftlock-calendar` asks of a platform.
 * @noSelf
 */
export interface CalendarPort {
  /** How far local time is ahead of UTC at that moment. */
  aheadMsAt(timeMs: number): number;
  /** Replaces the pending call, which is `fn(true)`. What it throws is reported as the app's. */
  wakeAfter(delayMs: number, fn: (this: void, isTimer: boolean) => void): void;
  /** The pending call has begun. */
  noteWoken(): void;
  warn(text: string): void;
  /** The numbers in "HH:MM" or "HH:MM:SS", and nothing for any other value. */
  fieldsOf(time: unknown): number[] | undefined;
  keysOf(record: object): string[];
  contains(text: string, part: string): boolean;
  filter<Item>(list: Item[], keeps: (this: void, item: Item) => boolean): Item[];
}
