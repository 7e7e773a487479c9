const GROUPS = Array.from({ length: 1000 }, (_, group) => String(group));
const PADDED_GROUPS = GROUPS.map((group) => group.padStart(3, "0"));

/**
 * As `String`, and faster for whole numbers. V8 prints a large one as a float, and keeps each
 * number that it has printed in a cache, which the collector must then copy.
 */
export function digitsOf(value: number): string {
  if (!Number.isSafeInteger(value)) return String(value);
  let digits = "";
  let rest = Math.abs(value);
  while (rest >= 1000) {
    const above = Math.floor(rest / 1000);
    digits = PADDED_GROUPS[rest - above * 1000] + digits;
    rest = above;
  }
  return (value < 0 ? "-" : "") + GROUPS[rest] + digits;
}
