/** Fits a zone of the host's database to what a board can hold: one offset, or two and a yearly rule for each. */
import { hostZone, isKnownZone } from "../../firmware/client/host-zone.js";
import { aheadMsIn, changeMsIn, LAST_WEEK } from "../../firmware/core/calendar/zone.js";
import { InputError } from "../../input/input-error.js";
import { didYouMean } from "../../input/nearest.js";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
/** In this many years a date falls on every weekday, so a rule that fits them all is the zone's own. */
const YEARS_CHECKED = 12;
/** No zone has kept an offset for less. */
const SAMPLE_MS = 6 * DAY_MS;
/** A rule may count from a weekday of the same week. The plainest is tried first. */
const EXTRA_DAYS = [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6];

interface Change {
  atMs: number;
  fromMs: number;
  toMs: number;
}

/** The `zone` of a board's settings, right from `startMs` on. */
export function boardZone(name: string, startMs: number): string {
  if (!isKnownZone(name)) {
    const hint = didYouMean(name, Intl.supportedValuesOf("timeZone"));
    throw new InputError(
      `Unknown time zone ${JSON.stringify(name)}.${hint || " Give a name such as Europe/Berlin."}`,
    );
  }
  const aheadMsAt = hostZone(name);
  const firstMs = Math.floor(startMs / MINUTE_MS) * MINUTE_MS;
  const samplesMs = Array.from(
    { length: (YEARS_CHECKED * 366 * DAY_MS) / SAMPLE_MS },
    (_, index) => firstMs + index * SAMPLE_MS,
  );
  const changes = changesAmong(samplesMs, aheadMsAt);
  const zone = changes.length === 0 ? [aheadMsAt(firstMs) / MINUTE_MS] : summerZone(changes);
  const checkedMs = [...samplesMs, ...changes.flatMap(({ atMs }) => [atMs - 1, atMs])];
  if (
    zone?.every(Number.isInteger) &&
    checkedMs.every((ms) => aheadMsIn(zone, ms) === aheadMsAt(ms))
  ) {
    return zone.join();
  }
  const year = new Date(startMs).getUTCFullYear();
  throw new InputError(
    `A board cannot represent ${name}: from ${year} to ${year + YEARS_CHECKED} its clocks do not change by one yearly rule. Give a fixed zone, such as Etc/GMT-1 for an hour ahead of UTC.`,
  );
}

function changesAmong(samplesMs: number[], aheadMsAt: (timeMs: number) => number): Change[] {
  const offsetsMs = samplesMs.map((ms) => aheadMsAt(ms));
  return samplesMs.slice(1).flatMap((atMs, index) => {
    const [fromMs, toMs] = offsetsMs.slice(index, index + 2);
    if (fromMs === toMs) return [];
    let beforeMs = samplesMs[index];
    while (atMs - beforeMs > MINUTE_MS) {
      const middleMs = Math.floor((beforeMs + atMs) / 2 / MINUTE_MS) * MINUTE_MS;
      if (aheadMsAt(middleMs) === fromMs) beforeMs = middleMs;
      else atMs = middleMs;
    }
    return [{ atMs, fromMs, toMs }];
  });
}

function summerZone(changes: Change[]): number[] | undefined {
  const starts = changes.filter(({ fromMs, toMs }) => toMs > fromMs);
  const ends = changes.filter(({ fromMs, toMs }) => toMs < fromMs);
  const [start, end] = [starts, ends].map(ruleOf);
  if (!start || !end) return undefined;
  const [{ fromMs, toMs }] = starts;
  return [(toMs - fromMs) / MINUTE_MS, fromMs / MINUTE_MS, ...start, ...end];
}

function ruleOf(changes: Change[]): number[] | undefined {
  if (changes.length === 0) return undefined;
  const localsMs = changes.map(({ atMs, fromMs }) => atMs + fromMs);
  const minute = (localsMs[0] % DAY_MS) / MINUTE_MS;
  return EXTRA_DAYS.flatMap((extraDays) => {
    const from = new Date(localsMs[0] - extraDays * DAY_MS);
    return [Math.floor((from.getUTCDate() - 1) / 7), LAST_WEEK].map((week) => [
      week,
      from.getUTCDay(),
      from.getUTCMonth(),
      extraDays,
      minute,
    ]);
  }).find((rule) =>
    localsMs.every((ms) => changeMsIn(new Date(ms).getUTCFullYear(), rule, 0) === ms),
  );
}
