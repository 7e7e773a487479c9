/** When a stored digest gives way to the members that get another. */
import type { CommandRow, ReplicaLog } from "./replica-log.js";
import type { Reader } from "./replica-reader.js";

/**
 * True if the outcomes from `position` on may be worked out again: every member that gave one of
 * them now gets one and the same other state there, and no live member stands by them. A command that
 * was acknowledged and changed the state is never made one that changes nothing.
 */
export function isOverruled(log: ReplicaLog, position: number, live: Reader[]): boolean {
  const dissenters = live.filter((reader) => reader.dissentIn(log) === position);
  const { otherDigest } = dissenters[0].report;
  const row = log.at(position) as CommandRow;
  if (dissenters.some(({ report }) => report.otherDigest !== otherDigest)) return false;
  const isVoided = otherDigest === dissenters[0].report.digest;
  if (isVoided && row.isVouched) return false;
  const given = log.after(position - 1).slice(0, log.digestedEnd - position + 1);
  // Nobody was told of success, and the submitter's reducer is the one that knows the command.
  const isLateSubmitter = dissenters.some((reader) => reader.submitted(row));
  if (isLateSubmitter && !given.some((each) => each.isVouched)) return true;
  const ids = new Set<string | undefined>(dissenters.map(({ id }) => id));
  return (
    given.every(({ by }) => ids.has(by)) &&
    !live.some(({ standing, report }) => standing === "reading" && report.position >= position)
  );
}
