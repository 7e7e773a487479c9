/**
 * Tells whether a member has read the history that the file holds. Positions cannot: a file that
 * went back to a backup uses them again. So each run of the gateway appends under a new epoch,
 * `root.serial.tag`, and a member shows the last one that it was told.
 */

/** `end` is the last position of it that is in this history, or null once it has been replaced. */
export interface Epoch {
  id: string;
  end: number | null;
}

const EPOCHS_MAX = 32;
const OPEN = Number.MAX_SAFE_INTEGER;

export function isEpoch(value: unknown): value is string {
  return typeof value === "string" && /^[0-9a-z]{1,7}\.\d{1,9}\.[0-9a-z]{1,7}$/.test(value);
}

const rootOf = (id: string): string => id.split(".")[0];
const serialOf = (id: string): number => Number(id.split(".")[1]);

/** Adds an epoch that has no end yet. No other run may draw the same `tag`. */
export function openEpoch(epochs: Epoch[], tag: number): void {
  const word = tag.toString(36);
  const root = epochs.length > 0 ? rootOf(epochs[epochs.length - 1].id) : word;
  const serial = Math.max(0, ...epochs.map(({ id }) => serialOf(id))) + 1;
  epochs.push({ id: `${root}.${serial}.${word}`, end: OPEN });
  epochs.splice(0, epochs.length - EPOCHS_MAX);
}

export function closeEpochs(epochs: Epoch[], end: number): void {
  for (const epoch of epochs) if (epoch.end !== null) epoch.end = Math.min(epoch.end, end);
}

/** The last position that a reader of that epoch shares with this history. Null if it must reload. */
export function sharedEnd(epochs: Epoch[], id: string): number | null {
  const known = epochs.findLast((epoch) => epoch.id === id);
  if (known) return known.end;
  const kin = epochs.filter((epoch) => rootOf(epoch.id) === rootOf(id));
  const earlier = kin.filter((epoch) => serialOf(epoch.id) < serialOf(id));
  // It is older than all that are remembered.
  if (earlier.length === 0 && kin.length > 0) return null;
  // Whatever this run has appended is not shared, whichever serial it took.
  const ends = earlier.map(({ end }) => (end === OPEN ? 0 : (end ?? 0)));
  return Math.max(0, ...ends);
}

/** Takes in a member's history, from `fork` to `end`, in place of what followed `fork` here. */
export function graftEpoch(epochs: Epoch[], id: string, fork: number, end: number): Epoch[] {
  const others = epochs.filter((epoch) => epoch.id !== id);
  for (const epoch of others) {
    if (epoch.end === fork) epoch.end = end;
    else if (epoch.end !== null && epoch.end > fork) epoch.end = null;
  }
  return [...others, { id, end }];
}
