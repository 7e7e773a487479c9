/** What `flashBench` asks of one kind of firmware. */
import type { Settings, Status } from "../../../firmware/core/api.js";
import type { Bench, BenchNode } from "../../bench/types.js";
import type { BoardProfile } from "../../boards/profiles.js";
import type { Build } from "../../install/build-id.js";
import type { Link } from "./link.js";

/** How long a board may take over one answer, all tries counted. */
export const ANSWER_TIMEOUT_MS = 15_000;

/** The board had to reboot before it could be installed. */
export const REBOOTED = "rebooted";

export type Login = Pick<Settings, "username" | "password">;

/** What a board needs in order to take `driftlock update`. */
export interface UpdateKeys {
  key(): string;
  /** Above that of every update signed so far. */
  nextCounter(): number;
}

/** One board's share of a bench. */
export interface FlashJob {
  bench: Bench;
  node: BenchNode;
  /** For the broker. Empty for a peer that is given none. */
  login(isPeer: boolean): Login;
  wifiPassword?: string;
  /** Without it, no updater is installed. */
  updates?: UpdateKeys;
  /** The broker as this board reaches it. It throws if no address would work. */
  brokerFor(profile: BoardProfile): string;
  /** For a console that can be reached without a cable. */
  consolePassword(): string;
  /** Resolves if boot code that is not driftlock's may be replaced, and otherwise throws. */
  confirmReplace(bootCode: string): Promise<void>;
  /** Call it after the refusals. It throws if the broker is out of reach or refuses the login. */
  beforeWriting(): Promise<void>;
  progress(stage: string, fraction?: number): void;
}

/** Builds the app and opens nothing, so that bad input stops a bench before any board is touched. */
export type Platform = (job: FlashJob) => Promise<Flasher>;

export interface Flasher {
  /** A peer has no gateway to report it. */
  isPeer: boolean;
  build?: Build;
  /** Asks the board what it is, refuses before any write, then stores and verifies the files. */
  install(link: Link): Promise<Installed | typeof REBOOTED>;
}

export interface Installed {
  board: string;
  written: string[];
  unchanged: string[];
  /** What the board will not be able to do, and why. */
  warning?: string;
  /**
   * Resolves once the old program has stopped. The caller reads the console from then on: a line
   * `driftlock: CAUSE` or `Uncaught ERROR` explains a board that does not sync.
   */
  restart(): Promise<void>;
  /** Asks a restarted peer. It throws if the board does not answer. */
  status?(): Promise<Status>;
}
