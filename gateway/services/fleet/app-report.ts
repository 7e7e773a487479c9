/**
 * A board's report on its app, which docs/internals/protocol.md specifies, and the words for its
 * error.
 */
import {
  ERROR_CHARS_MAX,
  PLACES_MAX,
  REPORT,
  REPORT_FORMAT,
} from "../../../firmware/core/desk-wire.js";

/** In the built app, counted from 1. */
export interface Position {
  line: number;
  column: number;
}

export interface AppReport {
  boot: number;
  build: string | null;
  /** Since this boot. */
  errorCount: number;
  lastError?: {
    ageMs: number;
    /** This boot's first error came before it had reached the broker. */
    isAtStart: boolean;
    /** Innermost first. */
    positions: Position[];
    text: string;
  };
}

/** The first of these positions that is in the user's source, as `app.js:12:5`. */
export type Locate = (build: string | null, positions: Position[]) => string | undefined;

const COUNT = "\\d{1,15}";
const PLACE = `${COUNT}:${COUNT}`;
const PLACES = `(?:${PLACE}(?: ${PLACE}){0,${PLACES_MAX - 1}})?`;
const FORM = new RegExp(
  `^${REPORT}${REPORT_FORMAT},(${COUNT}),([0-9a-f]{8})?,(${COUNT})(?:,(${COUNT}),([01]),(${PLACES}),(.*))?$`,
  "s",
);
/** The part of a text that cannot be the app's own words. */
const KNOWN_START = /^(?:(?:Type|Reference|Syntax|Range|Internal)?Error\b|Out of memory$)/;

/** Undefined for a payload of another kind, format or shape. */
export function parseReport(payload: string): AppReport | undefined {
  const [, boot, build = null, errorCount, ageMs, atStart, places, text] = FORM.exec(payload) ?? [];
  if (boot === undefined || (Number(errorCount) === 0) !== (text === undefined)) return undefined;
  const report = { boot: Number(boot), build, errorCount: Number(errorCount) };
  if (text === undefined) return report;
  const positions = Array.from(places.matchAll(/(\d+):(\d+)/g), ([, line, column]) => ({
    line: Number(line),
    column: Number(column),
  }));
  // It is shown in terminals, on one line.
  const printable = text.slice(0, ERROR_CHARS_MAX).replace(/[\p{Cc}\p{Cf}]/gu, " ");
  return {
    ...report,
    lastError: { ageMs: Number(ageMs), isAtStart: atStart === "1", positions, text: printable },
  };
}

export function withPlace(place: string | null | undefined, text: string): string {
  return place ? `${place}: ${text}` : text;
}

/** An error's text may hold a secret, so other logins learn only its place and type. */
export function withoutText(lastError: string, place: string | null): string {
  const text = lastError.slice(withPlace(place, "").length);
  return withPlace(place, KNOWN_START.exec(text)?.[0] ?? "Error");
}
