/**
 * Vector clocks for just the events at hand. ShiViz wants each node's own entry to run 1, 2, 3, and
 * every other entry to name an event in the file. Lost reports, reboots and eviction break both.
 *
 * An event that has heard of a node's count comes after every event of that node up to that count.
 * So its new clock is the merge of the last such event of each node, and of its own predecessor,
 * which restores what a reboot forgot. Each of these is a true order, and so is their closure.
 */
import type { EventList, StampedEvent } from "./event.js";

/** A clock is kept for every event, so memory is four bytes times this times the events. */
const RENUMBERED_NODES_MAX = 128;

export interface Renumbered {
  event: StampedEvent;
  /** The entries above 0. */
  clock: [node: string, count: number][];
}

interface Line {
  node: string;
  column: number;
  /** Where its events are in the list, by Lamport time. */
  entries: { index: number; lamport: number; ownCount: number }[];
  /** How many of them have been renumbered. */
  done: number;
}

/** Causes come before their effects. It yields undefined while it is still reading the list. */
export function* renumber(
  events: EventList,
  nodes?: ReadonlySet<string>,
): Generator<Renumbered | undefined> {
  const lineByNode = yield* readLines(events, nodes);
  const lines = [...lineByNode.values()];
  const clocks = new Uint32Array(events.length * lines.length);
  const clockOf = ({ entries }: Line, count: number): Uint32Array => {
    const start = entries[count - 1].index * lines.length;
    return clocks.subarray(start, start + lines.length);
  };

  for (let line = nextLine(lines); line !== undefined; line = nextLine(lines)) {
    const event = events.at(line.entries[line.done].index) as StampedEvent;
    const clock = clockOf(line, line.done + 1);
    if (line.done > 0) clock.set(clockOf(line, line.done));
    for (const [node, heardCount] of Object.entries(event.stamp.vector)) {
      const other = lineByNode.get(node);
      if (other === undefined) continue;
      let count = clock[other.column];
      // Only finished events count, so that even false stamps cannot make a cycle.
      while (count < other.done && other.entries[count].ownCount <= heardCount) count++;
      if (count === clock[other.column]) continue;
      clockOf(other, count).forEach((known, column) => {
        clock[column] = Math.max(clock[column], known);
      });
    }
    clock[line.column] = ++line.done;
    const known = lines.filter(({ column }) => clock[column] > 0);
    yield { event, clock: known.map(({ node, column }) => [node, clock[column]]) };
  }
}

function* readLines(
  events: EventList,
  nodes: ReadonlySet<string> | undefined,
): Generator<undefined, Map<string, Line>> {
  const lines = new Map<string, Line>();
  for (let index = 0; index < events.length; index++) {
    yield;
    const { node, lamport, vector } = (events.at(index) as StampedEvent).stamp;
    if (nodes?.has(node) === false) continue;
    const line = lines.get(node) ?? { node, column: lines.size, entries: [], done: 0 };
    if (lines.set(node, line).size > RENUMBERED_NODES_MAX) {
      throw new RangeError(`A ShiViz file takes at most ${RENUMBERED_NODES_MAX} boards`);
    }
    line.entries.push({ index, lamport, ownCount: vector[node] });
  }
  for (const { entries } of lines.values()) {
    yield;
    entries.sort((a, b) => a.lamport - b.lamport);
  }
  return lines;
}

/** The line whose next event has the lowest Lamport time. */
function nextLine(lines: Line[]): Line | undefined {
  let next: Line | undefined;
  let lowest = Infinity;
  for (const line of lines) {
    const lamport = line.entries[line.done]?.lamport ?? Infinity;
    if (lamport < lowest) [next, lowest] = [line, lamport];
  }
  return next;
}
