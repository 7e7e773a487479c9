/** Espruino keeps keys in the order that they were added, where V8 puts integers first. */
import { listOf, type Members, typeName } from "./convert.js";

/** Only for objects that have had an integer key. */
const orders = new WeakMap<object, Set<string>>();

const INTEGER_KEY = /^\d+$/;

export function keysOf(owner: object): string[] {
  const keys = Object.keys(owner);
  const order = orders.get(owner);
  if (!order) return keys;
  return [...new Set([...[...order].filter((key) => Object.hasOwn(owner, key)), ...keys])];
}

/** Call it before the key is written. */
export function noteKey(owner: object, key: string): void {
  const order = orders.get(owner);
  if (order) order.add(key);
  else if (INTEGER_KEY.test(key) && !listOf(owner)) setOrder(owner, [...Object.keys(owner), key]);
}

export function setOrder(owner: object, keys: string[]): void {
  orders.set(owner, new Set(keys));
}

/** As `defineKey`, for a value in a plain object. V8 assigns far faster than it defines. */
export function putKey(owner: Members, key: string, value: unknown): void {
  if (key in owner) return defineKey(owner, key, { value });
  noteKey(owner, key);
  owner[key] = value;
}

/** Adds or replaces a member, and calls no setter. */
export function defineKey(owner: object, key: string, member: PropertyDescriptor): void {
  noteKey(owner, key);
  const { value, writable = true } = member;
  const description =
    "value" in member
      ? { value, writable, enumerable: true, configurable: true }
      : { ...member, enumerable: true, configurable: true };
  Object.defineProperty(owner, key, description);
}

export function deleteKey(owner: object, key: string): boolean {
  orders.get(owner)?.delete(key);
  return Reflect.deleteProperty(owner, key);
}

/**
 * The keys of a for-in loop. It reaches those added meanwhile, and loses its place in an object
 * when the current key is deleted. A key comes again for each prototype that has it.
 */
export function* loopKeys(value: unknown): Generator<string> {
  if (value === undefined) return;
  if (Object(value) !== value && typeof value !== "string") {
    throw new Error(
      `FOR loop can only iterate over Arrays, Strings or Objects, not ${typeName(value)}`,
    );
  }
  for (let owner: Members = Object(value); owner; owner = Object.getPrototypeOf(owner)) {
    yield* ownLoopKeys(owner);
  }
}

function* ownLoopKeys(owner: object): Generator<string> {
  const seen = new Set(["constructor"]);
  for (let keys; (keys = keysOf(owner).filter((key) => !seen.has(key))).length > 0; ) {
    for (const key of keys) {
      if (!Object.hasOwn(owner, key)) continue;
      seen.add(key);
      yield key;
      if (!Object.hasOwn(owner, key)) return;
    }
  }
}
