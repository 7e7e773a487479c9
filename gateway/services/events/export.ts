/**
 * The export formats. Each is a run of short pieces of text, some empty, with little work between
 * two of them, so that a server can pause anywhere. A page joins them: `new Blob([...pieces])`.
 */
import type { StampedEvent } from "./event.js";
import { renumber } from "./renumber.js";

const JSON_LINES_FORMAT = 1;
const SHIVIZ_PATTERN = String.raw`(?<host>\S*) (?<clock>{.*})\n(?<event>.*)`;

export interface ExportFormat {
  title: string;
  fileName: string;
  type: string;
  /** A RangeError comes before any text does. */
  pieces(events: Iterable<StampedEvent>): Iterable<string>;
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

export type ExportName = keyof typeof EXPORT_FORMATS;

function* toJsonLines(events: Iterable<StampedEvent>): Generator<string> {
  for (const event of events) yield `${JSON.stringify({ format: JSON_LINES_FORMAT, ...event })}\n`;
}

function* toShiViz(events: Iterable<StampedEvent>): Generator<string> {
  let header = `${SHIVIZ_PATTERN}\n\n`;
  for (const step of renumber(events)) {
    if (step === undefined) {
      yield "";
      continue;
    }
    const { event, host, clock } = step;
    const entries = clock.map(([other, count]) => `"${hostName(other)}":${count}`);
    yield `${header}${hostName(host)} {${entries.join(",")}}\n${describe(event)}\n`;
    header = "";
  }
  yield header;
}

/** ShiViz keeps hosts in plain objects, where a name such as `constructor` is already taken. */
function hostName(host: string): string {
  return host in Object.prototype ? `${host}.` : host;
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
