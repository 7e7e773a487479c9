/** What the reader is looking at. It lives in the address's fragment, so links and Back keep it. */
import type { TimeRange } from "../views/sync-history.js";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

export const SPANS = [
  { name: "1m", title: "Last minute", spanMs: MINUTE_MS },
  { name: "5m", title: "Last 5 minutes", spanMs: 5 * MINUTE_MS },
  { name: "15m", title: "Last 15 minutes", spanMs: 15 * MINUTE_MS },
  { name: "1h", title: "Last hour", spanMs: HOUR_MS },
  { name: "6h", title: "Last 6 hours", spanMs: 6 * HOUR_MS },
  { name: "24h", title: "Last 24 hours", spanMs: DAY_MS },
  { name: "7d", title: "Last 7 days", spanMs: 7 * DAY_MS },
  { name: "30d", title: "Last 30 days", spanMs: 30 * DAY_MS },
  { name: "1y", title: "Last year", spanMs: 365 * DAY_MS },
];

const SPAN_MS_MIN = 1000;
const SPAN_MS_MAX = 365 * DAY_MS;
/** The last that a `Date` can hold. */
const TIME_MS_MAX = 8.64e15;

export interface View {
  /** Empty for the whole fleet. */
  board: string;
  /** A name in `SPANS`, which ends at the present, or a fixed range as `FROM-TO`. */
  range: string;
  /** Which pass is shown where times repeat: its number, or `LAST_PASS`. */
  pass: string;
  filter: string;
  /** A key of `COLUMNS`, after a minus sign if the order is reversed. */
  sort: string;
  page: string;
  /** The search for events: part of a label, parts of ids, and milliseconds since 1970. */
  label: string;
  on: string;
  since: string;
  until: string;
}

export const LAST_PASS = "last";

const DEFAULTS: View = {
  board: "",
  range: "5m",
  pass: LAST_PASS,
  filter: "",
  sort: "id",
  page: "1",
  label: "",
  on: "",
  since: "",
  until: "",
};
const KEYS = Object.keys(DEFAULTS) as (keyof View)[];

export function parseView(fragment: string): View {
  const query = new URLSearchParams(fragment.slice(1));
  const view = { ...DEFAULTS };
  for (const key of KEYS) view[key] = query.get(key) ?? DEFAULTS[key];
  if (!spanMsOf(view) && !fixedRangeOf(view)) view.range = DEFAULTS.range;
  if (!/^[1-9]\d{0,8}$/.test(view.pass)) view.pass = LAST_PASS;
  for (const key of ["since", "until"] as const)
    if (!/^-?\d{1,14}$/.test(view[key])) view[key] = "";
  return view;
}

export function linkTo(view: View): string {
  const unusual = KEYS.filter((key) => view[key] !== DEFAULTS[key]);
  return `#${new URLSearchParams(unusual.map((key) => [key, view[key]]))}`;
}

export function spanMsOf({ range }: View): number | undefined {
  return SPANS.find(({ name }) => name === range)?.spanMs;
}

export function fixedRangeOf({ range }: View): TimeRange | undefined {
  const [, fromMs, toMs] = (/^(\d+)-(\d+)$/.exec(range) ?? []).map(Number);
  const isSound = toMs - fromMs >= SPAN_MS_MIN && toMs - fromMs <= SPAN_MS_MAX;
  return isSound && toMs <= TIME_MS_MAX ? { fromMs, toMs } : undefined;
}

/** The `range` of a view. A span past the limits shrinks or grows about its middle. */
export function nameRange({ fromMs, toMs }: TimeRange): string {
  const spanMs = Math.round(Math.min(Math.max(toMs - fromMs, SPAN_MS_MIN), SPAN_MS_MAX));
  const startMs = Math.max(Math.round((fromMs + toMs - spanMs) / 2), 0);
  return `${startMs}-${startMs + spanMs}`;
}
