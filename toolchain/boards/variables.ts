/** How many of Espruino's variables a value takes, by the rules of its jsvar.c and jsutils.h. */

/** What fits in one variable. */
export interface Layout {
  bytes: number;
  /** Characters in the first variable of a name, in the first of a string, and in each further one. */
  nameChars: number;
  firstChars: number;
  furtherChars: number;
  /** A whole number from minus this to just below it is stored in the name that holds it. */
  inlineLimit: number;
}

function layout(referenceBits: number, countBits: number, pointerBytes: number): Layout {
  return {
    bytes: pointerBytes + (4 * referenceBits + countBits) / 8 + 2,
    nameChars: pointerBytes,
    firstChars: pointerBytes + Math.floor((3 * referenceBits) / 8),
    furtherChars: pointerBytes + Math.floor((3 * referenceBits + countBits) / 8),
    inlineLimit: 2 ** (referenceBits - 1),
  };
}

/** A reference has just enough bits for the pool. The last row is 64-bit Linux. */
const LAYOUTS: [variablesMax: number, layout: Layout][] = [
  [2047, layout(11, 4, 4)],
  [4095, layout(12, 8, 4)],
  [8191, layout(13, 4, 4)],
  [16_383, layout(14, 8, 4)],
  [65_535, layout(16, 8, 4)],
  [Infinity, layout(32, 8, 8)],
];

export function layoutOf(poolVariables: number): Layout {
  return (LAYOUTS.find(([variablesMax]) => poolVariables <= variablesMax) ?? LAYOUTS[0])[1];
}

export function stringVariables({ firstChars, furtherChars }: Layout, length: number): number {
  return length <= firstChars ? 1 : 1 + Math.ceil((length - firstChars) / furtherChars);
}

/** The name of a variable or a property, without its value. */
export function nameVariables({ nameChars, furtherChars }: Layout, length: number): number {
  return length <= nameChars ? 1 : 1 + Math.ceil((length - nameChars) / furtherChars);
}

/** An ArrayBuffer and its bytes, which lie end to end unless they are few. A view is one more. */
export function bufferVariables(layout: Layout, bytes: number): number {
  const isFlat = bytes > layout.firstChars + layout.furtherChars;
  return 1 + (isFlat ? 1 + Math.ceil(bytes / layout.bytes) : stringVariables(layout, bytes));
}

export function fitsInName({ inlineLimit }: Layout, value: number): boolean {
  return Number.isInteger(value) && value >= -inlineLimit && value < inlineLimit;
}

/** A function whose code stays in Storage. `depth` counts the scopes around it, less the global one. */
export function functionVariables(layout: Layout, parameters: string[], depth: number): number {
  const names = parameters.reduce((sum, name) => sum + nameVariables(layout, name.length + 1), 0);
  // One scope is pointed at. Several are listed, in an array of the function's own.
  const scopes = depth > 1 ? 2 + depth : depth;
  return 3 + names + scopes;
}
