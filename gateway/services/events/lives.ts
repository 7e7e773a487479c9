/**
 * Tells the lives of a board apart where its stamps do not: an older board that was erased, or one
 * given a copy of earlier Storage, uses its counts again. Its events then begin a line of their own,
 * whose life is the stated one, `_` and a number. Other boards' vectors cannot say which of those
 * lives they have heard of, so such an entry is marked as of no life, and proves no order.
 */
import { lineOf, ownCountOf, type StampedEvent } from "./event.js";
import { livesOf } from "./graph.js";

/** No board can state a life with this in it. */
const ASSIGNED = "_";

export interface KnownLines {
  /** Oldest first. */
  livesOf(node: string): string[];
  /** The stored events on either side. One with the same count is the first. */
  neighbours(line: string, count: number): [StampedEvent | undefined, StampedEvent | undefined];
  newest(line: string): StampedEvent[];
}

export interface Placing {
  earlier?: StampedEvent;
  later?: StampedEvent;
}

/** Sets the lives in `event`, and gives its neighbours. A repeat of a stored event has no place. */
export function place(
  event: StampedEvent,
  known: KnownLines,
  position: number,
): Placing | undefined {
  const { stamp } = event;
  const stated = stamp.life ?? "";
  let life = assignedLife(known.livesOf(stamp.node), stated) ?? stated;
  const [earlier, later] = known.neighbours(lineOf({ ...stamp, life }), ownCountOf(event));
  if (earlier && isRepeat(earlier, event)) return undefined;
  const fits = (!earlier || mayPrecede(earlier, event)) && (!later || fitsBefore(event, later));
  if (!fits) life = stated + ASSIGNED + position;
  if (life !== stated) stamp.life = life;
  markDoubtfulEntries(event, known);
  return fits ? { earlier, later } : {};
}

function assignedLife(lives: string[], stated: string): string | undefined {
  return lives.findLast((life) => life.startsWith(stated + ASSIGNED));
}

function isRepeat(one: StampedEvent, other: StampedEvent): boolean {
  const essence = ({ kind, label, stamp }: StampedEvent): string =>
    JSON.stringify([kind, label, stamp.lamport, stamp.vector, stamp.earliest, stamp.era]);
  return essence(one) === essence(other);
}

function mayPrecede(one: StampedEvent, other: StampedEvent): boolean {
  return ownCountOf(one) < ownCountOf(other) && one.stamp.lamport < other.stamp.lamport;
}

/** An older board holds no report back, so one that is newer in time is of its next life. */
function fitsBefore(event: StampedEvent, later: StampedEvent): boolean {
  const { era = 0, earliest = -Infinity } = event.stamp;
  const { era: laterEra = Infinity, latest = Infinity } = later.stamp;
  const isNewer = era > laterEra || (era === laterEra && earliest > latest);
  return mayPrecede(event, later) && !(isNewer && event.boot === undefined);
}

function markDoubtfulEntries(event: StampedEvent, known: KnownLines): void {
  const { stamp, send } = event;
  const lives = livesOf(stamp);
  // An older board passes counts on without their lives.
  const isDoubtful = (node: string, life: string): boolean =>
    known.livesOf(node).some((each) => each.startsWith(life + ASSIGNED) || (!life && each !== ""));
  const doubtful = [...lives].filter(([id, life]) => id !== stamp.node && isDoubtful(id, life));
  for (const [id] of doubtful) lives.set(id, ASSIGNED);
  if (doubtful.length > 0)
    stamp.lives = Array.from(lives, (pair) => ` ${pair.join(":")},`).join("");
  if (send === undefined || !isDoubtful(send.node, send.life ?? "")) return;

  // The send was reported a moment ago, on the same topic.
  const life = known.livesOf(send.node).at(-1);
  const sent = known
    .newest(lineOf({ ...send, life }))
    .find(({ label, stamp }) => stamp.lamport === send.lamport && label === event.label);
  event.send = sent ? { ...send, life, count: ownCountOf(sent) } : { ...send, life: ASSIGNED };
}
