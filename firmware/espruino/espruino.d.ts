/** The parts of Espruino that this port uses. The minifier keeps every name declared here. */

type Bytes = string | number | ArrayBufferView | Bytes[];

interface Socket {
  /** The parsed address. It holds 17 variables, and Espruino reads it only while connecting. */
  opt: unknown;
  /** Throws once the socket has closed. */
  write(data: string): void;
  end(): void;
  removeAllListeners(event?: "connect"): void;
  on(event: "data", fn: (chunk: string) => void): void;
  on(event: "drain" | "close", fn: () => void): void;
}

interface Pin {
  read(): boolean;
  write(level: number | boolean): void;
  mode(mode: string): void;
  getMode(): string;
}

interface DatagramSocket {
  /** It blocks to look up a name. */
  send(text: string, port: number, host: string): void;
  close(): void;
  on(event: "message", fn: (text: string, sender: { address: string; port: number }) => void): void;
}

/** Totals so far, of the five echoes of one `ping`. */
interface PingReport {
  totalCount: number;
  timeoutCount: number;
}

/** Opens the broker's socket at `url`, and says whether it did. */
type Reached = (wifiError: unknown, url?: string) => boolean | undefined;
type Reach = (
  settings: { broker: string; ssid?: string; wifiPassword?: string },
  rawMs: () => number,
  done: Reached,
) => void;

/** Among the settings of a board with a network script. */
interface AddOnSettings {
  addOnWifi?: { ssid: string; password?: string };
}

/** Publishes to the desk. */
type UpdateAnswer = (text: string) => unknown;
/** `answer` takes a kind, and its fields, each after a comma. */
type StepTaker = (
  kind: string,
  step: number,
  fields: string,
  answer: (kind: string, fields: string) => void,
) => void;

type WatchHandler = string | ((edge: { time: number }) => void);

type Print = (...values: unknown[]) => void;

interface TimerTask {
  type: string;
  pin: Pin;
  value: number | boolean;
  time: number;
}

interface EspruinoModules {
  "driftlock-eras": { followEras: typeof import("../core/order/eras.js").followEras };
  /** The other parts of parts.ts have the same form. */
  "driftlock-send": { attach(client: import("./parts.js").Client): import("./parts.js").Part };
  "driftlock-alarms": {
    setAlarm(...values: unknown[]): () => void;
  };
  "driftlock-causal": { holdBack: import("../core/order/port.js").OrderPort["holdBack"] };
  "driftlock-eviction": { evict: import("../core/order/port.js").OrderPort["evict"] };
  "driftlock-options": { checkOptions: typeof import("../core/order/options.js").checkOptions };
  "driftlock-replica": { replicate: import("../core/group/port.js").Replicate };
  "driftlock-reports": { keepReport: import("../core/order/port.js").OrderPort["keepReport"] };
  "driftlock-utf8": {
    toBytes(json: string): string;
    toEscapes(json: string, hasCharacters?: boolean): string;
  };
  "driftlock-values": import("../core/values/port.js").Values;
  "driftlock-fractions": { writeFraction(value: number): string; parse(json: string): unknown };
  "driftlock-unicode": { quote(text: string): string | undefined };
  "driftlock-esp32": { reach: Reach };
  driftlock: { connect(overrides?: object): import("../core/api.js").Clock };
  "driftlock-update": { takeUpdate(text: string, answer: UpdateAnswer): void };
  "driftlock-update-answer": {
    answerDesk(text: string | undefined, answer: UpdateAnswer, takeStep?: StepTaker): void;
  };
  "driftlock-update-inventory": { listInventory(mac: (text: string) => string): string };
  "driftlock-update-trial": { startTrial(journal: string, syncMs: number, steadyMs: number): void };
  crypto: { SHA1(bytes: string): Bytes };
  ESP8266: { getResetInfo(): { reason: string } };
  dgram: { createSocket(type: "udp4"): DatagramSocket };
  timer: {
    add(task: TimerTask): number;
    get(id: number): object | undefined;
    remove(id: unknown): boolean;
  };
  net: {
    /** Throws when there is no network or the host is unknown. */
    connect(url: string, onOpen: () => void): Socket;
  };
  Storage: {
    read(name: string, offset?: number, length?: number): string | undefined;
    readJSON(name: string, isLenient?: boolean): object | undefined;
    /** Throws when Storage is full. */
    write(name: string, text: string, offset?: number, size?: number): boolean;
    erase(name: string): void;
    list(pattern?: RegExp): string[];
    getStats(): { totalBytes: number; fileBytes: number; trashBytes: number };
    compact(): void;
  };
  Wifi: {
    connect(ssid: string, options: { password?: string }, done: (error: unknown) => void): void;
    stopAP(): void;
    disconnect(): void;
    /** Only ESP boards have it, and only they return from the next two. */
    setConfig?(config: { powersave: "none" }): void;
    getDetails(): { status: string; ssid?: string; password?: string };
    getIP(): { ip: string };
    ping(address: string, fn: (report: PingReport) => void): void;
  };
}

declare function require<Name extends keyof EspruinoModules>(name: Name): EspruinoModules[Name];
declare function Pin(name: unknown): Pin | undefined;
declare function getTime(): number;
declare function getSerial(): string;
declare function setTimeout<Args extends unknown[]>(
  fn: (...args: Args) => void,
  delayMs?: number,
  ...args: Args
): number;
declare function load(): void;
declare function clearTimeout(handle: unknown): void;
declare let exports: Record<string, unknown>;
declare const Modules: { getCached(): string[]; removeCached(name: string): void };
declare const global: {
  ESP32?: unknown;
  /** Left by `driftlock-date`, for the clock to call as it starts. */
  driftlockDate?(clock: unknown): void;
  /** Left by `driftlock-edges` while a watch's handler runs. */
  driftlockEdge?: number;
  /** Left by the trial of an update. It hears each error's report. */
  driftlockTrial?(report?: string): void;
  /** What toolchain/install/code-first.ts defines, in the updater's boot. */
  driftlockMover: { copy(from: string, to: string): void; moveNext(code: string[]): boolean };
  clearInterval(): void;
  console: Record<string, Print>;
  eval(code: string): unknown;
  setWatch(fn: WatchHandler, pin: unknown, options?: { irq?: boolean }): number;
  digitalPulse(pin: unknown, level: unknown, widthsMs: unknown): void;
  setTime(seconds: number): void;
};
declare const ESP32: {
  getState(): { BLE: boolean; sdkVersion: string };
  getWakeupCause(): number;
  deepSleep(sleepUs: number): void;
};
declare const console: { log(text: string): void; debug: Print };
interface String {
  padEnd(length: number, filler: string): string;
}
interface ObjectConstructor {
  values(record: object): unknown[];
}
declare const process: {
  env: { BOARD: string; MODULES: string };
  memory(): { free: number; total: number; blocksize: number };
  /** Once it has a listener, Espruino no longer prints the error. */
  on(event: "uncaughtException", fn: (error: unknown) => void): void;
};
declare const E: {
  /** Ours: `LAST_THROWN` in parts.ts. */
  $?: unknown;
  getErrorFlags(): string[];
  /** A flag is raised again only after `getErrorFlags` has cleared it. */
  on(event: "errorFlag", fn: (flags: string[]) => void): void;
  /** It comes once the boot code has run. */
  on(event: "init", fn: () => void): void;
  removeListener(event: "init", fn: () => void): void;
  hwRand(): number;
  reboot(): void;
  enableWatchdog(timeoutS: number): void;
  CRC32(text: string): number;
  /** Given more than a lone string, it returns plain bytes even for Unicode text. */
  toString(...parts: Bytes[]): string;
};
