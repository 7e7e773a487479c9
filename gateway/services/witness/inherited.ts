/**
 * The commands that were pending when the file went back. They came next in the history that was
 * lost, so a state that returns from it has them. That may take a restart or two, so the list is stored.
 */
import { type Command, compareTurns, nameOf } from "./rows.js";

/** Each one's replica and row name, in their order. */
export type Inherited = [replica: string, key: string][];

/** All that 16 members can have pending. */
export const INHERITED_MAX = 512;

/** `stored` is there while an earlier start is in doubt. What was taken since that one is new. */
export function inheritedAtStart(
  stored: Inherited | undefined,
  pending: Command[],
  followsLastRun: boolean,
): Inherited {
  if (stored && followsLastRun) return stored;
  const known = new Set(stored?.map(([, key]) => key));
  const added = pending.toSorted(compareTurns).filter((each) => !known.has(nameOf(each)));
  const rows: Inherited = added.map((each) => [each.name, nameOf(each)]);
  return [...(stored ?? []), ...rows].slice(-INHERITED_MAX);
}
