/** What the interpreter holds for a script, in places that no walk from the script's values finds. */

export interface Held {
  /** What the interpreter's own records take. */
  variables: number;
  values: unknown[];
  /** The interpreter's own objects. What a script has added to them counts. */
  builtIns?: object[];
}

/** A holder that lasts, such as the list of timers. */
export interface Holding extends Held {
  name: string;
}

/** The fixed part of each, measured on the interpreter. */
export const RECORD_VARIABLES = {
  timer: 6,
  watch: 15,
  socket: 26,
  module: 3,
  event: 6,
  promise: 7,
  reaction: 4,
  resolver: 2,
  boundFunction: 6,
};

const hidden = new WeakMap<object, () => Held>();

/** Says what a host's function or object keeps alive. */
export function holds<Holder extends object>(holder: Holder, held: () => Held): Holder {
  hidden.set(holder, held);
  return holder;
}

export function heldBy(holder: object): Held | undefined {
  return hidden.get(holder)?.();
}

/** Espruino's `bind` copies the function, and stores the values in the copy. */
export function showBoundValues(prototype: { bind(...values: unknown[]): object }): void {
  const { bind } = prototype;
  prototype.bind = function (...values) {
    const variables = RECORD_VARIABLES.boundFunction + values.length;
    return holds(Reflect.apply(bind, this, values), () => ({
      variables,
      values: [this, ...values],
    }));
  };
}

export function allListenersOf(builtIn: object): unknown[] {
  const keys = Object.getOwnPropertyNames(builtIn).filter((key) => key.startsWith("#on"));
  return keys.map((key) => Reflect.get(builtIn, key));
}

export function asBuiltIn<BuiltIn extends object>(builtIn: BuiltIn): BuiltIn {
  return holds(builtIn, () => ({
    variables: 1,
    values: allListenersOf(builtIn),
    builtIns: [builtIn],
  }));
}
