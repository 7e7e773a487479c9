/**
 * Tells whether a member has read the history that the file holds. Positions cannot: a file that
 * went back to a backup uses them again. So each run of the gateway logs under a new epoch, and a
 * member shows the lineage that it was last told: the latest epochs, and how long each was.
 */

/** Its commands had the positions after `start`, up to `end`. Those of a `moved` one have others now. */
export interface Epoch {
  tag: string;
  start: number;
  end: number;
  isMoved?: boolean;
}

/** A log's summary. A member keeps it as text, and may not have read to its end. */
export interface Lineage {
  /** Oldest first. The last is the one that it was told in. */
  epochs: Epoch[];
  end: number;
  /** The highest of any command up to `end`. */
  stamp: number;
  version: number;
  /** The position of the last command that had been sent to an earlier run too, or 0. */
  resentAt: number;
}

/** How a member's lineage stands to the file. */
export interface Kinship {
  /** The file has every command of it. */
  isHeld: boolean;
  /** The last position that they share. Below 0 if the member's positions count for nothing. */
  fork: number;
  /** The index of the file's last epoch that the member has too. */
  sharedIndex: number;
  /** The member has none of the file's commands after the fork, and all before it. */
  isJoinable: boolean;
  /** Neither reaches back far enough to show where they parted, so `fork` is a guess. */
  isUnproven: boolean;
}

const EPOCHS_MAX = 64;
/** Every answer and report carries them. */
const NAMED_EPOCHS_MAX = 7;
const RADIX = 36;
const TAG_LENGTH = 5;
const HEAD_WORDS = 4;
const OPEN = Number.MAX_SAFE_INTEGER;
/** The end of an epoch of which only a member's word is known. */
const NO_END = -1;

const NUMBER = "[0-9a-z]{1,10}";
const NAMED = `\\.[0-9a-z]{${TAG_LENGTH}}`;
const SHAPE = new RegExp(
  `^${NUMBER}\\.${NUMBER}(_${NUMBER})?(\\.${NUMBER}){2}(${NAMED}(${NUMBER})?){0,${NAMED_EPOCHS_MAX - 1}}${NAMED}${NUMBER}$`,
);

/** `end.stamp.version.resentAt`, then each epoch's tag and, unless it was moved, its length. */
export function textOf({ epochs, end, stamp, version, resentAt }: Lineage): string {
  if (epochs.length === 0) return "";
  const named = epochs
    .slice(-NAMED_EPOCHS_MAX)
    .map((each) =>
      each.isMoved ? each.tag : each.tag + (Math.min(each.end, end) - each.start).toString(RADIX),
    );
  return [
    end.toString(RADIX),
    stampText(stamp),
    version.toString(RADIX),
    resentAt.toString(RADIX),
    ...named,
  ].join(".");
}

/** A stamp that the witness has raised has a fraction, which follows `_`. */
function stampText(stamp: number): string {
  const fraction = (stamp % 1).toString(RADIX).slice(1).replace(".", "_");
  return Math.floor(stamp).toString(RADIX) + fraction;
}

function parseNumber(word: string): number {
  const [whole, fraction = "0"] = word.split("_");
  return parseInt(whole, RADIX) + parseInt(fraction, RADIX) / RADIX ** fraction.length;
}

/** Leaves out the oldest epochs, but never the newest. */
export function shortened(text: string, lengthMax: number): string {
  if (text.length <= lengthMax) return text;
  const words = text.split(".");
  while (words.length > HEAD_WORDS + 1 && words.join(".").length > lengthMax)
    words.splice(HEAD_WORDS, 1);
  return words.join(".");
}

/** Undefined for text of another shape. */
export function parseLineage(text: unknown): Lineage | undefined {
  if (typeof text !== "string" || !SHAPE.test(text)) return undefined;
  const words = text.split(".");
  const [end, stamp, version, resentAt] = words.splice(0, HEAD_WORDS).map(parseNumber);
  let start = end;
  const epochs = words.reverse().map((word): Epoch => {
    const tag = word.slice(0, TAG_LENGTH);
    if (word === tag) return { tag, start, end: NO_END, isMoved: true };
    const length = parseInt(word.slice(TAG_LENGTH), RADIX);
    start -= length;
    return { tag, start, end: start + length };
  });
  return start < 0 ? undefined : { epochs: epochs.reverse(), end, stamp, version, resentAt };
}

/** Ends the last epoch at `start`, and adds one that has no end yet. No other run may draw that `seed`. */
export function openEpoch(epochs: Epoch[], start: number, seed: number): void {
  closeEpochs(epochs, start);
  const tag = seed.toString(RADIX).padStart(TAG_LENGTH, "0").slice(-TAG_LENGTH);
  epochs.push({ tag, start, end: OPEN });
  epochs.splice(0, epochs.length - EPOCHS_MAX);
}

export function closeEpochs(epochs: Epoch[], end: number): void {
  for (const epoch of epochs) if (epoch.end === OPEN) epoch.end = end;
}

/** `fileEnd` is the file's last position, and `atStart` the epochs that it had when this run began. */
export function kinshipOf(
  epochs: Epoch[],
  fileEnd: number,
  atStart: Epoch[],
  lineage: Lineage,
): Kinship {
  const named = (tag: string): Epoch | undefined => lineage.epochs.find((each) => each.tag === tag);
  const sharedIndex = epochs.findLastIndex(({ tag }) => named(tag));
  if (sharedIndex < 0) {
    // It has read nothing for so many runs that the file has forgotten its epochs.
    if (epochs.length === EPOCHS_MAX && epochs.every(({ start }) => start >= lineage.end)) {
      return { isHeld: true, fork: lineage.end, sharedIndex, isJoinable: false, isUnproven: false };
    }
    const isCutShort =
      lineage.epochs[0].start > 0 ||
      lineage.epochs.length === NAMED_EPOCHS_MAX ||
      epochs.length === EPOCHS_MAX;
    // Only what this run has logged is certainly not the member's.
    const index = isCutShort ? epochs.findLastIndex(({ tag }) => tag === atStart.at(-1)?.tag) : -1;
    const fork = index < 0 ? 0 : Math.min(epochs[index].end, fileEnd);
    const isJoinable = !epochs[index]?.isMoved;
    return { isHeld: false, fork, sharedIndex: index, isJoinable, isUnproven: index >= 0 };
  }
  const newest = lineage.epochs[lineage.epochs.length - 1];
  const told = epochs.findLast(({ tag }) => tag === newest.tag);
  const ours = told ?? epochs[sharedIndex];
  const theirs = named(ours.tag) as Epoch;
  const ourEnd = Math.min(ours.end, ours.isMoved ? OPEN : fileEnd);
  const isMoved = ours.isMoved === true || theirs.isMoved === true;
  return {
    isHeld: told !== undefined && theirs.end <= ourEnd,
    fork: isMoved ? NO_END : Math.min(theirs.end, ourEnd),
    sharedIndex,
    isJoinable: !isMoved && theirs.end >= ourEnd && ours === epochs[sharedIndex],
    isUnproven: false,
  };
}

/** Takes in a member's history up to `position`, in place of what followed the fork here. */
export function graftEpochs(
  epochs: Epoch[],
  { sharedIndex, isUnproven }: Kinship,
  lineage: Lineage,
  position: number,
): Epoch[] {
  const moved = (epoch: Epoch): Epoch => ({ ...epoch, isMoved: true });
  const taken = lineage.epochs
    .filter(({ start }) => start <= position)
    .map((epoch) => ({ ...epoch, end: Math.min(epoch.end, position) }));
  const shared = epochs.slice(0, sharedIndex + 1);
  const lastAt = taken.findIndex(({ tag }) => tag === shared.at(-1)?.tag);
  return [
    ...(isUnproven ? shared.map(moved) : shared.slice(0, -1)),
    ...taken.slice(Math.max(0, lastAt)),
    ...epochs.slice(sharedIndex + 1).map(moved),
  ];
}
