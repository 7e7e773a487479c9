/** What an app sees. Times are milliseconds since 1970 on the gateway's clock, with a fraction. */

export type Status = "unsynced" | "synced" | "holdover" | "fault";

/** The time of `era` lies between `earliest` and `latest`. */
export interface Bounds {
  earliest: number;
  latest: number;
  era: number;
}

/** Two datasheet figures, taken against the gateway's clock. */
export interface Rating {
  /** The most that the oscillator's rate differs from nominal. */
  tolerancePpm: number;
  /** The most that its rate differs between any two moments. */
  stabilityPpm: number;
}

export interface Settings {
  id: string;
  /** `mqtt://HOST:PORT` */
  broker: string;
  username?: string;
  password?: string;
  /** The first levels of every protocol topic. */
  prefix: string;
  /** Without it, the board's network is left alone. */
  ssid?: string;
  wifiPassword?: string;
  rating: Rating;
  /** The step of the board's own clock. Without it, 1/32768 s is assumed. */
  resolutionMs?: number;
  /** The mean time between sync requests. */
  intervalMs: number;
  /** A longer incoming packet is skipped, and no more than this waits to be sent. */
  packetBytesMax: number;
  /** The time zone's numbers, with commas: see calendar/zone.ts. Without it, UTC. */
  zone?: string;
  /** The app's own values, from the bench or scenario. */
  config: Record<string, unknown>;
}

export type Cancel = (this: void) => void;

export interface AtOptions {
  /** The call is skipped if it would come more than this after its time. */
  lateMsMax?: number;
}

/** Text goes as UTF-8, bytes as they are, and a number as its digits. */
export type Payload = string | number | ArrayBuffer | ArrayBufferView;

export interface PublishOptions {
  /** At 1 the message is kept, and sent again after a reconnect, until the broker acknowledges it. */
  qos?: 0 | 1;
  /** The broker keeps the message for those who subscribe later. */
  retain?: boolean;
}

/** Called once, and never before `publish` returns. Without `error`, the broker has the message. */
export type Published = (this: void, error?: string | Error) => void;

/** Only Node and browsers give `bytes`. On a board, `text` has a character for each byte. */
export type MessageHandler = (
  this: void,
  text: string,
  topic: string,
  isRetained: boolean,
  bytes?: Uint8Array,
) => void;

/** @noSelf */
export interface Clock {
  id: string;
  prefix: string;
  config: Record<string, unknown>;
  /** Undefined until first synced. `stamp` is a `getTime()` or `setWatch` time. */
  now(stamp?: number): number | undefined;
  /** Undefined unless the status is `synced` or `holdover`. */
  bounds(stamp?: number): Bounds | undefined;
  status(): Status;
  /** Calls `fn` once `now()` reaches `timeMs`. */
  at(timeMs: number, fn: (this: void) => void, options?: AtOptions): Cancel;
  /** Calls `fn` once `timeMs` has certainly passed. */
  whenPast(timeMs: number, fn: (this: void) => void): Cancel;
  /** Calls `fn` on multiples of the period. It skips missed ticks, and keeps its pace across steps. */
  every(periodMs: number, fn: (this: void, scheduledMs: number) => void): Cancel;
  on(event: "step", fn: (this: void, byMs: number) => void): Cancel;
  on(event: "disconnect", fn: (this: void, cause: string) => void): Cancel;
  on(event: "sync" | "fault" | "connect", fn: (this: void) => void): Cancel;
  on(event: "denied", fn: (this: void, filter: string) => void): Cancel;
  /** False when the message is not taken. With `fn`, `qos` is 1 by default. */
  publish(topic: string, data: Payload, options?: PublishOptions, fn?: Published): boolean;
  /** Takes MQTT wildcards, and survives reconnects. The same pair twice counts once. */
  subscribe(filter: string, fn: MessageHandler): Cancel;
  /** Flushes, saves, announces the next wake and disconnects. After `fn` it is safe to sleep. */
  close(options?: { sleepMs?: number }, fn?: (this: void) => void): void;
}
