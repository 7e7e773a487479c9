/** Espruino's `Date`: it keeps a fraction of a millisecond, and knows only the board's own zone. */

export interface Zone {
  /** Ahead of UTC. */
  offsetMinutes: number;
}

const FIELDS = [
  "FullYear",
  "Month",
  "Date",
  "Hours",
  "Minutes",
  "Seconds",
  "Milliseconds",
] as const;
const ENDS_IN_ZONE = /(Z|GMT.*|:[\d.]+[+-][\d:]+)$/;

interface BoardDate {
  ms: number;
}

/** Node's dates do the calendar's arithmetic, always in UTC, so the host's zone plays no part. */
export function dateClass(nowMs: () => number, zone: Zone): object {
  const offsetMs = (): number => zone.offsetMinutes * 60_000;
  const local = ({ ms }: BoardDate): Date => new Date(ms + offsetMs());
  const zoneText = (): string => {
    const size = Math.abs(zone.offsetMinutes);
    const digits = String(Math.floor(size / 60) * 100 + (size % 60)).padStart(4, "0");
    return (zone.offsetMinutes < 0 ? "-" : "+") + digits;
  };
  const parse = (text: string): number =>
    ENDS_IN_ZONE.test(text) ? Date.parse(text) : Date.parse(`${text}Z`) - offsetMs();
  const toMs = (values: unknown[]): number => {
    const [first, ...rest] = values;
    if (values.length === 0) return nowMs();
    if (rest.length > 0) return Date.UTC(Number(first), ...rest.map(Number)) - offsetMs();
    if (typeof first === "string") return parse(first);
    if (first !== undefined) return Number(first);
    throw new TypeError("Variables of type undefined are not supported in date constructor");
  };

  const methods: Record<string, (this: BoardDate, ...values: number[]) => unknown> = {
    getTime() {
      return this.ms;
    },
    setTime(ms) {
      return (this.ms = ms);
    },
    getTimezoneOffset: () => 0 - zone.offsetMinutes,
    getIsDST: () => false,
    toISOString() {
      return new Date(this.ms).toISOString();
    },
    toLocalISOString() {
      return local(this).toISOString().replace("Z", zoneText());
    },
    toUTCString() {
      return new Date(this.ms).toUTCString().replace(", 0", ", ");
    },
    toString(this: BoardDate) {
      const [weekday, day, month, year, time] = local(this).toUTCString().split(/,? /);
      return `${weekday} ${month} ${Number(day)} ${year} ${time} GMT${zoneText()}`;
    },
  };
  Object.assign(methods, { valueOf: methods.getTime, toJSON: methods.toISOString });
  for (const field of [...FIELDS, "Day"] as const) {
    methods[`get${field}`] = function () {
      return local(this)[`getUTC${field}`]();
    };
    methods[`getUTC${field}`] = function () {
      return new Date(this.ms)[`getUTC${field}`]();
    };
  }
  for (const field of FIELDS) {
    methods[`set${field}`] = function (first, ...rest) {
      return (this.ms = local(this)[`setUTC${field}`](first, ...(rest as [])) - offsetMs());
    };
  }

  // Scripts call it with and without `new`.
  function BoardDate(...values: unknown[]): BoardDate {
    return Object.create(methods, { ms: { value: toMs(values), writable: true } });
  }
  return Object.assign(BoardDate, { prototype: methods, now: nowMs, parse });
}
