/**
 * Vector clocks for just the events at hand. ShiViz wants each node's own entry to run 1, 2, 3, and
 * every other entry to name an event in the file. Lost reports, reboots and eviction break both.
 *
 * An event that has heard of a node's count comes after every event of that node up to that count.
 * So its new clock is the merge of the last such event of each node, and of its own predecessor,
 * which restores what a reboot forgot. Each of these is a true order, and so is their closure.
 */
import { lineOf, ownCountOf, type StampedEvent } from "./event.js";
import { heardBy } from "./graph.js";

/** A clock is kept for every event, so memory is four bytes times this times the events. */
const RENUMBERED_NODES_MAX = 128;
const RENUMBERED_EVENTS_MAX = 100_000;

export interface Renumbered {
  event: StampedEvent;
  /** Its board. A board that took over an id has a number after it, such as `lamp#2`. */
  host: string;
  /** The entries above 0. */
  clock: [host: string, count: number][];
}

interface Line {
  host: string;
  column: number;
  /** By Lamport time. As text, an event takes a fraction of the memory. */
  entries: { index: number; lamport: number; ownCount: number; text: string }[];
  /** How many of them have been renumbered. */
  done: number;
}

/** Causes come before their effects. It yields undefined while it is still reading the list. */
export function* renumber(events: Iterable<StampedEvent>): Generator<Renumbered | undefined> {
  const lineByName = yield* readLines(events);
  const lines = [...lineByName.values()];
  const eventCount = lines.reduce((sum, { entries }) => sum + entries.length, 0);
  const clocks = new Uint32Array(eventCount * lines.length);
  const clockOf = ({ entries }: Line, count: number): Uint32Array => {
    const start = entries[count - 1].index * lines.length;
    return clocks.subarray(start, start + lines.length);
  };

  for (let line = nextLine(lines); line !== undefined; line = nextLine(lines)) {
    const event = JSON.parse(line.entries[line.done].text) as StampedEvent;
    const clock = clockOf(line, line.done + 1);
    if (line.done > 0) clock.set(clockOf(line, line.done));
    for (const [name, heardCount] of heardBy(event)) {
      const other = lineByName.get(name);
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
    yield { event, host: line.host, clock: known.map(({ host, column }) => [host, clock[column]]) };
  }
}

function* readLines(events: Iterable<StampedEvent>): Generator<undefined, Map<string, Line>> {
  const lines = new Map<string, Line>();
  const lifeCounts = new Map<string, number>();
  let index = 0;
  for (const event of events) {
    yield;
    const { node, lamport } = event.stamp;
    let line = lines.get(lineOf(event.stamp));
    if (line === undefined) {
      const lifeCount = (lifeCounts.get(node) ?? 0) + 1;
      const host = lifeCount === 1 ? node : `${node}#${lifeCount}`;
      line = { host, column: lines.size, entries: [], done: 0 };
      lifeCounts.set(node, lifeCount);
      lines.set(lineOf(event.stamp), line);
    }
    if (lines.size > RENUMBERED_NODES_MAX) {
      throw new RangeError(`A ShiViz file takes at most ${RENUMBERED_NODES_MAX} boards`);
    }
    if (index === RENUMBERED_EVENTS_MAX) {
      throw new RangeError(`A ShiViz file takes at most ${RENUMBERED_EVENTS_MAX} events`);
    }
    const text = JSON.stringify(event);
    line.entries.push({ index: index++, lamport, ownCount: ownCountOf(event), text });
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
