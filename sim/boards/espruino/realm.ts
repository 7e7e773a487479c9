/**
 * JavaScript's built-ins, made over into Espruino's. They live in a `vm` context, so that changing
 * them leaves Node alone. Boards share one, because V8 optimises code for each context anew.
 */
import { createContext, runInContext } from "node:vm";
import { installLibrary } from "./library/install.js";
import { type Natives, realmArray } from "./library/natives.js";
import { operators } from "./library/operators.js";
import { holds, showBoundValues } from "./memory/held.js";
import { notEmulated } from "./not-emulated.js";
import { keepShortcuts } from "./shortcuts.js";

export const BUILT_IN_NAMES = `Array ArrayBuffer Boolean DataView Error Float32Array Float64Array
  Function Int16Array Int32Array Int8Array InternalError JSON Number Object ReferenceError RegExp
  String SyntaxError TypeError Uint16Array Uint32Array Uint8Array Uint8ClampedArray`.split(/\s+/);

const EMITTED_VALUES_MAX = 4;

type Listener = (...values: unknown[]) => void;
type Emitter = Record<string, Listener[] | undefined>;

/** Every message needs these, and a key that is put together must be hashed each time. */
const SOCKET_KEYS: Record<string, string> = Object.setPrototypeOf(
  { data: "#ondata", drain: "#ondrain" },
  null,
);

/** Espruino keeps an object's listeners on the object, under these keys. */
export function listenersOf(emitter: object, event: string): Listener[] {
  return (emitter as Emitter)[SOCKET_KEYS[event] ?? `#on${event}`] ?? [];
}

export function setListeners(emitter: object, event: string, value: Listener[]): void {
  Object.defineProperty(emitter, `#on${event}`, { value, configurable: true });
}

/** For an API object, whose prototype has none. */
export function emitterMembers(realm: Realm): object {
  const { on, removeListener, removeAllListeners } = realm.object({}) as Record<string, unknown>;
  return { on, removeListener, removeAllListeners };
}

export class Realm {
  readonly context: Record<string, unknown> = createContext(
    {},
    { codeGeneration: { strings: false } },
  );
  /** V8's own constructors, which scripts do not see. */
  readonly natives = runInContext(
    `Error.stackTraceLimit = 50; ({${[...BUILT_IN_NAMES.filter((name) => name in globalThis), "Math"].join()}})`,
    this.context,
  ) as Natives;
  /** The globals that need no board. */
  readonly builtIns: Natives;
  readonly operators = operators(this.natives);
  /** Queues a call on the board whose script is running. */
  defer: (call: () => void) => void = () => {};
  private readonly adopted = new Map<unknown, unknown>();

  constructor() {
    keepShortcuts(this.natives);
    this.builtIns = installLibrary(this.natives, emitterMethods(this)) as unknown as Natives;
    showBoundValues(this.natives.Function.prototype);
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
    return Object.assign(new this.natives.Object(), members);
  }

  array<Item>(items: Iterable<Item>): Item[] {
    return realmArray(this.natives, items);
  }
}

/** On Espruino every object is an emitter, and `emit` returns before any listener runs. */
function emitterMethods(realm: Realm): object {
  function on(this: object, event: string, listener: Listener): void {
    checkListener(event, listener);
    setListeners(this, event, [...listenersOf(this, event), listener]);
  }
  return {
    on,
    addListener: on,
    prependListener(this: object, event: string, listener: Listener) {
      checkListener(event, listener);
      setListeners(this, event, [listener, ...listenersOf(this, event)]);
    },
    emit(this: object, event: string, ...values: unknown[]) {
      if (values.length > EMITTED_VALUES_MAX) {
        throw new TypeError(`Too many arguments (>${EMITTED_VALUES_MAX})`);
      }
      for (const listener of listenersOf(this, event)) {
        const call = (): void => Reflect.apply(listener, this, values);
        realm.defer(holds(call, () => ({ variables: 0, values: [this, listener, values] })));
      }
    },
    removeListener(this: object, event: string, listener: Listener) {
      const first = listenersOf(this, event).indexOf(listener);
      const others = listenersOf(this, event).filter((_, index) => index !== first);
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

function checkListener(event: unknown, listener: unknown): void {
  if (typeof event !== "string") throw new TypeError("First argument must be String");
  if (typeof listener === "string") throw notEmulated("a listener that is a string of code");
  if (typeof listener !== "function") {
    throw new TypeError("Second argument must be a function or a String");
  }
}

let shared: Realm | undefined;

export function sharedRealm(): Realm {
  shared ??= new Realm();
  return shared;
}
