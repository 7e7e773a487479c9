/** One count of all that a board's scripts can reach. */
import { types } from "node:util";
import {
  bufferVariables,
  fitsInName,
  type Layout,
  nameVariables,
  stringVariables,
} from "../../../../toolchain/boards/variables.js";
import { type Held, heldBy, type Holding } from "./held.js";
import type { Closure, Scope } from "./shapes.js";

/** What a census must know that the values do not show. */
export interface Knowledge {
  layout: Layout;
  /** Nothing, for a function that no script defines. */
  closureOf(fn: object): Closure | undefined;
  /** Whether a whole number in it may be a float. */
  isMixed(container: object): boolean;
  /** Whether it is only a pointer into Storage. */
  isInStorage(value: unknown): boolean;
  /** Whether the app made it, and not a stub. */
  isUsers(value: object): boolean;
  /** How often this handler has made this text. */
  timesMade(text: string): number;
}

/** A shorter string is too small for its sharing to matter. */
export const LONG_TEXT_CHARS = 16;
/** A longer array is mostly holes, which cost nothing. */
const DENSE_LENGTH_MAX = 100_000;
const PROTOTYPE_NAME_CHARS = "__proto__".length;
/** An error's trace is a line or two, unlike V8's. */
const TRACE_CHARS = 80;
/** A Date, a DataView or a RegExp keeps its state in properties. */
const INNER_STATE_VARIABLES = 6;

let lastCensusId = 0;

export class Census {
  total = 0;
  /** Variables of calls under way that have no value yet. A number may fill them unseen. */
  unsetVariables = 0;
  private readonly id = ++lastCensusId;
  private readonly layout: Layout;
  private readonly seen: Set<unknown>;
  private readonly copies = new Map<string, number>();
  private readonly objects: object[] = [];
  private readonly scopes: [Scope, string][] = [];
  /** What stubs and probes hold. */
  private readonly free: unknown[] = [];
  private holder = "";

  /** `shares` is filled with what each holder holds. */
  constructor(
    private readonly known: Knowledge,
    builtIns: object[],
    private readonly shares?: Map<string, number>,
  ) {
    this.layout = known.layout;
    this.seen = new Set(builtIns);
  }

  /** Keeps a scope out of other holders' shares, until `addScope` or `addCall` counts it. */
  reserve(scope: Scope): void {
    scope.censusId = this.id;
  }

  addHolding(holding: Holding): void {
    this.holder = holding.name;
    this.addHeld(holding);
    this.drain();
  }

  addScope(scope: Scope): void {
    const { name, payer } = scope.script;
    this.countScope(scope, payer === "user" ? "the app's names" : `the module ${name}`);
    this.drain();
  }

  /** Counts a call under way, and returns how much of that is the call itself. */
  addCall(scope: Scope): number {
    const { shape } = scope;
    const calls = "the calls under way";
    const isUsers = scope.script.payer === "user";
    let variables = shape.callVariables;
    let unset = 0;
    const values = valuesOf(scope);
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (value === undefined) unset++;
      if (typeof value !== "string" && !isObject(value)) continue;
      variables--;
      this.holder = isUsers ? nameOf(scope, index) : calls;
      this.addPassing(value);
    }
    this.holder = calls;
    this.add(variables - unset);
    this.unsetVariables += unset;
    this.reach(scope.outer);
    for (const value of scope.waiting ?? []) this.addPassing(value);
    return variables;
  }

  /** A value on its way through a handler. Calls share a string, where stored copies may not. */
  addPassing(value: unknown, holder = this.holder): void {
    this.holder = holder;
    const isLong = typeof value === "string" && value.length > LONG_TEXT_CHARS;
    const isShared = isLong && (this.copies.get(value) ?? 0) >= (this.known.timesMade(value) || 1);
    if (!isShared) this.addValue(value, true);
    this.drain();
    this.holder = holder;
  }

  /** Stubs and probes cost nothing, but what they keep alive of the board's does. */
  addFree(values: unknown[]): void {
    const { free, known } = this;
    const passed = new Set<unknown>();
    free.push(...values);
    while (free.length > 0) {
      const value = free.pop();
      if (!isObject(value)) continue;
      if (typeof value === "function" ? known.closureOf(value) : known.isUsers(value)) {
        this.addPassing(value, "what stubs keep of the app's");
      } else if (typeof value === "object" && !this.seen.has(value) && !passed.has(value)) {
        passed.add(value);
        for (const key of ArrayBuffer.isView(value) ? [] : Object.getOwnPropertyNames(value)) {
          free.push(Object.getOwnPropertyDescriptor(value, key)?.value);
        }
      }
    }
  }

  private add(variables: number): void {
    this.total += variables;
    this.shares?.set(this.holder, (this.shares.get(this.holder) ?? 0) + variables);
  }

  /** Without its name. */
  private addValue(value: unknown, mayBeFloat: boolean): void {
    if (typeof value === "number") {
      if (mayBeFloat || !fitsInName(this.layout, value)) this.add(1);
    } else if (typeof value === "string") this.addText(value);
    else if (!isObject(value)) this.add(value === undefined ? 0 : 1);
    else
      this.addObject(value, typeof value === "function" ? this.known.closureOf(value) : undefined);
  }

  /** Most of what a census meets is closures, so they go by a mark and not through `seen`. */
  private addObject(object: object, closure: Closure | undefined): void {
    if (!closure) {
      if (this.seen.size < this.seen.add(object).size) this.objects.push(object);
    } else if (closure.censusId !== this.id) {
      closure.censusId = this.id;
      if (closure.isUsers) this.objects.push(object);
      else this.countClosure(closure);
    }
  }

  private countClosure({ scope, variables }: Closure): void {
    if (scope.censusId !== this.id) this.reach(scope);
    this.add(variables);
  }

  private closureIn(scope: Scope, slotIndex: number, fn: object): Closure | undefined {
    const closures = (scope.closures ??= new Array(scope.shape.slots.length));
    const last = closures[slotIndex];
    return last?.fn === fn ? last : (closures[slotIndex] = this.known.closureOf(fn));
  }

  private addText(text: string): void {
    const isLong = text.length > LONG_TEXT_CHARS;
    if (isLong) this.copies.set(text, (this.copies.get(text) ?? 0) + 1);
    this.add(
      isLong && this.known.isInStorage(text) ? 1 : stringVariables(this.layout, text.length),
    );
  }

  /** A list, and no recursion, since a script's data may be nested to any depth. */
  private drain(): void {
    const { objects, scopes } = this;
    for (;;) {
      for (let object; (object = objects.pop()); ) this.countObject(object);
      const next = scopes.pop();
      if (!next) return;
      this.countScope(...next);
    }
  }

  private reach(innermost: Scope | undefined): void {
    for (let scope = innermost; scope && scope.censusId !== this.id; scope = scope.outer) {
      scope.censusId = this.id;
      if (scope.script.payer === "nobody") this.passOver(scope);
      else this.scopes.push([scope, this.holder]);
    }
  }

  /** A stub's or a probe's. Its own functions lead only back to it. */
  private passOver(scope: Scope): void {
    const values = valuesOf(scope);
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (typeof value === "function" && this.closureIn(scope, index, value)?.scope === scope)
        continue;
      if (isObject(value)) this.free.push(value);
    }
  }

  private countScope(scope: Scope, holder: string): void {
    const { slots, scopeVariables } = scope.shape;
    const isNamed = this.shares !== undefined && scope.script.payer === "user";
    this.holder = holder;
    this.add(scopeVariables - slots.length);
    const values = valuesOf(scope);
    for (let index = 0; index < values.length; index++) {
      if (isNamed) this.holder = nameOf(scope, index);
      const value = values[index];
      if (typeof value === "function") this.addObject(value, this.closureIn(scope, index, value));
      else this.addValue(value, slots[index].mayBeFloat);
      while (this.objects.length > 0) this.countObject(this.objects.pop() as object);
    }
  }

  private countObject(object: object): void {
    if (typeof object === "function") this.countFunction(object);
    else if (Array.isArray(object)) this.countArray(object);
    else if (ArrayBuffer.isView(object)) {
      this.add(types.isDataView(object) ? 1 + INNER_STATE_VARIABLES : 1);
      this.addValue(object.buffer, false);
    } else if (types.isArrayBuffer(object)) {
      this.add(
        this.known.isInStorage(object) ? 2 : bufferVariables(this.layout, object.byteLength),
      );
    } else if (!this.countHeld(object)) this.countInstance(object);
  }

  private countHeld(holder: object): boolean {
    const held = heldBy(holder);
    if (held) this.addHeld(held);
    return held !== undefined;
  }

  private addHeld({ variables, values, builtIns = [] }: Held): void {
    this.add(variables);
    for (const value of values) this.addValue(value, true);
    for (const builtIn of builtIns) this.countProperties(builtIn, Object.keys(builtIn));
  }

  private countFunction(fn: { prototype?: object }): void {
    const closure = this.known.closureOf(fn);
    if (!closure) {
      if (!this.countHeld(fn)) this.add(1);
      return;
    }
    this.countClosure(closure);
    this.countProperties(fn, Object.keys(fn));
    // Espruino makes a prototype only when it is used.
    const { prototype } = fn;
    if (isObject(prototype) && Object.getOwnPropertyNames(prototype).length > 1) {
      this.addPrototype(prototype);
    }
  }

  private countArray(array: unknown[]): void {
    const isMixed = this.known.isMixed(array);
    // Keys that are no index, such as times in milliseconds, come last.
    const keys = Object.keys(array);
    if (keys.length > 0 && keys[keys.length - 1] !== String(array.length - 1)) {
      const named = keys.splice(keys.findLastIndex((key) => isPlaceIn(array, key)) + 1);
      this.countProperties(array, named);
    }
    const items = array.length > DENSE_LENGTH_MAX ? keys.map((key) => array[Number(key)]) : array;
    for (let index = 0; index < items.length; index++) {
      // An index has room for a boolean too.
      if (typeof items[index] !== "boolean") this.addValue(items[index], isMixed);
    }
    this.add(1 + keys.length);
  }

  private countInstance(object: object): void {
    this.add(1);
    this.countProperties(object, Object.getOwnPropertyNames(object));
    const prototype: object | null = Object.getPrototypeOf(object);
    if (!prototype || !Object.getPrototypeOf(prototype) || types.isProxy(prototype)) return;
    if (types.isDate(object) || types.isRegExp(object)) this.add(INNER_STATE_VARIABLES);
    this.addPrototype(prototype);
  }

  private addPrototype(prototype: object): void {
    this.add(nameVariables(this.layout, PROTOTYPE_NAME_CHARS));
    this.addValue(prototype, false);
  }

  private countProperties(object: object, keys: string[]): void {
    const { known, layout } = this;
    const isMixed = keys.length > 0 && known.isMixed(object);
    for (const key of keys) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key) ?? {};
      const fn = get ?? set ?? value;
      const closure = typeof fn === "function" ? known.closureOf(fn) : undefined;
      if (key === "stack" && types.isNativeError(object)) {
        this.add(2 + stringVariables(layout, TRACE_CHARS));
      } else if (typeof fn === "function" && !closure && !heldBy(fn)) {
        // A built-in method is in the interpreter's own tables.
      } else if (get || set) {
        this.add(nameVariables(layout, key.length) + 3);
        for (const accessor of [get, set]) this.addValue(accessor, false);
      } else {
        this.add(isIndex(key) ? 1 : nameVariables(layout, key.length));
        if (closure) this.addObject(value, closure);
        else this.addValue(value, isMixed);
      }
    }
  }
}

function isObject(value: unknown): value is object {
  return typeof value === "function" || (typeof value === "object" && value !== null);
}

function isPlaceIn(array: unknown[], key: string): boolean {
  return Number(key) < array.length && /^\d+$/.test(key);
}

function isIndex(key: string): boolean {
  return key.length > 4 && key[0] <= "9" && /^[1-9]\d{0,8}$/.test(key);
}

function valuesOf(scope: Scope): unknown[] {
  try {
    return scope.read?.() ?? [];
  } catch {
    // A `let` cannot be read before its line has run.
    return [];
  }
}

function nameOf({ shape }: Scope, slotIndex: number): string {
  return `\`${shape.slots[slotIndex].name}\`${shape.name ? ` in ${shape.name}()` : ""}`;
}
