/** What differs between Node and a browser. */

/** Keeps one node's files. Two live nodes must never be given the same one. */
export interface Store {
  load(name: string): string | undefined;
  /** Returns only once the text would survive a power cut. Throws otherwise. */
  save(name: string, text: string): void;
  /** Without it, a file that is no longer needed is saved as "". */
  remove?(name: string): void;
  /** Called before each stamp. Throws if another node has taken the store over. */
  assertOwned?(): void;
  close?(): void;
}

/** The steadiest clock that there is. */
export interface Ticks {
  nowMs(): number;
  /** At a reading of `performance.now()`. */
  atStamp(stampMs: number): number;
  /** How far off that may be, where they are two clocks. */
  doubtAtStampMs?(stampMs: number): number;
}

export interface Platform {
  openTicks(): Ticks;
  /** `onTakenOver` closes the clock. */
  openStore(id: string, dataDir: string | undefined, onTakenOver: () => void): Store;
  /** How many errors nothing has caught, since the first call. */
  countUncaught(): number;
  /** The URL schemes that can reach a broker from here. */
  schemes: string[];
  /** One step of `performance.now()`. */
  resolutionMs: number;
  /** A longer gap between runs of a one-second timer is taken for a suspend. */
  pauseMsMax: number;
}
