/**
 * What Espruino's interpreter spends on each thing that it does, in microseconds of a Pico. They are
 * fitted to its Linux build, and `npm run bench:work` compares the two. That build takes twice as long
 * over code in Storage, which it reads from a file, as over code in RAM. A chip's flash is nearer to
 * hand than a file, so the fit aims between them, at two thirds of the time in Storage.
 */
export const COSTS_US = {
  /** Finding the timer or event, and entering its callback. */
  handler: 150,
  /** Source text is read again each time that control passes it, whether it runs or is skipped. */
  character: 7.7,
  /** A literal, name, operator or statement that runs. */
  operation: 8.7,
  /** Scopes are lists, searched from the innermost. This is for each name before the right one. */
  namePassed: 0.8,
  /** A name that no scope holds is looked for among the built-ins. */
  builtInName: 32,
  member: 35,
  call: 50,
  /** Making a function, array or object, or adding a variable, parameter or element to one. */
  allocation: 25,
};

/** What a built-in spends on each unit of its data, by the data's type. */
export type UnitCosts = [
  characterUs: number,
  elementUs: number,
  typedElementUs: number,
  /** If given, an object or array goes by the length of its JSON. */
  jsonCharacterUs?: number,
  /** For each key of any other object. */
  keyUs?: number,
];

/** An array is a list, which `array[index]` walks from its nearer end: a quarter of it, on average. */
export const INDEXING: UnitCosts = [0, 0.4, 0];

/** So is an object, which `object[key]` searches from its start: half of it, on average. */
export const APP_INDEXING: UnitCosts = [0, 0.4, 0, 0, 3];

export interface SizeCost {
  /** Which value's size counts. A number is an argument's place. */
  of: "receiver" | "result" | number;
  units: UnitCosts;
}

const TYPED_ARRAYS = `Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array
  Uint32Array Float32Array Float64Array`;

type Row = [names: string, of: SizeCost["of"], ...units: UnitCosts];

/** Each was timed on a few hundred units. */
const SIZE_COSTS: Row[] = [
  ["sort", "receiver", 0, 500, 400],
  ["fill", "receiver", 0, 100, 14],
  ["reverse", "receiver", 0, 100, 120],
  ["indexOf lastIndexOf includes", "receiver", 5, 20, 25],
  ["forEach map filter reduce every some find findIndex", "receiver", 0, 60, 60],
  ["split replace replaceAll match", "receiver", 35, 0, 0],
  ["slice concat splice substr substring trim toUpperCase toLowerCase", "result", 2.5, 30, 20],
  ["keys values entries", "result", 0, 300, 0],
  ["repeat padStart padEnd", "result", 20, 0, 0],
  ["join stringify", "result", 8, 0, 0],
  ["toString toFlatString btoa atob", "result", 6, 0, 0],
  [TYPED_ARRAYS, "result", 0, 0, 2],
  ["parse", 0, 6, 0, 0],
  ["sum variance CRC32 set toUint8Array", 0, 4, 10, 3],
  ["write", 1, 20, 100, 20],
  ["writeJSON", 1, 28, 0, 0, 28],
  ["readJSON", "result", 6, 0, 0, 6],
];

/** The firmware gives these a few units at most, which the cost of a call covers. */
const APP_SIZE_COSTS: Row[] = [
  ...SIZE_COSTS,
  ["shift unshift splice", "receiver", 0, 3, 0],
  ["test exec", 0, 2.5, 0, 0],
  [TYPED_ARRAYS, 0, 0, 18, 0],
];

/** A call is known by its name alone, since the text must count the same on any engine. */
export function sizeCostsOf(name: string, isFirmware: boolean): SizeCost[] {
  return (isFirmware ? SIZE_COSTS : APP_SIZE_COSTS)
    .filter(([names]) => names.split(/\s+/).includes(name))
    .map(([, of, ...units]) => ({ of, units }));
}
