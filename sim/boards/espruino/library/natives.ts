/** V8's own built-ins in one realm, and the means to put Espruino's members in their place. */
import type { Callback } from "./convert.js";

export type Natives = typeof globalThis;

/** Members of V8's that are the same on Espruino, or that V8 itself needs. */
const ALWAYS_KEPT = ["constructor", "length", "name", "prototype"];

/** Leaves `owner` with `members`, and with those of V8's own that are `kept`. */
export function furnish(natives: Natives, owner: object, members: object, kept = ""): void {
  const keptNames = [...ALWAYS_KEPT, ...kept.split(/\s+/)];
  for (const name of Object.getOwnPropertyNames(owner)) {
    if (!keptNames.includes(name) && !Object.hasOwn(members, name)) {
      Reflect.deleteProperty(owner, name);
    }
  }
  for (const [name, member] of Object.entries(Object.getOwnPropertyDescriptors(members))) {
    if (typeof member.value === "function") realmFunction(natives, member.value);
    Object.defineProperty(owner, name, { ...member, enumerable: false });
  }
}

/** So that a script finds its own realm's `apply` on it. */
export function realmFunction<Fn extends object>(natives: Natives, fn: Fn): Fn {
  return fn instanceof Function ? Object.setPrototypeOf(fn, natives.Function.prototype) : fn;
}

/** Changing the `constructor` of these would slow V8's arrays and patterns in the whole process. */
const standIns = new WeakMap<object, Callback>();

/** So that `[].constructor` equals `Array`. */
export function standInFor(fn: object): object {
  return standIns.get(fn) ?? fn;
}

/** A constructor whose instances are those of `native`. As on Espruino, `new` is optional. */
export function standIn(
  natives: Natives,
  native: { name: string; prototype: object },
  make: Callback,
  statics: object = {},
): Callback {
  const { name, prototype } = native;
  const constructor = function (...values: unknown[]): unknown {
    return make(...values);
  };
  Object.defineProperties(constructor, { name: { value: name }, prototype: { value: prototype } });
  if (Symbol.species in native) standIns.set(native, constructor);
  else Object.defineProperty(prototype, "constructor", { value: constructor, writable: true });
  furnish(natives, constructor, statics);
  return realmFunction(natives, constructor);
}

export function realmArray<Item>(natives: Natives, items: Iterable<Item>): Item[] {
  const array = new natives.Array<Item>();
  for (const item of items) array[array.length] = item;
  return array;
}
