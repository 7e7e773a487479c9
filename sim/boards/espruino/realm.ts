/**
 * JavaScript's built-ins, cut down to Espruino's. They live in a `vm` context, so that changing
 * them leaves Node alone. Boards share one, because V8 optimises code for each context anew.
 */
import { createContext, runInContext } from "node:vm";
import { printedJson, toFixed } from "./format.js";

export const BUILT_IN_NAMES = `Array ArrayBuffer Boolean DataView Error Float32Array Float64Array
  Function Infinity Int16Array Int32Array Int8Array JSON NaN Number Object ReferenceError RegExp
  String SyntaxError TypeError Uint16Array Uint32Array Uint8Array Uint8ClampedArray
  decodeURIComponent encodeURIComponent isFinite isNaN parseFloat parseInt undefined`.split(/\s+/);

/** The standard members that Espruino 2v29 has. The rest are deleted. */
const MEMBERS = {
  Math: `E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2 abs acos asin atan atan2 ceil cos exp floor log
    max min pow round sign sin sqrt tan`,
  Number: "MAX_VALUE MIN_VALUE NEGATIVE_INFINITY NaN POSITIVE_INFINITY",
  Object: `assign create defineProperties defineProperty entries fromEntries
    getOwnPropertyDescriptor getOwnPropertyDescriptors getOwnPropertyNames getPrototypeOf keys
    setPrototypeOf values`,
  Array: "isArray",
  "Array.prototype": `concat every fill filter find findIndex forEach includes indexOf join map pop
    push reduce reverse shift slice some sort splice toString unshift`,
  String: "fromCharCode",
  "String.prototype": `charAt charCodeAt concat endsWith includes indexOf lastIndexOf match padEnd
    padStart repeat replace replaceAll slice split startsWith substr substring toLowerCase toString
    toUpperCase trim valueOf`,
};

type Listener = (...values: unknown[]) => void;
type Emitter = Record<string, Listener[] | undefined>;

/** Espruino keeps an object's listeners on the object, under these keys. */
export function listenersOf(emitter: object, event: string): Listener[] {
  return (emitter as Emitter)[`#on${event}`] ?? [];
}

export function setListeners(emitter: object, event: string, value: Listener[]): void {
  Object.defineProperty(emitter, `#on${event}`, { value, configurable: true });
}

export class Realm {
  readonly context: Record<string, unknown> = createContext(
    {},
    { codeGeneration: { strings: false } },
  );
  readonly builtIns = runInContext(
    `({${[...BUILT_IN_NAMES, "Math"].join()}})`,
    this.context,
  ) as typeof globalThis;
  /** Queues a call on the board whose script is running. */
  defer: (call: () => void) => void = () => {};
  private readonly adopted = new Map<unknown, unknown>();

  constructor() {
    for (const [path, names] of Object.entries(MEMBERS)) {
      const owner = runInContext(path, this.context);
      const kept = ["constructor", "length", "name", "prototype", ...names.split(/\s+/)];
      for (const name of Object.getOwnPropertyNames(owner)) {
        if (!kept.includes(name)) Reflect.deleteProperty(owner, name);
      }
    }
    runInContext(
      // A context's globals are slow to look up, so the functions close over what they need.
      `const { floor, min, max } = Math;
       Math.round = (x) => (x < 0 ? -floor(0.5 - x) : floor(x + 0.5));
       Math.clip = (x, low, high) => min(max(x, low), high);
       Math.wrap = (x, size) => x - size * floor(x / size);
       Object.defineProperty(ArrayBuffer.prototype, "length", { get() { return this.byteLength } });
       Error.stackTraceLimit = 50;`,
      this.context,
    );
    this.patchStringify();
    this.builtIns.Number.prototype.toFixed = function (this: number, decimals) {
      return toFixed(Number(this), Number(decimals));
    };
    for (const [name, value] of Object.entries(emitterMethods(this))) {
      const descriptor = { value, writable: true, configurable: true };
      Object.defineProperty(this.builtIns.Object.prototype, name, descriptor);
    }
  }

  /**
   * A copy of a function, compiled in this realm, since V8 inlines no call from one realm to
   * another. The function may use nothing but its parameters, and may name no inner function.
   */
  adopt<Fn extends (...values: never[]) => unknown>(fn: Fn): Fn {
    if (!this.adopted.has(fn)) this.adopted.set(fn, runInContext(`(${fn})`, this.context));
    return this.adopted.get(fn) as Fn;
  }

  /** A plain object of this realm, which therefore has `on` and `emit`. */
  object<Members extends object>(members: Members): Members {
    return Object.assign(new this.builtIns.Object(), members);
  }

  array<Item>(items: Iterable<Item>): Item[] {
    const array = new this.builtIns.Array<Item>();
    for (const item of items) array.push(item);
    return array;
  }

  /** Espruino ignores a replacer, and prints no more than 11 decimals. */
  private patchStringify(): void {
    const { stringify } = this.builtIns.JSON;
    this.builtIns.JSON.stringify = (value: unknown, _replacer: unknown, space?: string | number) =>
      printedJson(stringify(value, undefined, space) ?? "null");
  }
}

/** On Espruino every object is an emitter, and `emit` returns before any listener runs. */
function emitterMethods(realm: Realm): object {
  return {
    on(this: object, event: string, listener: Listener) {
      setListeners(this, event, [...listenersOf(this, event), listener]);
    },
    emit(this: object, event: string, ...values: unknown[]) {
      for (const listener of listenersOf(this, event)) {
        realm.defer(() => listener.apply(this, values));
      }
    },
    removeListener(this: object, event: string, listener: Listener) {
      const others = listenersOf(this, event).filter((each) => each !== listener);
      setListeners(this, event, others);
    },
    removeAllListeners(this: object, event?: string) {
      for (const key of Object.getOwnPropertyNames(this)) {
        if (event === undefined ? key.startsWith("#on") : key === `#on${event}`) {
          Reflect.deleteProperty(this, key);
        }
      }
    },
  };
}

let shared: Realm | undefined;

export function sharedRealm(): Realm {
  shared ??= new Realm();
  return shared;
}
