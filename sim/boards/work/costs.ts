/**
 * What Espruino's interpreter spends on each thing that it does, in microseconds of a Pico. They are
 * fitted to its Linux build, and `npm run bench:work` compares the two.
 */
export const COSTS_US = {
  /** Finding the timer or event, and entering its callback. */
  handler: 150,
  /** Source text is read again each time that control passes it, whether it runs or is skipped. */
  character: 1.5,
  /** A literal, name, operator or statement that runs. */
  operation: 12,
  /** Scopes are lists, searched from the innermost. This is for each name before the right one. */
  namePassed: 0.6,
  /** A name that no scope holds is looked for among the built-ins. */
  builtInName: 20,
  member: 15,
  call: 60,
  /** Making a function, array or object, or adding a variable, parameter or element to one. */
  allocation: 20,
};

/** What a built-in spends on each character of a string, and on each element of an array. */
export interface SizeCost {
  /** Which value's length counts. A number is an argument's place. */
  of: "receiver" | "result" | number;
  characterUs: number;
  elementUs: number;
}

const SIZE_COSTS: [names: string, of: SizeCost["of"], characterUs: number, elementUs: number][] = [
  ["sort", "receiver", 0, 150],
  ["fill reverse", "receiver", 0, 5],
  ["indexOf lastIndexOf includes", "receiver", 2, 3],
  ["forEach map filter reduce every some find findIndex", "receiver", 0, 40],
  ["split replace replaceAll match toUpperCase toLowerCase trim", "receiver", 5, 0],
  ["slice concat splice keys values entries", "result", 1, 15],
  ["substr substring repeat padStart padEnd read", "result", 1, 0],
  ["join stringify toString toFlatString btoa atob", "result", 6, 0],
  ["parse", 0, 6, 0],
  ["sum variance CRC32 set toUint8Array", 0, 2, 5],
  ["write", 1, 5, 5],
];

/** A call is known by its name alone, since the text must count the same on any engine. */
export const SIZE_COSTS_BY_NAME = new Map<string, SizeCost>(
  SIZE_COSTS.flatMap(([names, of, characterUs, elementUs]) =>
    names.split(" ").map((name) => [name, { of, characterUs, elementUs }]),
  ),
);
