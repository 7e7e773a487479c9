/** Time zones from the host's own database. */

const OFFSET = /GMT(?:([+-])(\d+):(\d+)(?::(\d+))?)?$/;

/** Gives how far the zone is ahead of UTC at any moment. Throws a RangeError for an unknown name. */
export function hostZone(timeZone: string): (timeMs: number) => number {
  const { format } = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  return (timeMs) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(format(timeMs)) as string[];
    const sizeMs = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
    return sign === "-" ? -sizeMs : sizeMs;
  };
}

export function isKnownZone(name: string): boolean {
  try {
    hostZone(name);
    return true;
  } catch {
    return false;
  }
}
