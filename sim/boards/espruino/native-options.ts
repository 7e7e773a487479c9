/** Espruino's native calls refuse an option that they do not know. */
export function checkOptions<Options extends object>(
  options: Options,
  known: readonly (keyof Options)[],
): Options {
  if (typeof options !== "object" || options === null) throw new Error("Expecting Object");
  const unknown = Object.keys(options).find((key) => !known.includes(key as keyof Options));
  if (unknown) throw new Error(`Unknown option "${unknown}". The options are ${known.join(", ")}`);
  return options;
}
