/** What the witness can tell an operator of a replica. */
import { weightOf } from "../../../firmware/core/replica/weight.js";
import {
  DISAGREES,
  OLD_VERSION,
  OUT_OF_MEMORY,
  TOO_SLOW,
} from "../../../firmware/core/replica/wire.js";
import { values } from "../../../firmware/core/values/host.js";
import type { Replica } from "./replica.js";
import type { ReplicaLedger } from "./replica-ledger.js";
import { LOGGED_MAX, NO_BOOT } from "./replica-log.js";
import { INCIDENT_SHOWN_MS } from "./replica-losses.js";
import type { Reader } from "./replica-reader.js";
import type { Trouble } from "./trouble.js";

const TROUBLES = {
  [OUT_OF_MEMORY]: "out of memory",
  [OLD_VERSION]: "old version",
  [DISAGREES]: "disagrees",
  [TOO_SLOW]: "too slow",
} as const;

/** From this share of a limit on, the operator is warned. */
const WARNING_SHARE = 0.5;

type ReplicaTrouble = Omit<Trouble, "subject">;

export interface ReaderSummary {
  id: string;
  position: number;
  /** How many logged commands it has still to apply. */
  behind: number;
  trouble: (typeof TROUBLES)[keyof typeof TROUBLES] | null;
}

export interface ReplicaSummary {
  name: string;
  /** That of the newest command. */
  position: number;
  /** The highest of any command. */
  version: number;
  /** The newest state that a member has uploaded, as canonical JSON. */
  value: { text: string; position: number } | null;
  /** Both by `weightOf`. */
  size: number;
  sizeMax: number;
  /** Commands that no stored state covers. */
  logged: number;
  loggedMax: number;
  readers: ReaderSummary[];
  troubles: ReplicaTrouble[];
}

export interface ReplicaExport {
  name: string;
  version: number;
  /** The stored state, and its position. Null stands for the apps' `initial` if `isInitial`. */
  position: number;
  state: unknown;
  isInitial: boolean;
  /** Those that follow that state. */
  commands: {
    position: number;
    id: string;
    version: number;
    command: unknown;
    isRejected: boolean;
  }[];
  /** The newest state that a member has uploaded, which may cover some of them. */
  value: { position: number; state: unknown } | null;
}

/** The size of a value, which a summary would otherwise count anew several times a second. */
const sizes = new WeakMap<object, { size: number; sizeMax: number; workMax: number }>();

function sizeOfValue({ value, limit }: Replica): number {
  if (!value) return 0;
  const known = sizes.get(value);
  if (known?.sizeMax === limit.sizeMax && known.workMax === limit.workMax) return known.size;
  const size = weightOf(values, value.text, limit.sizeMax, limit.workMax);
  sizes.set(value, { size, ...limit });
  return size;
}

export function summaryOf(replica: Replica, ledger: ReplicaLedger, nowMs: number): ReplicaSummary {
  const { log, value, incidents } = replica;
  const { sizeMax } = replica.limit;
  const live = replica.live.sort((a, b) => (a.id < b.id ? -1 : 1));
  const size = sizeOfValue(replica);
  const troubles = live.flatMap((reader) => troubleOf(replica, reader) ?? []);
  const unlike = replica.unlikeInitials().map(({ id }) => id);
  if (unlike.length > 0) {
    troubles.push({ kind: "forked", text: `the initial states of ${unlike.join(", ")} disagree` });
  }
  const room = `its state takes ${size} of ${sizeMax} bytes`;
  if (replica.isStateFull)
    troubles.push({ kind: "full", text: `${room}, and its last command did not fit` });
  else if (size >= WARNING_SHARE * sizeMax) troubles.push({ kind: "near-limit", text: room });
  const logged = log.commands.length;
  const login = (log.commands.at(-1)?.id ?? log.base.owner) as string;
  const shares: [number, string][] = [
    [logged / LOGGED_MAX, "its log"],
    [ledger.disk.usedBy(login), `the disk space of ${login}`],
  ];
  for (const [share, what] of shares) {
    if (share >= 1)
      troubles.push({ kind: "full", text: `${what} is full, so commands are refused` });
    else if (share >= WARNING_SHARE)
      troubles.push({ kind: "near-limit", text: `${what} is over half full` });
  }
  for (const { id } of live.filter((each) => each.heldBytes > 0)) {
    if (ledger.memory.usedBy(id) < 1) continue;
    troubles.push({ kind: "full", text: `${id} has used up its share of the gateway's memory` });
  }
  for (const text of replica.losses.shown) troubles.push({ kind: "commands-lost", text });
  for (const { text, atMs } of incidents) {
    if (nowMs - atMs < INCIDENT_SHOWN_MS) troubles.push({ kind: "recovered", text });
  }
  return {
    name: log.name,
    position: log.end,
    version: log.versionAt(log.end),
    value: value ?? null,
    size,
    sizeMax,
    logged,
    loggedMax: LOGGED_MAX,
    readers: live.map(({ id, report: { position, trouble } }) => ({
      id,
      position,
      behind: Math.max(0, log.end - position),
      trouble: TROUBLES[trouble as keyof typeof TROUBLES] ?? null,
    })),
    troubles,
  };
}

function troubleOf({ log }: Replica, reader: Reader): ReplicaTrouble | undefined {
  const { id, report } = reader;
  const dissent = reader.dissentIn(log);
  if (dissent) {
    return {
      kind: "forked",
      text: `${id} disagrees with ${log.at(dissent)?.by} on command ${dissent}`,
    };
  }
  const stopped = (cause: string): ReplicaTrouble => ({
    kind: "stopped",
    text: `${id} has stopped after command ${report.position}: ${cause}`,
  });
  if (report.trouble === OUT_OF_MEMORY) return stopped("out of memory");
  if (report.trouble === TOO_SLOW) return stopped("a step would outlast its lease");
  if (report.trouble === OLD_VERSION) return stopped(`its version ${report.version} is too old`);
  if (report.trouble === DISAGREES && log.at(report.position + 1)?.boot === NO_BOOT) {
    return stopped("its reducer gives a state that cannot be replicated");
  }
}

export function exportOf({ log, value }: Replica): ReplicaExport {
  const { position, text } = log.base;
  return {
    name: log.name,
    version: log.versionAt(log.end),
    position,
    state: JSON.parse(text ?? "null"),
    isInitial: text === undefined,
    commands: log.commands.map((row, index) => ({
      position: position + index + 1,
      id: row.id,
      version: row.version,
      command: JSON.parse(row.text),
      isRejected: row.isRejected ?? false,
    })),
    value: value ? { position: value.position, state: JSON.parse(value.text) } : null,
  };
}
