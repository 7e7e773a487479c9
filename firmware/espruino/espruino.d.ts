/** The parts of Espruino that this port uses. The minifier keeps every name declared here. */

type Bytes = string | number | Bytes[];

interface Socket {
  /** The parsed address. It holds 17 variables, and Espruino reads it only while connecting. */
  opt: unknown;
  /** Throws once the socket has closed. */
  write(data: string): void;
  end(): void;
  removeAllListeners(): void;
  on(event: "data", fn: (chunk: string) => void): void;
  on(event: "drain" | "close", fn: () => void): void;
}

interface Pin {
  read(): boolean;
  write(level: number | boolean): void;
  mode(mode: string): void;
  getMode(): string;
}

interface EspruinoModules {
  timer: {
    add(task: { type: string; pin: Pin; value: number | boolean; time: number }): number;
    get(id: number): object | undefined;
    remove(id: unknown): boolean;
  };
  net: {
    /** Throws when there is no network or the host is unknown. */
    connect(url: string, onOpen: () => void): Socket;
  };
  Storage: {
    read(name: string): string | undefined;
    readJSON(name: string): object | undefined;
    /** Throws when Storage is full. */
    write(name: string, text: string): boolean;
  };
  Wifi: {
    connect(ssid: string, options: { password?: string }, done: (error: unknown) => void): void;
    stopAP(): void;
    /** Only ESP boards have it. */
    setConfig?(config: { powersave: "none" }): void;
    on(event: "disconnected", fn: () => void): void;
  };
}

declare function require<Name extends keyof EspruinoModules>(name: Name): EspruinoModules[Name];
declare function Pin(name: unknown): Pin | undefined;
declare function getTime(): number;
declare function getSerial(): string;
declare function setTimeout<Args extends unknown[]>(
  fn: (...args: Args) => void,
  delayMs: number | undefined,
  ...args: Args
): number;
declare function clearTimeout(handle: unknown): void;
declare const exports: Record<string, unknown>;
declare const global: {
  ESP32?: unknown;
  digitalPulse(pin: unknown, level: unknown, widthsMs: unknown): void;
  setTime(seconds: number): void;
};
declare const console: { log(text: string): void };
declare const E: {
  hwRand(): number;
  CRC32(text: string): number;
  /** Given more than a lone string, it returns plain bytes even for Unicode text. */
  toString(...parts: Bytes[]): string;
};
