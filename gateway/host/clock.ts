/** This machine's clocks and disk, for the gateway's `EraClock`. */
import { randomInt, randomUUID } from "node:crypto";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "pino";
import {
  CLOCK_BOOTTIME,
  CLOCK_MONOTONIC,
  hostRawClock,
  readLinuxClockMs,
} from "../../firmware/client/node-raw-clock.js";
import {
  highestEra,
  loadClockMemory,
  reserveEra,
  saveClockMemory,
} from "../data-folder/era-store.js";
import { CLOCK_NAME } from "../data-folder/names.js";
import { DamageError } from "../data-folder/stored-file.js";
import type { ClockMemory } from "../services/clock-memory.js";
import { EraClock, type GatewayTime } from "../services/era-clock.js";
import type { DaemonReport, EraCause, HostClocks, HostReading } from "../services/host-clocks.js";
import type { SyncRequest } from "../services/messages.js";
import { readHostSynchronisation } from "./synchronisation.js";

/** Two readings further apart than this had the thread held up between them. */
const PAIR_MS_MAX = 0.05;
const PAIR_TRIES_MAX = 5;
const WALL_TICK_WAIT_MS_MAX = 5;
/** No suspend is shorter. */
const SUSPEND_STEP_MS = 100;

const LOST_RUN =
  "A node has an era that this data folder does not know. Unless the node came from another gateway, the folder has gone back: " +
  "messages may be delivered again, revoked logins may work, and replicas may lack commands";

/** Only Linux tells whether the host ran through from an earlier process. Elsewhere it is new at each call. */
export function readBootId(): string {
  if (process.platform !== "linux") return randomUUID();
  return readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
}

export class HostClock extends EraClock {
  readonly #machine: Machine;
  readonly #log: Logger;
  /** No era between these two is of a run that the folder knows. */
  readonly #lastKnownEra: number;
  readonly #firstEra: number;
  #hasNamedLostRun = false;

  /** `claimedEra` is for an outside broker: the highest that an earlier gateway served there. */
  constructor(dataDir: string, log: Logger, claimedEra?: number) {
    const machine = new Machine(dataDir, log, claimedEra !== undefined);
    const lastKnownEra = Math.max(highestEra(dataDir), claimedEra ?? 0);
    super(machine, lastKnownEra, recall(dataDir, log));
    this.#machine = machine;
    this.#log = log;
    this.#lastKnownEra = lastKnownEra;
    this.#firstEra = this.era;
  }

  /** No file gives away an image of the whole disk, but any node that kept running does. */
  override hear(id: string, request: SyncRequest, arrived?: GatewayTime): boolean {
    const era = request.atSend?.era ?? 0;
    const isUnknown = era > this.era || (era > this.#lastKnownEra && era < this.#firstEra);
    if (isUnknown && !this.#hasNamedLostRun) {
      this.#hasNamedLostRun = true;
      this.#log.warn({ id, era }, LOST_RUN);
    }
    return super.hear(id, request, arrived);
  }

  override async close(): Promise<void> {
    super.close();
    await this.#machine.saved;
  }
}

/**
 * Of all the files this one is written most, and time can be served without it, so a damaged one is
 * set aside. One of another format, or that the system will not read, is sound and stops the start.
 */
function recall(dataDir: string, log: Logger): ClockMemory | undefined {
  try {
    return loadClockMemory(dataDir);
  } catch (error) {
    if (!(error instanceof DamageError)) throw error;
    const path = join(dataDir, CLOCK_NAME);
    const keptAs = `${path}.damaged`;
    renameSync(path, keptAs);
    log.error({ path, keptAs }, "clock.json is damaged, so the time starts from the wall clock");
    return undefined;
  }
}

class Machine implements HostClocks {
  /** Saves wait for each other, and no reply waits for them. */
  saved = Promise.resolve();
  readonly #dataDir: string;
  readonly #log: Logger;
  readonly #boot = readBootId();
  #isReserveFailing = false;
  #isSaveFailing = false;

  constructor(
    dataDir: string,
    log: Logger,
    readonly mayHaveRivals: boolean,
  ) {
    this.#dataDir = dataDir;
    this.#log = log;
  }

  read(): HostReading {
    for (let tries = 1; ; tries++) {
      const beforeMs = hostRawClock.nowMs();
      const reading = { wallMs: Date.now(), rawMs: hostRawClock.nowMs() };
      if (reading.rawMs - beforeMs < PAIR_MS_MAX || tries === PAIR_TRIES_MAX) return reading;
    }
  }

  /** `Date.now()` counts whole milliseconds, so it is exact only as it ticks. */
  readExactly(): HostReading {
    const start = this.read();
    for (let before = start; ; ) {
      const reading = this.read();
      const sawTick =
        reading.wallMs !== before.wallMs && reading.rawMs - before.rawMs < PAIR_MS_MAX;
      if (sawTick || reading.rawMs - start.rawMs > WALL_TICK_WAIT_MS_MAX) return reading;
      before = reading;
    }
  }

  rawRun(): string {
    if (process.platform !== "linux") return this.#boot;
    // The largest is the reading that was least held up.
    const readings = Array.from(
      { length: PAIR_TRIES_MAX },
      () => readLinuxClockMs(CLOCK_BOOTTIME) - readLinuxClockMs(CLOCK_MONOTONIC),
    );
    return `${this.#boot}/${Math.round(Math.max(...readings) / SUSPEND_STEP_MS)}`;
  }

  daemon(): DaemonReport {
    return readHostSynchronisation();
  }

  randomBelow(count: number): number {
    return randomInt(count);
  }

  reserveEra(least: number, cause: EraCause): number | undefined {
    try {
      const era = reserveEra(this.#dataDir, least);
      this.#isReserveFailing = false;
      this.#log[cause === "start" ? "info" : "warn"]({ era, cause }, "A new era began");
      return era;
    } catch (err) {
      if (cause === "start") throw err;
      if (!this.#isReserveFailing) this.#log.error({ err, cause }, "Cannot save a new era");
      this.#isReserveFailing = true;
      return undefined;
    }
  }

  save(memory: ClockMemory): void {
    this.saved = this.saved
      .then(() => saveClockMemory(this.#dataDir, memory))
      .then(
        () => void (this.#isSaveFailing = false),
        (err: unknown) => {
          if (!this.#isSaveFailing) this.#log.error({ err }, "Cannot save the last time served");
          this.#isSaveFailing = true;
        },
      );
  }
}
