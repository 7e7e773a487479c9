/**
 * What `driftlock-outbox` asks of a platform. Every string holds one byte in each character.
 * @noSelf
 */
export interface OutboxPort {
  /** The numbers of the stored segments. Throws if one has another format. */
  list(): number[];
  /** Whether one more segment of `sizeBytes` may join the `count` that there are. */
  hasRoom(count: number, sizeBytes: number): boolean;
  /** Less, or "", past the end. */
  read(segment: number, at: number, length: number): string;
  /**
   * True once the bytes would survive a power cut. At 0 it makes the segment anew, with room for
   * `sizeBytes`. Bytes that it passes over stay unwritten.
   */
  write(segment: number, at: number, bytes: string, sizeBytes?: number): boolean;
  /** Notes that the segment's oldest undelivered record, whose spare byte is `at`, is delivered. */
  mark(segment: number, at: number): void;
  /** `index` is the record's place among the segment's whole ones. */
  isMarked(segment: number, at: number, index: number): boolean;
  erase(segment: number): void;
  /** Nothing waits, so a power cut in housekeeping would lose no message. */
  tidy(): void;

  /** The topic, `TOPIC_END` and the data, as they would go on the wire. Throws if they could not. */
  pack(topic: unknown, data: unknown): string;
  /**
   * Publishes that at QoS 1, and calls `takeAnswer` and `resume` once the broker has it, or never
   * will. False if the connection cannot take it now.
   */
  publish(message: string): boolean;

  /** A whole number from 0 to 2^32. */
  hash(bytes: string): number;
  /** 0 for what is no number. */
  toNumber(digits: string): number;
  later(fn: (this: void) => void, delayMs: number): void;
  warn(text: string): void;
}
