/**
 * Tells whether a member has read the history that the file holds. Positions cannot: a file that
 * went back to a backup uses them again. So each run of the gateway appends under a new epoch,
 * `root.serial.start.tag.ancestors`, and a member shows the last one that it was told. From that
 * alone, a file that never had the epoch can tell where their histories parted.
 */

/** `end` is the last position of it that is in this history, or null once it has been replaced. */
export interface Epoch {
  id: string;
  end: number | null;
}

const EPOCHS_MAX = 32;
const OPEN = Number.MAX_SAFE_INTEGER;
/** An epoch names those of so many serials before it, each by the last letters of its tag. */
const ANCESTORS_MAX = 6;
const INITIALS_LENGTH = 3;

export function isEpoch(value: unknown): value is string {
  const shape = /^[0-9a-z]{1,7}\.\d{1,9}\.\d{1,15}\.[0-9a-z]{1,7}\.[0-9a-z]{0,18}$/;
  return typeof value === "string" && shape.test(value);
}

const rootOf = (id: string): string => id.split(".")[0];
const serialOf = (id: string): number => Number(id.split(".")[1]);
/** The position that its first command follows. */
const startOf = (id: string): number => Number(id.split(".")[2]);
const initialsOf = (id: string): string =>
  id.split(".")[3].padStart(INITIALS_LENGTH, "0").slice(-INITIALS_LENGTH);

function namesAsAncestor(id: string, ancestorId: string): boolean {
  const named: string[] = id.split(".")[4].match(new RegExp(`.{${INITIALS_LENGTH}}`, "g")) ?? [];
  return serialOf(ancestorId) < serialOf(id) && named.includes(initialsOf(ancestorId));
}

/** Adds an epoch that has no end yet. No other run may draw the same `tag`. */
export function openEpoch(epochs: Epoch[], start: number, tag: number): void {
  const word = tag.toString(36);
  const root = epochs.length > 0 ? rootOf(epochs[epochs.length - 1].id) : word;
  const ids = epochs.map(({ id }) => id).sort((a, b) => serialOf(a) - serialOf(b));
  const serial = Math.max(0, ...ids.map(serialOf)) + 1;
  const ancestors = ids.slice(-ANCESTORS_MAX).map(initialsOf).join("");
  epochs.push({ id: `${root}.${serial}.${start}.${word}.${ancestors}`, end: OPEN });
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
  // A later one of its line has come back from another member.
  const heir = kin.find((epoch) => epoch.end !== null && namesAsAncestor(epoch.id, id));
  if (heir) return Math.min(startOf(heir.id), heir.end as number);
  const earlier = kin.filter((epoch) => serialOf(epoch.id) < serialOf(id));
  // It is older than all that are remembered.
  if (earlier.length === 0 && kin.length > 0) return null;
  const ancestors = earlier.filter(
    (epoch) => namesAsAncestor(id, epoch.id) || serialOf(epoch.id) < serialOf(id) - ANCESTORS_MAX,
  );
  // Whatever this run has appended is not shared, whichever serial it took.
  const ends = ancestors.map(({ end }) => (end === OPEN ? 0 : (end ?? 0)));
  return Math.min(startOf(id), Math.max(0, ...ends));
}

/** Takes in a member's history, from `fork` to `end`, in place of what followed `fork` here. */
export function graftEpoch(epochs: Epoch[], id: string, fork: number, end: number): Epoch[] {
  const others = epochs.filter((epoch) => epoch.id !== id);
  for (const epoch of others) {
    // What it read of an earlier epoch ended where its own began.
    if (epoch.end === fork) epoch.end = Math.max(fork, Math.min(startOf(id), end));
    else if (epoch.end !== null && epoch.end > fork) epoch.end = null;
  }
  return [...others, { id, end }];
}
