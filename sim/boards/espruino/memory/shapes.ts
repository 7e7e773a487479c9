/** What a script's text says of each function, and what that costs on a board. */
import {
  functionVariables,
  type Layout,
  nameVariables,
  stringVariables,
} from "../../../../toolchain/boards/variables.js";

/** Who pays for a script. Stubs and probes are not on a real board. */
export type Payer = "user" | "firmware" | "nobody";

export interface Slot {
  name: string;
  /** If not, a whole number in it may fit in its name. */
  mayBeFloat: boolean;
}

/** One function, or a script's top level. */
export interface Outline {
  name: string;
  parameters: string[];
  /** A function expression's own name, which Espruino stores with it. */
  ownName: string | undefined;
  /** The scopes around it, less the global one. */
  depth: number;
  /** Characters of code that are in RAM, and not in Storage. */
  codeChars: number;
  /** The variables that its scope shows, in order. */
  slots: Slot[];
  /** Those that only ever hold a number. */
  numbers: string[];
  /** The most values that wait in it, half-way through an expression, for a call to return. */
  waiting: number;
  /** The functions that come with each call, by index. */
  declares: number[];
  makesClosures: boolean;
  /** If it only computes, it has no frame, and these are the like functions that it calls. */
  callees: number[] | undefined;
  /** The variables in its literals, if it has no frame to count them in. */
  literals: number;
  /** At the top level, how many built-in classes the script makes objects of. */
  builtInClasses: number;
}

export interface Shape extends Outline {
  /** The function as a value. */
  valueVariables: number;
  /** Its scope, with one variable for each value. */
  scopeVariables: number;
  /** Its scope and what else a call needs. With no frame, it includes its deepest callee. */
  callVariables: number;
  /** What a call may leave behind. */
  keptVariables: number;
}

const RETURN_NAME_CHARS = 4;
/** `new` gives a built-in class a global, and a prototype, for good. */
const CLASS_VARIABLES = 9;

export function shapesOf(outlines: Outline[], layout: Layout): Shape[] {
  const name = (text: string): number => nameVariables(layout, text.length);
  const valueOf = ({ parameters, depth, ownName, codeChars }: Outline): number =>
    functionVariables(layout, parameters, depth) +
    (stringVariables(layout, codeChars) - 1) +
    (ownName ? 1 + stringVariables(layout, ownName.length) : 0);
  const scopeOf = ({ slots, numbers, ownName, builtInClasses }: Outline): number =>
    sum([...slots.map((slot) => slot.name), ...numbers].map((each) => name(each) + 1)) +
    (ownName ? name(ownName) : 0) +
    builtInClasses * CLASS_VARIABLES +
    1;
  const callOf = (outline: Outline, callers: Outline[]): number => {
    const callees = (outline.callees ?? []).map((index) => outlines[index]);
    const deeper = callees
      .filter((callee) => !callers.includes(callee))
      .map((callee) => callOf(callee, [...callers, callee]));
    const scopeList = outline.depth + 2;
    const frame = scopeOf(outline) + scopeList + nameVariables(layout, RETURN_NAME_CHARS);
    return frame + outline.waiting + outline.literals + Math.max(0, ...deeper);
  };
  return outlines.map((outline) => ({
    ...outline,
    valueVariables: valueOf(outline),
    scopeVariables: scopeOf(outline),
    callVariables: callOf(outline, [outline]),
    keptVariables: outline.makesClosures
      ? scopeOf(outline) + sum(outline.declares.map((index) => valueOf(outlines[index])))
      : 0,
  }));
}

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}

/** A script, as one board runs it. */
export interface Script {
  name: string;
  payer: Payer;
  /** The first is the top level. */
  shapes: Shape[];
}

/** A function that a script has made. */
export class Closure {
  readonly isUsers: boolean;
  /** What it costs the board, without its scope. */
  readonly variables: number;
  /** The last census to count it. */
  censusId = 0;

  constructor(
    readonly fn: object,
    shape: Shape,
    readonly scope: Scope,
  ) {
    this.isUsers = scope.script.payer === "user";
    this.variables = scope.script.payer === "nobody" ? 0 : shape.valueVariables;
  }
}

/** The variables of one call, which its closures keep alive as a whole. */
export class Scope {
  /** While the call runs: what it is taken to need, and the values that wait in its expression. */
  callVariables = 0;
  waiting: unknown[] | undefined = undefined;
  /** The calls that were listed when it began, with itself. */
  callDepth = 0;
  /** The last census that reached it. */
  censusId = 0;
  /** The functions that a census last found in it, by slot. They seldom change. */
  closures: (Closure | undefined)[] | undefined = undefined;

  constructor(
    readonly script: Script,
    readonly shape: Shape,
    readonly outer: Scope | undefined,
    readonly read: (() => unknown[]) | undefined,
  ) {}
}
