/** A call's last argument. A misspelt option must not pass for none. */

type Options = Record<string, number | undefined>;

/**
 * The value of the `known` option. It throws for any other, and for what is not a duration.
 * @build part rare
 * @build cold
 */
export function readOptionMs(options: object, known?: string): number | undefined {
  if (typeof options !== "object") throw `driftlock: bad option ${options}`;
  for (const name in options) {
    const isSound = name === known && ((options as Options)[name] ?? 0) >= 0;
    if (!isSound) throw `driftlock: bad option ${name}`;
  }
  return (options as Options)[known as string];
}
