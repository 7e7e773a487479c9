/** Figures as people read them: three significant digits and a unit that fits. */

export const UNKNOWN = "–";

const MINUS = "\u2212";
/** Keeps a number and its unit on one line. */
const SPACE = "\u00a0";

/** Largest first. */
const UNITS = [
  { name: "d", sizeMs: 86_400_000 },
  { name: "h", sizeMs: 3_600_000 },
  { name: "min", sizeMs: 60_000 },
  { name: "s", sizeMs: 1000 },
  { name: "ms", sizeMs: 1 },
  { name: "µs", sizeMs: 0.001 },
];

function numberFormat(options: Intl.NumberFormatOptions): (value: number) => string {
  const { format } = new Intl.NumberFormat("en-US", options);
  return (value) => format(value).replace("-", MINUS);
}

const THREE_DIGITS = { minimumSignificantDigits: 3, maximumSignificantDigits: 3 };
const plain = numberFormat(THREE_DIGITS);
const signed = numberFormat({ ...THREE_DIGITS, signDisplay: "exceptZero" });
const outward = numberFormat({ ...THREE_DIGITS, roundingMode: "expand" });
const short = numberFormat({ maximumSignificantDigits: 4 });
const oneDecimal = numberFormat({
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
  signDisplay: "exceptZero",
});
const whole = numberFormat({ maximumFractionDigits: 0, signDisplay: "exceptZero" });

export const formatCount = numberFormat({});

/** Puts lamp2 before lamp10. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

function withUnit(valueMs: number | null, digits: (value: number) => string): string {
  if (valueMs === null) return UNKNOWN;
  if (valueMs === 0) return "0";
  const unit = UNITS.find(({ sizeMs }) => Math.abs(valueMs) >= sizeMs) ?? UNITS[UNITS.length - 1];
  // Twelve digits drop the division's last bit, which rounding outward would magnify.
  return digits(Number((valueMs / unit.sizeMs).toPrecision(12))) + SPACE + unit.name;
}

export function formatMs(valueMs: number | null): string {
  return withUnit(valueMs, plain);
}

export function formatSignedMs(valueMs: number | null): string {
  return withUnit(valueMs, signed);
}

/** Rounded outward, so that the page never claims more than the board did. */
export function formatBound(reachMs: number | null): string {
  return reachMs === null ? UNKNOWN : `±${withUnit(reachMs, outward)}`;
}

export function formatAxisMs(valueMs: number): string {
  return withUnit(valueMs, short);
}

export function formatPpm(valuePpm: number | null): string {
  if (valuePpm === null) return UNKNOWN;
  return `${(Math.abs(valuePpm) < 1000 ? oneDecimal : whole)(valuePpm)}${SPACE}ppm`;
}

/** In its largest whole unit, from seconds up. */
export function formatDuration(durationMs: number): string {
  const unit = UNITS.find(({ sizeMs }) => sizeMs >= 1000 && durationMs >= sizeMs);
  return unit ? `${Math.floor(durationMs / unit.sizeMs)}${SPACE}${unit.name}` : `<1${SPACE}s`;
}

export function formatAge(ageMs: number): string {
  return ageMs >= 1000 ? `${formatDuration(ageMs)} ago` : "just now";
}

const timeOfDay = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

/** In the viewer's time zone. */
export function formatTimeOfDay(timeMs: number): string {
  return timeOfDay.format(timeMs);
}

const day = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const isSameDay = (oneMs: number, otherMs: number): boolean =>
  new Date(oneMs).toDateString() === new Date(otherMs).toDateString();

/** The time of day, after its date unless that is the date of `nowMs`. */
export function formatMoment(timeMs: number, nowMs: number): string {
  return (isSameDay(timeMs, nowMs) ? "" : `${day.format(timeMs)} `) + formatTimeOfDay(timeMs);
}

export function formatRange(fromMs: number, toMs: number): string {
  return `${day.format(fromMs)} ${formatTimeOfDay(fromMs)} to ${formatMoment(toMs, fromMs)}`;
}

/** As much of a time as tells apart the labels of an axis, which are `stepMs` apart. */
export function formatAxisTime(timeMs: number, stepMs: number): string {
  const time = formatTimeOfDay(timeMs);
  if (stepMs >= 86_400_000) return day.format(timeMs);
  if (stepMs >= 6 * 3_600_000) return `${day.format(timeMs)} ${time.slice(0, 5)}`;
  return stepMs >= 60_000 ? time.slice(0, 5) : time;
}

/** A length of time in whole units, such as "1h 20min 5s", with any fraction on its seconds. */
export function formatElapsed(elapsedMs: number): string {
  let leftMs = Math.round(elapsedMs);
  const parts = UNITS.filter(({ sizeMs }) => sizeMs >= 1000).flatMap(({ name, sizeMs }) => {
    const count = sizeMs === 1000 ? leftMs / sizeMs : Math.floor(leftMs / sizeMs);
    leftMs %= sizeMs;
    return count > 0 ? `${count}${name}` : [];
  });
  return parts.join(SPACE) || "0s";
}

/** A moment of a run, with the digits that tell apart moments `stepMs` from each other. */
export function formatInstant(atMs: number, stepMs = 1): string {
  const digits = Math.min(Math.max(Math.ceil(-Math.log10(stepMs / 1000) - 1e-9), 0), 6);
  const [seconds, fraction] = (atMs / 1000).toFixed(digits).split(".");
  const whole = formatElapsed(Number(seconds) * 1000);
  if (fraction === undefined) return whole;
  return `${whole.endsWith("s") ? whole.slice(0, -1) : `${whole}${SPACE}0`}.${fraction}s`;
}
