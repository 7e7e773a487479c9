/**
 * Notes what the data folder holds, so that the next start can tell a lost file from a new one, and
 * a copy from the folder itself. No copy can have its original's change time. An image of the whole
 * card does, and so a host that has booted since is never sure.
 */
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "pino";
import { z } from "zod";
import type { Past } from "../services/witness/start.js";
import { highestEra } from "./era-store.js";
import {
  DATABASES,
  ERAS_NAME,
  GROUPS_NAME,
  INVENTORY_NAME,
  KEPT_NAMES,
  LOSSES_NAME,
  SECRET_NAME,
} from "./names.js";
import { DamageError, isStored, readStored, removeStored, replaceStored } from "./stored-file.js";

const INVENTORY_FILE = z.object({
  names: z.array(z.string()),
  hasGroups: z.boolean(),
  secretDigest: z.string().optional(),
  /** By name, the change time of each file that nothing should touch before the next start. */
  changedNs: z.record(z.string(), z.string()),
  /** Absent while there is a doubt that the group log does not have. */
  boot: z.string().optional(),
});
type Noted = z.infer<typeof INVENTORY_FILE>;
const LOSSES_FILE = z.object({ names: z.array(z.string()) });

const REVIEW_PERIOD_MS = 1000;
/** No file has this change time. */
const AS_A_COPY = { [SECRET_NAME]: "0" };

export function describeLoss(name: string): string {
  return `${name} was emptied or deleted. Restore a backup, or run: driftlock restore --accept-loss`;
}

/** Those that are reported, and those that the next start will report. */
export function findLosses(dataDir: string): string[] {
  const noted = readStored(join(dataDir, INVENTORY_NAME), INVENTORY_FILE)?.names ?? [];
  return [...new Set([...readLosses(dataDir), ...noted.filter((name) => !holds(dataDir, name))])];
}

/** Ends the report, also on a running gateway. Returns the names that it had. */
export function acceptLosses(dataDir: string): string[] {
  const names = readLosses(dataDir);
  removeStored(join(dataDir, LOSSES_NAME));
  return names;
}

/** For a folder that is known to be a copy, whatever its files say. */
export function markAsCopy(dataDir: string): Promise<void> {
  const noted: Noted = { names: [], hasGroups: false, changedNs: AS_A_COPY };
  return replaceStored(join(dataDir, INVENTORY_NAME), noted);
}

export class Inventory {
  past: Past;
  /** Reported until the operator accepts their loss. */
  lostNames: string[];
  readonly #dataDir: string;
  readonly #boot: string;
  readonly #log: Logger;
  #names: string[];
  #hasGroups: boolean;
  #isDoubtStored = false;
  #hasUnsavedLoss = false;
  #isStandingBy = false;
  /** What is written to these goes nowhere, whether or not their loss is accepted. */
  readonly #lostWhileOpen = new Set<string>();
  #reviewedMs = 0;
  #saving = Promise.resolve();

  /** Make it before anything else touches the folder. */
  constructor(dataDir: string, boot: string, log: Logger) {
    this.#dataDir = dataDir;
    this.#boot = boot;
    this.#log = log;
    this.lostNames = readLosses(dataDir);
    for (const name of this.lostNames) log.error(describeLoss(name));
    const noted = this.#recall();
    this.#names = noted.names;
    this.#hasGroups = noted.hasGroups;
    // With no secret there is no login yet, and so nobody whom an earlier gateway has served.
    const isNewSite = noted.names.length === 0 && !holds(dataDir, SECRET_NAME);
    this.past = noted.boot === boot || isNewSite ? "whole" : "unknown";
    const changed = Object.keys(noted.changedNs).filter(
      (name) => this.#changedNs(name) !== noted.changedNs[name],
    );
    if (changed.length > 0) {
      this.past = "restored";
      log.warn({ changed }, "The data folder was restored, or changed while no gateway ran");
    }
    // Any command that needs a secret makes a new one.
    if (noted.secretDigest && noted.secretDigest !== this.#secretDigest()) this.#lose(SECRET_NAME);
    this.#findLosses(KEPT_NAMES);
  }

  get problems(): string[] {
    const accepted = [...this.#lostWhileOpen].filter((name) => !this.lostNames.includes(name));
    return [
      ...this.lostNames.map(describeLoss),
      ...accepted.map(
        (name) => `${name} was lost while in use. Restart the gateway to go on without it`,
      ),
    ];
  }

  /** Another gateway has the group log, and only that one can say when it last changed. */
  standBy(): void {
    this.#isStandingBy = true;
  }

  /** For a log that has just been opened. One whose rows were deleted still looks like a file. */
  pastOfGroups(isEmpty: boolean): Past {
    if (isEmpty && this.#hasGroups) this.#lose(GROUPS_NAME);
    if (this.#isStandingBy) void this.save();
    this.#isStandingBy = false;
    return this.past;
  }

  /** Until the group log has this start's doubt, the next start has it too. */
  noteGroupsWritten(hasGroups: boolean): void {
    this.#isDoubtStored = true;
    if (!hasGroups || this.#hasGroups) return;
    this.#hasGroups = true;
    void this.save();
  }

  /** Call it a few times a second. */
  tick(): void {
    if (performance.now() - this.#reviewedMs < REVIEW_PERIOD_MS) return;
    this.#reviewedMs = performance.now();
    void this.save();
  }

  /** Writes what has changed, and never rejects. Once the group log `isClosed`, nothing should touch it. */
  save(isClosed = false): Promise<void> {
    this.#saving = this.#saving
      .then(() => this.#write(isClosed))
      .catch((err: unknown) => this.#log.debug({ err }, "Cannot save the folder's inventory"));
    return this.#saving;
  }

  async #write(isClosed: boolean): Promise<void> {
    for (const name of this.#findLosses([SECRET_NAME, ...DATABASES])) this.#lostWhileOpen.add(name);
    const lossesPath = join(this.#dataDir, LOSSES_NAME);
    if (this.#hasUnsavedLoss) await replaceStored(lossesPath, { names: this.lostNames });
    else if (!existsSync(lossesPath)) this.lostNames = [];
    this.#hasUnsavedLoss = false;
    if (this.#isStandingBy) return;
    this.#names = KEPT_NAMES.filter(
      (name) => this.#names.includes(name) || holds(this.#dataDir, name),
    );
    const untouched = isClosed ? [SECRET_NAME, GROUPS_NAME] : [SECRET_NAME];
    const changedNs = Object.fromEntries(untouched.map((name) => [name, this.#changedNs(name)]));
    const isInDoubt = this.past !== "whole" && !this.#isDoubtStored;
    const noted: Noted = {
      names: this.#names,
      hasGroups: this.#hasGroups,
      secretDigest: this.#secretDigest(),
      changedNs: isInDoubt && this.past === "restored" ? AS_A_COPY : changedNs,
      boot: isInDoubt ? undefined : this.#boot,
    };
    // Against the file, which a gateway that has just started or stopped may have replaced.
    const path = join(this.#dataDir, INVENTORY_NAME);
    if (!(await isStored(path, noted))) await replaceStored(path, noted);
  }

  /** A folder with no inventory is new, or is from a version that kept none. */
  #recall(): Noted {
    try {
      const noted = readStored(join(this.#dataDir, INVENTORY_NAME), INVENTORY_FILE);
      if (noted) return noted;
    } catch (error) {
      if (!(error instanceof DamageError)) throw error;
      this.#log.error(`${INVENTORY_NAME} is damaged, and is made again`);
    }
    const names = holds(this.#dataDir, ERAS_NAME) ? [SECRET_NAME, GROUPS_NAME] : [];
    return { names, hasGroups: false, changedNs: {} };
  }

  #findLosses(among: string[]): string[] {
    const lost = this.#names.filter((name) => among.includes(name) && !holds(this.#dataDir, name));
    for (const name of lost) this.#lose(name);
    return lost;
  }

  #lose(name: string): void {
    this.#names = this.#names.filter((each) => each !== name);
    if (name === GROUPS_NAME) [this.past, this.#hasGroups] = ["restored", false];
    if (this.lostNames.includes(name)) return;
    this.lostNames = [...this.lostNames, name];
    this.#hasUnsavedLoss = true;
    this.#log.error(describeLoss(name));
  }

  #changedNs(name: string): string {
    const found = statSync(join(this.#dataDir, name), { bigint: true, throwIfNoEntry: false });
    return String(found?.ctimeNs ?? "");
  }

  #secretDigest(): string | undefined {
    if (!holds(this.#dataDir, SECRET_NAME)) return undefined;
    const secret = readFileSync(join(this.#dataDir, SECRET_NAME));
    return createHash("sha256").update(secret).digest("hex");
  }
}

function readLosses(dataDir: string): string[] {
  return readStored(join(dataDir, LOSSES_NAME), LOSSES_FILE)?.names ?? [];
}

function holds(dataDir: string, name: string): boolean {
  if (name === ERAS_NAME) return highestEra(dataDir) > 0;
  const found = statSync(join(dataDir, name), { throwIfNoEntry: false });
  return found !== undefined && (found.isDirectory() || found.size > 0);
}
