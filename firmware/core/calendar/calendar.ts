/**
 * The app's `calendar`. All its cues share one timer and one listener, since an alarm of the clock's
 * would cost an Espruino board more variables than this whole module.
 */
import type { Calendar, DailyOptions } from "../calendar-api.js";
import type { ClockLink } from "../clock.js";
import { STEERED } from "../timekeeper.js";
import type { CalendarPort } from "./port.js";

const DAY_MS = 86_400_000;
/** No zone is further behind UTC. */
const BEHIND_MS_MAX = 43_200_000;
/** 1 January 1970 was a Thursday. */
const FIRST_WEEKDAY = 4;

const LATE_MS_DEFAULT = 7_200_000;
/** Less would skip cues for an ordinary handler, and with more, two days' cues could be due at once. */
const LATE_MS_LEAST = 1000;
const LATE_MS_MOST = 43_200_000;

/** A timer runs on the raw clock, which drifts, so a longer wait than this is taken by halves. */
const LAST_WAIT_MS = 100;

interface Cue {
  fn: (this: void, scheduledMs: number) => void;
  timeOfDayMs: number;
  /** A digit for each chosen day. */
  weekdays?: string;
  lateMsMax?: number;
  /** When the app asked for it. That stands for `dueMs` until the clock has a time. */
  askedRawMs?: number;
  dueMs: number;
  firedMs?: number;
}

export interface CalendarState {
  port: CalendarPort;
  clock: ClockLink;
  cues: Cue[];
}

export function createCalendar(port: CalendarPort): CalendarState {
  const state = { port, cues: [] as Cue[] } as CalendarState;
  return state;
}

/**
 * Starts from the offset of the day before, and corrects it twice. So a local time that comes twice
 * means the first, and one that is skipped moves on by as much as the clocks.
 */
function timeOf(state: CalendarState, localMs: number): number {
  let timeMs = localMs - DAY_MS;
  for (let pass = 0; pass < 3; pass++) timeMs = localMs - state.port.aheadMsAt(timeMs);
  return timeMs;
}

function firstAfter(state: CalendarState, cue: Cue, afterMs: number): number {
  let day = Math.floor((afterMs - BEHIND_MS_MAX - cue.timeOfDayMs) / DAY_MS);
  let timeMs = afterMs;
  while (timeMs <= afterMs) {
    day++;
    if (
      cue.weekdays === undefined ||
      state.port.contains(cue.weekdays, `${(day + FIRST_WEEKDAY) % 7}`)
    ) {
      timeMs = timeOf(state, day * DAY_MS + cue.timeOfDayMs);
    }
  }
  return timeMs;
}

/** Takes the first cue that is due, or else works each out afresh: the clock or the zone may have moved. */
function takeDue(state: CalendarState, nowMs: number): Cue | undefined {
  // As a closure it costs nothing at rest.
  const aim = (cue: Cue, afterMs: number): void => {
    cue.dueMs = firstAfter(state, cue, afterMs);
  };
  for (const cue of state.cues) {
    if (cue.askedRawMs !== undefined) aim(cue, state.clock.timeAt(cue.askedRawMs) as number);
    cue.askedRawMs = undefined;
    const oldestMs = nowMs - (cue.lateMsMax ?? LATE_MS_DEFAULT);
    if (cue.dueMs < oldestMs) {
      state.port.warn(
        `skipped a daily cue that was ${Math.floor((nowMs - cue.dueMs) / 1000)} s late`,
      );
      aim(cue, oldestMs);
    }
    if (cue.dueMs <= nowMs) {
      cue.firedMs = cue.dueMs;
      cue.dueMs = Infinity;
      return cue;
    }
  }
  for (const cue of state.cues) {
    // A step back is waited out, so that no day repeats, unless the old date was plainly wrong.
    const firedMs = cue.firedMs ?? nowMs;
    aim(cue, firedMs > nowMs && firedMs - nowMs <= DAY_MS ? firedMs : nowMs);
  }
}

function waitMsForNext(state: CalendarState): number {
  let dueMs = Infinity;
  for (const cue of state.cues) dueMs = Math.min(dueMs, cue.dueMs);
  const leftMs = Math.max(dueMs - (state.clock.now() as number), 0);
  return leftMs > LAST_WAIT_MS ? leftMs / 2 : leftMs;
}

function look(state: CalendarState, isTimer?: boolean): void {
  let due: Cue | undefined;
  // A sync reply's handler is the deepest there is, so the work is left to another.
  let waitMs = 0;
  if (isTimer) {
    state.port.noteWoken();
    const nowMs = state.clock.now();
    if (nowMs === undefined || state.cues.length === 0) return;
    due = takeDue(state, nowMs);
    if (!due) waitMs = waitMsForNext(state);
  }
  state.port.wakeAfter(waitMs, (isOwn) => look(state, isOwn));
  // Last, since it may throw or cancel.
  if (due) {
    const fn = due.fn;
    fn(due.firedMs as number);
  }
}

export function startCalendar(state: CalendarState): void {
  state.clock.on(STEERED as "sync", (isOwn?: boolean) => look(state, isOwn));
}

function timeOfDayMsOf(state: CalendarState, time: string): number {
  const fields = state.port.fieldsOf(time);
  if (!(fields && fields[0] < 24 && fields[1] < 60 && (fields[2] ?? 0) < 60)) {
    throw `driftlock: bad time ${time}, write "00:00" to "23:59"`;
  }
  return ((fields[0] * 60 + fields[1]) * 60 + (fields[2] ?? 0)) * 1000;
}

function takeOptions(state: CalendarState, cue: Cue, options: DailyOptions): void {
  if (typeof options !== "object") throw `driftlock: bad options ${options}`;
  for (const key of state.port.keysOf(options)) {
    if (key !== "days" && key !== "lateMsMax") throw `driftlock: unknown option ${key}`;
  }
  const days = options.days;
  if (days !== undefined) {
    if (!(typeof days === "object" && days !== null && days.length > 0)) {
      throw "driftlock: days must list at least one day";
    }
    cue.weekdays = "";
    for (const day of days) {
      if (!(typeof day === "number" && day >= 0 && day < 7 && day === Math.floor(day))) {
        throw `driftlock: bad day ${day}, write 0 for Sunday to 6`;
      }
      cue.weekdays = `${cue.weekdays}${day}`;
    }
  }
  const lateMsMax = options.lateMsMax;
  if (lateMsMax !== undefined) {
    if (
      !(typeof lateMsMax === "number" && lateMsMax >= LATE_MS_LEAST && lateMsMax <= LATE_MS_MOST)
    ) {
      throw `driftlock: bad lateMsMax ${lateMsMax}, give a second to 12 hours`;
    }
    cue.lateMsMax = lateMsMax;
  }
}

export function calendarMethods(state: CalendarState): Calendar {
  return {
    daily: (time, fn, options) => {
      if (typeof fn !== "function") throw "driftlock: daily needs a function";
      const cue = {
        fn,
        timeOfDayMs: timeOfDayMsOf(state, time),
        askedRawMs: state.clock.readRawMs(),
      } as Cue;
      if (options !== undefined) takeOptions(state, cue, options);
      state.cues.push(cue);
      look(state);
      return () => {
        state.cues = state.port.filter(state.cues, (each) => each !== cue);
      };
    },
  };
}
