/** What `driftlock groups` prints for a person. */
import type { TroubleNotice } from "../gateway/services/witness/trouble.js";
import type { GroupView, LockView, ReplicaView } from "../gateway/services/witness/view.js";
import { alignColumns } from "../toolchain/columns.js";

export interface GroupsReport {
  problems: string[];
  troubles: TroubleNotice[];
  groups: GroupView[];
}

const VALUE_LENGTH_MAX = 40;

export function formatGroups({ problems, troubles, groups }: GroupsReport): string {
  const blocks = [
    ...(groups.length === 0 ? [["No member has joined a group."]] : groups.map(groupLines)),
    ...problems.map((problem) => [`Problem: ${problem}`]),
    ...troubles.map((notice) => [
      `${notice.isFault ? "Problem" : "Warning"}: ${notice.title}`,
      ...indent([...notice.lines, `Cure: ${notice.cure}`]),
    ]),
  ];
  // A member's value must not steer the terminal.
  const printable = (line: string): string => line.replace(/[\p{Cc}\p{Cf}]/gu, "?");
  return blocks.map((lines) => lines.map(printable).join("\n")).join("\n\n");
}

function groupLines(view: GroupView): string[] {
  const { name, members, locks, replicas, omittedReplicas, grantsWaitMs } = view;
  const nobody = grantsWaitMs > 0 ? `nobody for ${grantsWaitMs / 1000} s` : "nobody yet";
  const lines = [
    ...(members.length === 0 ? ["No members"] : []),
    ...table(
      ["Member", "State", "Lease left"],
      members.map((member) => [
        member.id,
        member.status + (member.clash ? ", id clash or restart" : ""),
        `${member.leaseLeftMs / 1000} of ${member.leaseMs / 1000} s`,
      ]),
    ),
    ...table(
      ["Lock", "Holder", "Waiting"],
      locks.map((lock) => [
        lock.name,
        describeHolder(lock) ?? nobody,
        lock.queue.join(", ") || "-",
      ]),
    ),
    ...table(["Replica", "Position", "Size", "Members", "Value"], replicas.map(replicaCells)),
    ...(omittedReplicas > 0 ? [`and ${omittedReplicas} more: driftlock groups ${name}`] : []),
  ];
  return [name, ...indent(lines)];
}

function describeHolder({ holder, blockedMs }: LockView): string | null {
  return blockedMs > 0 ? `${holder} has kept others waiting for ${blockedMs / 60_000} min` : holder;
}

function replicaCells(replica: ReplicaView): string[] {
  const { name, position, size, sizeMax, value } = replica;
  const text = value?.text ?? "-";
  const cut = text.length > VALUE_LENGTH_MAX ? `${text.slice(0, VALUE_LENGTH_MAX)}…` : text;
  return [
    name,
    String(position),
    `${value ? size : "?"} of ${sizeMax} bytes`,
    describeReaders(replica),
    value && value.position < position ? `${cut} (after command ${value.position})` : cut,
  ];
}

/** Names the members that have stopped or lag, and counts the rest. */
function describeReaders({ positions }: ReplicaView): string {
  const named = positions
    .filter(({ trouble, behind }) => trouble !== null || behind > 0)
    .map(({ id, trouble, behind }) => `${id}: ${trouble ?? `${behind} behind`}`);
  const restCount = positions.length - named.length;
  return [...(restCount > 0 ? [`${restCount} up to date`] : []), ...named].join(", ") || "none";
}

function table(titles: string[], rows: string[][]): string[] {
  return rows.length === 0 ? [] : alignColumns([titles, ...rows]);
}

function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
