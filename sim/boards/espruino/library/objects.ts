/** `Object`, and what every value and every function has. */
import { notEmulated } from "./gap.js";
import {
  asText,
  type Callback,
  isArray,
  isObject,
  listOf,
  type Members,
  plainToString,
  typeName,
} from "./convert.js";
import { defineKey, keysOf, putKey } from "./keys.js";
import { furnish, type Natives, realmArray, standIn } from "./natives.js";

const APPLIED_VALUES_MAX = 256;

/** What has no keys, even undefined, gives none. */
function entriesOf(value: unknown): [string, unknown][] {
  const owner = Object(value);
  return keysOf(owner).map((key) => [key, owner[key]]);
}

function textKeyed(entries: [string, unknown][]): [string, unknown][] {
  if (!entries.some(([key]) => /^(0|[1-9]\d*)$/.test(key))) return entries;
  throw notEmulated("an integer key here, whose value a board loses");
}

function hasOwn(owner: unknown, key: unknown): boolean {
  return Object.hasOwn(Object(owner), asText(key));
}

/** Every member is enumerable and can be deleted, whatever its description says. */
function defineProperty(owner: unknown, key: unknown, description: unknown): unknown {
  if (!isObject(owner) && !isArray(owner) && typeof owner !== "function") {
    throw new Error(`First argument must be Object, Function or Array, got ${typeName(owner)}`);
  }
  if (!isObject(description)) {
    throw new Error(`Property description must be Object, got ${typeName(description)}`);
  }
  const { get, set, value, writable = true } = description as PropertyDescriptor;
  const name = asText(key);
  if (name === "prototype" && typeof owner === "function") owner.prototype = value;
  else defineKey(owner, name, (get ?? set) ? { get, set } : { value, writable });
  return owner;
}

function statics(natives: Natives): Members {
  const array = (items: unknown[]): unknown[] => realmArray(natives, items);
  const objectOf = (entries: [string, unknown][]): object => {
    const object = new natives.Object();
    for (const [key, value] of entries) defineKey(object, key, { value });
    return object;
  };
  const getOwnPropertyNames = (value: unknown): string[] => {
    const keys = keysOf(Object(value));
    return isArray(value) || typeof value === "string" ? [...keys, "length"] : keys;
  };
  const getOwnPropertyDescriptor = (owner: unknown, key: unknown): object | undefined => {
    const found = Object.getOwnPropertyDescriptor(Object(owner), asText(key));
    if (!found) return undefined;
    const { get, set, value, writable = true } = found;
    const flags = { writable, enumerable: key !== "constructor", configurable: true };
    return objectOf(Object.entries({ ...flags, ...("value" in found ? { value } : { get, set }) }));
  };
  return {
    assign(...values: unknown[]) {
      const [target, ...sources] = values.filter((value) => value !== undefined && value !== null);
      for (const each of target === undefined ? [] : [target, ...sources]) {
        if (!isObject(each)) throw new TypeError(`Expecting Object, got ${typeName(each)}`);
      }
      for (const entries of sources.map(entriesOf)) {
        for (const [key, value] of entries) {
          if (key !== "constructor") putKey(target as Members, key, value);
        }
      }
      return target;
    },
    create(prototype: unknown, members: unknown) {
      if (prototype !== null && !isObject(prototype)) {
        throw new TypeError(
          `Object prototype may only be an Object or null: ${typeName(prototype)}`,
        );
      }
      if (isObject(members)) throw new Error("propertiesObject is not supported yet");
      return Object.create(prototype ?? natives.Object.prototype);
    },
    defineProperties(owner: unknown, members: unknown) {
      if (!isObject(owner))
        throw new Error(`First argument must be Object, got ${typeName(owner)}`);
      if (!isObject(members)) {
        throw new Error(`Second argument must be Object, got ${typeName(members)}`);
      }
      for (const [key, description] of textKeyed(entriesOf(members)))
        defineProperty(owner, key, description);
      return owner;
    },
    defineProperty,
    entries: (value: unknown) => array(entriesOf(value).map(array)),
    /** An entry whose key is not a string is dropped. */
    fromEntries(entries: unknown) {
      if (!isArray(entries)) return undefined;
      const pairs = Array.from(entries).filter(
        (each) => isArray(each) && typeof each[0] === "string",
      );
      return objectOf(textKeyed(pairs as [string, unknown][]));
    },
    getOwnPropertyDescriptor,
    getOwnPropertyDescriptors(owner: unknown) {
      if (Object(owner) !== owner) {
        throw new TypeError(`First argument must be Object, got ${typeName(owner)}`);
      }
      return objectOf(
        keysOf(owner as object).map((key) => [key, getOwnPropertyDescriptor(owner, key)]),
      );
    },
    getOwnPropertyNames: (value: unknown) => array(getOwnPropertyNames(value)),
    getPrototypeOf: (value: unknown) => Object.getPrototypeOf(value),
    keys: (value: unknown) => array(keysOf(Object(value))),
    setPrototypeOf(owner: unknown, prototype: object | null) {
      if (!isObject(owner) && typeof owner !== "function") {
        throw new TypeError("Can't extend undefined");
      }
      return Object.setPrototypeOf(owner, prototype ?? natives.Object.prototype);
    },
    values: (value: unknown) => array(entriesOf(value).map(([, each]) => each)),
  };
}

function functionMembers(): Members & ThisType<Callback> {
  return {
    apply(self: unknown, values: unknown) {
      const list = typeof values === "string" ? values : listOf(values);
      if (!list && values !== undefined && !isObject(values)) {
        throw new Error(
          `Second argument to Function.apply must be iterable, got ${typeName(values)}`,
        );
      }
      if (list && list.length > APPLIED_VALUES_MAX) {
        throw new Error(
          `Array passed to Function.apply is too big! Maximum ${APPLIED_VALUES_MAX} arguments, got ${list.length}`,
        );
      }
      return Reflect.apply(this, self, list ? Object(list) : []);
    },
    replaceWith() {
      throw notEmulated("Function.replaceWith");
    },
  };
}

export function installObject(natives: Natives, emitter: object): Members {
  const members: Members = {
    ...emitter,
    clone() {
      if (Object(this) !== this) return this;
      if (!isObject(this) && !isArray(this)) throw notEmulated(`clone of ${typeName(this)}`);
      const copy = isArray(this)
        ? new natives.Array(this.length)
        : Object.create(Object.getPrototypeOf(this));
      for (const key of keysOf(this)) {
        defineKey(copy, key, Object.getOwnPropertyDescriptor(this, key) as PropertyDescriptor);
      }
      return copy;
    },
    hasOwnProperty(key: unknown) {
      return hasOwn(this, key);
    },
    toString: plainToString,
    valueOf() {
      return this;
    },
  };
  furnish(natives, natives.Object.prototype, members, "__proto__");
  furnish(natives, natives.Boolean.prototype, {});
  furnish(natives, natives.Function.prototype, functionMembers(), "bind call");
  const make = (value: unknown): unknown =>
    typeof value === "boolean" ? Number(value) : (value ?? new natives.Object());
  return {
    Object: standIn(natives, natives.Object, make, statics(natives)),
    Function: standIn(natives, natives.Function, () => {
      throw notEmulated("Function");
    }),
  };
}
