/** `Array`, and the methods that typed arrays share with it. */
import {
  asText,
  type Callback,
  integerOr,
  isArray,
  isNumeric,
  isObject,
  join,
  type List,
  listOf,
  type Members,
  storeElement,
  toFloat,
  toInteger,
  typeName,
} from "./convert.js";
import { furnish, type Natives, realmArray, standIn } from "./natives.js";
import { notEmulated } from "./gap.js";
import { quickSort } from "./sort.js";

/** Espruino's arrays are linked lists, so a walk holds its next element however the rest move. */
interface Walk {
  list: List;
  next: number;
  /** The next element, if it has been taken out. It is the last that the walk sees. */
  removed?: [unknown];
}

const walks: Walk[] = [];

function elementsOf(self: unknown): List {
  const list = listOf(self) ?? (typeof self === "string" ? [...self] : undefined);
  if (!list) throw notEmulated(`an array's method on ${typeName(self)}`);
  return list;
}

function nextIndex(list: List, from: number): number {
  for (let index = from; index < list.length; index++) if (index in list) return index;
  return Infinity;
}

/** Visits the elements that exist, until `visit` returns true. */
function walk(list: List, visit: (value: unknown, index: number) => unknown): boolean {
  const state: Walk = { list, next: nextIndex(list, 0) };
  walks.push(state);
  try {
    while (state.next < list.length || state.removed) {
      const { next: index, removed } = state;
      state.next = removed ? Infinity : nextIndex(list, index + 1);
      state.removed = undefined;
      if (visit(removed ? removed[0] : list[index], index)) return true;
    }
    return false;
  } finally {
    walks.pop();
  }
}

function splice(list: unknown[], start: number, count: number, added: unknown[]): unknown[] {
  for (const state of walks) {
    if (state.list !== list || state.next < start || state.removed) continue;
    if (state.next < start + count) state.removed = [list[state.next]];
    else state.next += added.length - count;
  }
  return Array.prototype.splice.call(list, start, count, ...added);
}

export function callbackFor(
  self: unknown,
  fn: unknown,
  thisValue?: unknown,
): (value: unknown, index: number) => unknown {
  if (typeof fn !== "function") throw new Error("First argument must be a function");
  if (thisValue !== undefined && !isObject(thisValue)) {
    throw new Error("Second argument must be Object or undefined");
  }
  return (value, index) => Reflect.apply(fn, thisValue, [value, index, self]);
}

function findEntry(self: unknown, fn: unknown): [value: unknown, index: number] {
  const test = callbackFor(self, fn);
  let entry: [unknown, number] = [undefined, -1];
  walk(elementsOf(self), (value, index) => test(value, index) && (entry = [value, index]));
  return entry;
}

export function indexOf(this: unknown, wanted: unknown, from?: unknown): number {
  const list = elementsOf(this);
  for (let index = Math.max(toInteger(from), 0); index < list.length; index++) {
    const value = list[index];
    if (index in list && isSame(value, wanted)) return index;
  }
  return -1;
}

function isSame(a: unknown, b: unknown): boolean {
  return a === b || (ArrayBuffer.isView(a) && ArrayBuffer.isView(b) && asText(a) === asText(b));
}

function fromEnd(index: number, { length }: List): number {
  return index < 0 ? index + length : index;
}

function existing(list: List): unknown[] {
  const values: unknown[] = [];
  walk(list, (value) => void values.push(value));
  return values;
}

export function sortList(list: List, compare: unknown): void {
  if (typeof compare !== "function") {
    throw new Error(`Expecting compare function, got ${typeName(compare)}`);
  }
  const items = existing(list);
  quickSort(items, (a, b) => toFloat(compare(a, b)));
  for (let index = 0; index < list.length; index++) {
    if (index < items.length) list[index] = items[index];
    else delete list[index];
  }
}

function compareAsText(a: unknown, b: unknown): number {
  const [left, right] = [asText(a), asText(b)];
  return left < right ? -1 : Number(left > right);
}

/** Those that make a list make a plain array, even of a typed one. */
export function listMethods(natives: Natives): Members {
  return {
    every(fn: unknown, thisValue: unknown) {
      const test = callbackFor(this, fn, thisValue);
      return !walk(elementsOf(this), (value, index) => !test(value, index));
    },
    fill(value: unknown, from: unknown, to: unknown) {
      const list = elementsOf(this);
      const start = fromEnd(toInteger(from), list);
      const end = fromEnd(integerOr(to, list.length), list);
      if (start < 0 || end < 0) return undefined;
      for (let index = start; index < Math.min(end, list.length); index++) {
        storeElement(list, index, value);
      }
      return this;
    },
    filter(fn: unknown, thisValue: unknown) {
      const test = callbackFor(this, fn, thisValue);
      const kept = new natives.Array<unknown>();
      walk(elementsOf(this), (value, index) => {
        if (test(value, index)) kept[kept.length] = value;
      });
      return kept;
    },
    find(fn: unknown) {
      return findEntry(this, fn)[0];
    },
    findIndex(fn: unknown) {
      return findEntry(this, fn)[1];
    },
    forEach(fn: unknown, thisValue: unknown) {
      const call = callbackFor(this, fn, thisValue);
      walk(elementsOf(this), (value, index) => void call(value, index));
    },
    includes(wanted: unknown, from: unknown) {
      const rest = Array.from(elementsOf(this)).slice(toInteger(from));
      return rest.some((value) => isSame(value, wanted) || Object.is(value, wanted));
    },
    join(separator: unknown) {
      return join(elementsOf(this), separator === undefined ? "," : asText(separator));
    },
    reduce(fn: unknown, initial: unknown) {
      callbackFor(this, fn);
      let total = initial;
      let hasTotal = initial !== undefined;
      walk(elementsOf(this), (value, index) => {
        total = hasTotal ? (fn as Callback)(total, value, index, this) : value;
        hasTotal ||= value !== undefined;
        return !hasTotal;
      });
      if (!hasTotal) throw new Error("Used on empty array with no initial value");
      return total;
    },
    reverse() {
      Array.prototype.reverse.call(elementsOf(this));
      return this;
    },
    slice(start: unknown, end: unknown) {
      const all = Array.from(elementsOf(this));
      return realmArray(
        natives,
        all.slice(toInteger(start), end === undefined ? end : toInteger(end)),
      );
    },
    some(fn: unknown, thisValue: unknown) {
      return walk(elementsOf(this), callbackFor(this, fn, thisValue));
    },
  };
}

export function installArray(natives: Natives): Members {
  const members: Members & ThisType<unknown[]> = {
    ...listMethods(natives),
    concat(...values: unknown[]) {
      // The first undefined ends the arguments.
      const end = values.indexOf(undefined);
      const sources = [this, ...(end < 0 ? values : values.slice(0, end))];
      return realmArray(
        natives,
        sources.flatMap((each) => (isArray(each) ? existing(each) : [each])),
      );
    },
    indexOf,
    map(fn: unknown, thisValue: unknown) {
      const call = callbackFor(this, fn, thisValue);
      const results = new natives.Array<unknown>();
      walk(elementsOf(this), (value, index) => void (results[index] = call(value, index)));
      return results;
    },
    pop() {
      return this.length > 0 ? splice(this, this.length - 1, 1, [])[0] : undefined;
    },
    shift() {
      return walks.length > 0 ? splice(this, 0, 1, [])[0] : Array.prototype.shift.call(this);
    },
    sort(compare: unknown = compareAsText) {
      sortList(elementsOf(this), compare);
      return this;
    },
    splice(from: unknown, count: unknown, ...added: unknown[]) {
      const start = Math.min(Math.max(fromEnd(toInteger(from), this), 0), this.length);
      const taken = Math.min(integerOr(count, this.length), this.length - start);
      if (taken < 0) throw notEmulated("splice with a negative count, which corrupts the array");
      return realmArray(natives, existing(splice(this, start, taken, added)));
    },
    unshift(...added: unknown[]) {
      splice(this, 0, 0, added);
      return this.length;
    },
  };
  furnish(natives, natives.Array.prototype, members, "push");
  const make = (...values: unknown[]): unknown[] => {
    const [length] = values;
    if (values.length !== 1 || !isNumeric(length)) return realmArray(natives, values);
    if (toInteger(length) !== Number(length) || Number(length) < 0) {
      throw new Error("Invalid array length");
    }
    return new natives.Array(Number(length));
  };
  return { Array: standIn(natives, natives.Array, make, { isArray }) };
}
