/**
 * The export formats. Each is a run of short pieces of text, some empty, with little work between
 * two of them, so that a server can pause anywhere. A page joins them: `new Blob([...pieces])`.
 */
import type { EventList, StampedEvent } from "./event.js";
import { renumber } from "./renumber.js";

const JSON_LINES_FORMAT = 1;
const SHIVIZ_PATTERN = String.raw`(?<host>\S*) (?<clock>{.*})\n(?<event>.*)`;

export interface ExportFormat {
  title: string;
  fileName: string;
  type: string;
  /** With `nodes`, only their events. A RangeError comes before any text does. */
  pieces(events: EventList, nodes?: ReadonlySet<string>): Iterable<string>;
}

export const EXPORT_FORMATS = {
  shiviz: {
    title: "ShiViz",
    fileName: "driftlock-shiviz.log",
    type: "text/plain; charset=utf-8",
    pieces: toShiViz,
  },
  jsonl: {
    title: "JSON Lines",
    fileName: "driftlock-events.jsonl",
    type: "application/jsonl",
    pieces: toJsonLines,
  },
} satisfies Record<string, ExportFormat>;

function* toJsonLines(events: EventList, nodes?: ReadonlySet<string>): Generator<string> {
  for (let index = 0; index < events.length; index++) {
    const event = events.at(index) as StampedEvent;
    const isWanted = nodes?.has(event.stamp.node) ?? true;
    yield isWanted ? `${JSON.stringify({ format: JSON_LINES_FORMAT, ...event })}\n` : "";
  }
}

function* toShiViz(events: EventList, nodes?: ReadonlySet<string>): Generator<string> {
  let header = `${SHIVIZ_PATTERN}\n\n`;
  for (const step of renumber(events, nodes)) {
    if (step === undefined) {
      yield "";
      continue;
    }
    const { event, clock } = step;
    const entries = clock.map(([node, count]) => `"${hostName(node)}":${count}`);
    yield `${header}${hostName(event.stamp.node)} {${entries.join(",")}}\n${describe(event)}\n`;
    header = "";
  }
  yield header;
}

/** ShiViz keeps hosts in plain objects, where a name such as `constructor` is already taken. */
function hostName(node: string): string {
  return node in Object.prototype ? `${node}.` : node;
}

function describe({ kind, label, stamp, send }: StampedEvent): string {
  const what = label === null ? kind : `${kind} ${quote(label)}`;
  return `${what}${send ? ` from ${send.node}` : ""} (Lamport ${stamp.lamport})`;
}

/** JSON's quoting leaves two line ends, and what a page could take for markup. */
function quote(label: string): string {
  return JSON.stringify(label).replace(
    /[<\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
