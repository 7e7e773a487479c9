/** The board's one settable clock. It reads 0 at every boot. */
import type { Backend } from "./backend.js";
import type { Chip } from "./chips.js";
import type { Realm } from "./realm.js";

/** A handler that reads the clock more often than this is taken to be waiting for it. */
const FREE_READS = 200;
const BUSY_READ_MS = 0.01;

export class LocalTime {
  /** The handler's reads so far. The simulator's own reads set it to -Infinity. */
  reads = 0;
  private originRawMs: number;
  private originS = 0;

  constructor(
    private readonly backend: Backend,
    private readonly resolutionMs: number,
    private readonly chip: Chip,
  ) {
    this.originRawMs = this.rawMs();
  }

  rawMs(): number {
    return this.toTick(this.backend.rawMs());
  }

  /** The stamp of a pin's interrupt, which does not wait for a busy interpreter. */
  edgeTimeS(): number {
    return this.toSeconds(this.toTick(this.backend.interruptRawMs?.() ?? this.backend.rawMs()));
  }

  globals(realm: Realm): object {
    const getTime = (): number => {
      if (++this.reads > FREE_READS) this.backend.spend?.(BUSY_READ_MS);
      return this.toSeconds(this.rawMs());
    };
    const nowMs = (): number => getTime() * 1000;
    return {
      getTime,
      setTime: (timeS: number): void => {
        if (this.chip.family === "LINUX") return;
        this.originRawMs = this.rawMs();
        this.originS = this.chip.family === "STM32" ? Math.floor(timeS) : Number(timeS);
      },
      Date: boardDate(realm.builtIns.Date, nowMs),
    };
  }

  private toTick(rawMs: number): number {
    return Math.floor(rawMs / this.resolutionMs) * this.resolutionMs;
  }

  private toSeconds(rawMs: number): number {
    return this.originS + (rawMs - this.originRawMs) / 1000;
  }
}

const LOCAL_FIELDS = "FullYear Month Date Hours Minutes Seconds Milliseconds".split(" ");

/** A board is on UTC, whatever zone the host is in. */
export function patchDateToUtc(date: DateConstructor): void {
  const methods = date.prototype as unknown as Record<string, unknown>;
  for (const field of LOCAL_FIELDS) {
    methods[`get${field}`] = methods[`getUTC${field}`];
    methods[`set${field}`] = methods[`setUTC${field}`];
  }
  methods.getDay = methods.getUTCDay;
  methods.getTimezoneOffset = () => 0;
  methods.toString = function (this: Date) {
    const [weekday, day, month, year, time] = this.toUTCString().split(/,? /);
    return `${weekday} ${month} ${Number(day)} ${year} ${time} GMT+0000`;
  };
}

function boardDate(RealmDate: DateConstructor, nowMs: () => number): object {
  const parse = (text: string): number =>
    RealmDate.parse(/(Z|GMT.*|:\d\d[+-][\d:]+|^[\d-]+)$/.test(text) ? text : `${text}Z`);
  function BoardDate(...fields: [(number | string)?, ...number[]]): Date {
    const [first = nowMs(), ...rest] = fields;
    if (rest.length > 0) return new RealmDate(RealmDate.UTC(Number(first), ...rest));
    return new RealmDate(typeof first === "string" ? parse(first) : first);
  }
  return Object.assign(BoardDate, { prototype: RealmDate.prototype, now: nowMs, parse });
}
