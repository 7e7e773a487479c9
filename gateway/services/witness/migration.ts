/** Turns the rows of format 1, in which a group had one log for everything, into those of format 2. */
import { VERSION_DEFAULT } from "../../../firmware/core/replica/wire.js";
import { upgradeText } from "../../../firmware/core/values/host.js";
import { ReplicaLedger } from "./replica-ledger.js";
import { type BaseRow, NO_BOOT, type ReplicaDisk, ReplicaLog } from "./replica-log.js";
import { type Changes, compareTurns, type Logged, rowKey } from "./rows.js";
import type { Write } from "./witness.js";

type OldEntry = [kind: number, id: string, stamp: number, name: string, payload: unknown];
type OldSnapshot = [upTo: number, text: string];
const OLD_COMMAND = 3;

interface OldGroup {
  row?: { horizon: number; highestStamp: number; founder?: string };
  commands: (Logged & { text: string })[];
  snapshots: Map<string, OldSnapshot>;
}

/**
 * The rows of groups and boots stay, so tokens go on rising and grants wait out the old holders.
 * Open requests go: only members of format 1 made them, and those are refused from now on.
 * An upload that was still in the log goes too, since the commands that it covers are there.
 */
export function migrateRows(rows: Iterable<[key: string, json: string]>): Write {
  const changes: Changes = new Map();
  const groups = new Map<string, OldGroup>();
  for (const [key, json] of rows) {
    const [groupName, kind, name] = key.split("/");
    const group: OldGroup = groups.get(groupName) ?? { commands: [], snapshots: new Map() };
    groups.set(groupName, group);
    if (kind === "group") group.row = JSON.parse(json);
    if (kind === "snapshot") group.snapshots.set(name, JSON.parse(json));
    if (kind === "entry") addCommand(group, Number(name), JSON.parse(json));
    if (kind === "snapshot" || kind === "entry") changes.set(key, undefined);
  }
  for (const [name, group] of groups) migrateGroup(name, group, changes);
  return Array.from(changes, ([key, value]) => [key, JSON.stringify(value)]);
}

/** Empty text stood for a malformed command, which failed on every replica. */
function addCommand(group: OldGroup, index: number, [kind, id, stamp, name, text]: OldEntry): void {
  if (kind !== OLD_COMMAND || text === "") return;
  group.commands.push({ id, boot: NO_BOOT, sequence: index, stamp, name, text: text as string });
}

function migrateGroup(
  group: string,
  { row, commands, snapshots }: OldGroup,
  changes: Changes,
): void {
  const disk: ReplicaDisk = {
    store: (key, value) => changes.set(rowKey(group, "replica", key), value),
    ledger: new ReplicaLedger(),
    // Two migrations of one backup give one history.
    salt: () => JSON.stringify(row),
  };
  const logs = new Map<string, ReplicaLog>();
  for (const [name, [stamp, text]] of snapshots) {
    const log = new ReplicaLog(name, new Map(), disk);
    // Format 1 did not count the commands under a state, so it counts as one.
    const base: BaseRow = {
      position: 1,
      text: upgradeText(text),
      version: VERSION_DEFAULT,
      stamp,
      owner: row?.founder,
    };
    log.restart(base);
    logs.set(name, log);
  }
  for (const { name, text, ...command } of commands.sort(compareTurns)) {
    if (command.stamp <= (snapshots.get(name)?.[0] ?? 0)) continue;
    const log = logs.get(name) ?? new ReplicaLog(name, new Map(), disk);
    logs.set(name, log);
    log.append({ ...command, version: VERSION_DEFAULT, text: upgradeText(text) });
  }
  // Every logged command now has its place, so nothing may be stamped before one.
  if (row && commands.length > 0) {
    changes.set(rowKey(group, "group"), { ...row, horizon: row.highestStamp });
  }
}
