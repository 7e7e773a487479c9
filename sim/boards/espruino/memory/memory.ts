/**
 * One boot's variables. A census is slow, so the script keeps an upper bound as it runs: the last
 * count, and all that has been allocated since. `room` is what that may still rise by.
 *
 * Even that would slow a fleet that only keeps time. So once the clock's needs are known, and far
 * from the pool's end, a handler "coasts": it is not followed until it leaves the clock's module.
 */
import { type Layout, layoutOf, stringVariables } from "../../../../toolchain/boards/variables.js";
import {
  DATE_PART,
  DESK_PARTS,
  ESP32_PART,
  SLEEP_PART,
} from "../../../../toolchain/install/espruino-modules.js";
import { Census, LONG_TEXT_CHARS } from "./census.js";
import type { Holding } from "./held.js";
import type { Peak } from "./peak.js";
import { roughSize } from "./rough-size.js";
import { Closure, Scope, type Script, type Shape } from "./shapes.js";

/** The board around the scripts. */
export interface Surroundings {
  /** Objects that cost nothing, and are not looked into. */
  builtIns(): object[];
  holdings(): Holding[];
  /** What stubs have defined. */
  stubs(): unknown[] | undefined;
  isInStorage(value: unknown): boolean;
  runOut(message: string): never;
  runOutOfStack(): void;
}

export type MemoryReport = { free: number; total: number } & Record<string, number>;

interface Count {
  total: number;
  /** The part that no call holds. */
  lasting: number;
  unset: number;
  /** What the modules' calls held when they called the app. */
  beneathApp: number;
}

/** For the values in the innermost expression, and what a built-in needs while it runs. */
const EXPRESSION_VARIABLES = 8;
/** A new name and its number. */
const STORE_VARIABLES = 3;
/** A listener or the like, which a built-in may keep. */
const CALL_VARIABLES = 2;
/** Small enough for V8 to keep unboxed. */
const ENDLESS = 2 ** 29;
const TEXTS_KEPT_MAX = 64;
/** The gateway's answers are shorter. */
const ROUTINE_READ_CHARS_MAX = 128;
/** So that a census comes in the end, even if no handler is followed. */
const COASTING_VARIABLES = 1;
const READS_FOLLOWED = 8;
const HOLDERS_NAMED = 3;
/**
 * Espruino's Linux build fails between this depth and 1,200, and a board far sooner. V8's own stack
 * must not fill first: V8 aborts the process if it then has a regular expression to compile.
 */
const CALL_DEPTH_MAX = 500;
/** They count as the clock, since what they hold does not grow. */
const CLOCK_PARTS = [ESP32_PART, SLEEP_PART, DATE_PART, ...DESK_PARTS];

export class Memory {
  room = ENDLESS;
  /** While it is set, a call of the firmware that makes no closure has `true` for its scope. */
  isCoasting = false;
  readonly layout: Layout;
  /** The bound is this, less `room`. */
  private ceiling = ENDLESS;
  /** The bound when this handler began, or between handlers when the last one ended. */
  private startBound = 0;
  private isMetering = false;
  private hasRunOut = false;
  /** The read that this handler was given, if any. */
  private readVariables = 0;
  private hasOnlyClock = true;
  /** Whether this handler began so, and may have calls that are not listed. */
  private hasCoasted = false;
  private readonly calls: Scope[] = [];
  /** The scripts' top levels, firmware first. */
  private readonly tops: Scope[] = [];
  private starting: Script | undefined;
  private top: Scope | undefined;
  /** What the last call gave. It was counted where it was made. */
  private returned: unknown;
  private readonly textsMade: string[] = [];
  private readonly mixedObjects = new WeakSet<object>();
  /** Kept only where stubs might hold them. */
  private usersObjects: WeakSet<object> | undefined;
  private readonly closures = new WeakMap<object, Closure | null>();
  private isAsking = false;
  private answer: { shape: Shape; scope: Scope } | undefined;
  private inUse: number | undefined;

  constructor(
    private readonly peak: Peak,
    private readonly board: Surroundings,
  ) {
    this.layout = layoutOf(peak.poolVariables);
  }

  startHandler(): void {
    this.isMetering = true;
    this.isCoasting = this.hasCoasted = this.hasOnlyClock && this.peak.isSettled;
    this.grant(this.startBound + COASTING_VARIABLES);
  }

  /** The handler that ran out has been abandoned, and what it held is free. */
  recover(): void {
    this.hasRunOut = false;
  }

  endHandler(): void {
    this.unwind();
    this.isCoasting = true;
    this.readVariables = 0;
    this.startBound = this.ceiling - this.room;
    this.isMetering = false;
    this.room = ENDLESS;
    this.returned = this.inUse = undefined;
    if (this.textsMade.length > 0) this.textsMade.length = 0;
  }

  /** Runs the simulator's own calls into a script. */
  unmetered<Value>(call: () => Value): Value {
    const { room, isMetering } = this;
    this.room = ENDLESS;
    this.isMetering = false;
    try {
      return call();
    } finally {
      this.room = room;
      this.isMetering = isMetering;
    }
  }

  /** Runs a script's top level, which calls `begin` first. */
  run<Value>(script: Script, start: () => Value): Value {
    const { top } = this;
    if (script.payer === "nobody" && this.board.stubs()) this.usersObjects ??= new WeakSet();
    this.starting = script;
    try {
      return start();
    } finally {
      if (this.top) this.top.waiting = undefined;
      this.top = top;
    }
  }

  /** The variables in use now. It is counted again only if a handler has run. */
  variablesInUse(): number {
    if (!this.isMetering) return (this.inUse ??= this.count().total);
    // With no peak to look for, any census will do for the bound.
    return this.peak.isWanted || this.hasOnlyClock ? this.count().total : this.check(0);
  }

  /** What `process.memory()` gives. Nothing is in the console's history. */
  report(): MemoryReport {
    const usage = this.variablesInUse();
    const total = this.peak.poolNow();
    return {
      free: Math.max(total - usage, 0),
      usage,
      total,
      history: 0,
      blocksize: this.layout.bytes,
    };
  }

  /** The interpreter has taken this many, and `board` shows them. */
  took(variables: number): void {
    if ((this.room -= variables) < 0) this.check(0);
  }

  gaveBack(variables: number): void {
    // A timeout goes after its handler has ended.
    this.inUse = undefined;
    if (this.isMetering) this.room += variables;
    else this.startBound -= variables;
  }

  /** A module has left the cache, and now counts only while one of its functions is held. */
  unloaded(name: string): void {
    const at = this.tops.findIndex(({ script }) => script.name === name);
    if (at >= 0) this.tops.splice(at, 1);
  }

  tookText(length: number): void {
    if (!this.isCoasting) this.took(stringVariables(this.layout, length));
  }

  /** Bytes are about to be handed to the script. */
  received(text: string): void {
    this.readVariables = stringVariables(this.layout, text.length);
    if (text.length > ROUTINE_READ_CHARS_MAX || this.peak.readsToFollow-- > 0) {
      this.isCoasting = this.hasCoasted = false;
    }
    if (this.isCoasting) return;
    this.noteText(text);
    this.room -= 2 * this.readVariables;
  }

  /** A built-in needs a string this long while it runs. */
  needsText(length: number): void {
    const variables = stringVariables(this.layout, length);
    if (this.room < variables) this.check(variables);
  }

  // The rest of the public methods are what pass.ts has scripts call.

  begin(read: Scope["read"]): Scope {
    const script = this.starting as Script;
    const scope = new Scope(script, script.shapes[0], undefined, read);
    scope.callDepth = this.calls.length;
    this.isCoasting = false;
    this.peak.meet(script.name);
    if (this.isMetering) this.grant(this.ceiling - this.room);
    if (
      script.payer === "firmware" &&
      !CLOCK_PARTS.includes(script.name) &&
      script.name.startsWith("driftlock-")
    )
      this.hasOnlyClock = false;
    if (script.payer === "firmware") this.peak.hasClock = true;
    if (script.payer === "firmware") this.tops.unshift(scope);
    else if (script.payer === "user" && read) this.tops.push(scope);
    if (script.payer !== "nobody") this.room -= scope.shape.keptVariables;
    return (this.top = scope);
  }

  /** Gives nothing when a census is only asking for the function's closure. */
  enter(index: number, outer: Scope, read: Scope["read"]): Scope | undefined {
    const scope = this.enclose(index, outer, read);
    if (!scope || (this.isCoasting && outer.script.payer === "firmware")) return scope;
    this.isCoasting = false;
    if (this.readVariables > 0 && outer.script.payer === "user")
      this.peak.readsToFollow = READS_FOLLOWED;
    const { peak } = this;
    if (peak.isWanted && !this.hasOnlyClock && this.isMetering && peak.meet(scope.shape)) {
      this.grant(this.ceiling - this.room);
    }
    scope.callDepth = this.calls.push(scope);
    if (scope.callDepth > CALL_DEPTH_MAX) this.board.runOutOfStack();
    scope.callVariables = scope.shape.callVariables;
    if ((this.room -= scope.callVariables + scope.shape.keptVariables) < 0) this.check(0);
    return scope;
  }

  /** As `enter`, for a call that costs nothing. */
  enclose(index: number, outer: Scope, read: Scope["read"]): Scope | undefined {
    const shape = outer.script.shapes[index];
    if (!this.isAsking) return new Scope(outer.script, shape, outer, read);
    this.answer = { shape, scope: outer };
    return undefined;
  }

  /** As `enter`, for a function with no frame when room is short. True tells it to return. */
  pass(index: number, outer: Scope): boolean {
    const shape = outer.script.shapes[index];
    if (this.isAsking) this.answer = { shape, scope: outer };
    else if (this.room < shape.callVariables) this.check(shape.callVariables);
    return this.isAsking;
  }

  leave<Value>(scope: Scope, value?: Value): Value | undefined {
    // A throw may have left deeper calls behind, and a `finally` may leave twice.
    while (scope.callVariables > 0) this.drop();
    this.returned = value;
    return value;
  }

  /** Drops the calls that a throw has ended. */
  unwind(catcher?: Scope): void {
    while (this.calls.length > (catcher?.callDepth ?? 0)) this.drop();
  }

  /** The value of a whole expression, whose parts then go. */
  made<Value>(value: Value, freshLevels: number): Value {
    this.allocate(value, freshLevels);
    const scope = this.innermost();
    if (scope) scope.waiting = undefined;
    return value;
  }

  madeFirst<Value>(value: Value, freshLevels: number): Value {
    this.allocate(value, freshLevels);
    const scope = this.innermost();
    if (scope) scope.waiting = [value];
    return value;
  }

  madeNext<Value>(value: Value, freshLevels: number): Value {
    this.allocate(value, freshLevels);
    const scope = this.innermost();
    if (scope) (scope.waiting ??= []).push(value);
    return value;
  }

  mixed<Value>(container: Value): Value {
    if (typeof container === "object" && container) this.mixedObjects.add(container);
    return container;
  }

  /** Something is about to be put in it. */
  stored<Value>(container: Value, isNeverFloat: boolean): Value {
    if (this.isCoasting || ArrayBuffer.isView(container)) return container;
    this.took(STORE_VARIABLES);
    return isNeverFloat ? container : this.mixed(container);
  }

  /** It is checked beforehand, since one `fill` could exhaust the host. */
  filled<Value>(container: Value, isNeverFloat: boolean): Value {
    const length = Array.isArray(container) ? container.length : 0;
    if (length > this.peak.poolVariables) this.check(length);
    return this.stored(container, isNeverFloat);
  }

  /** A value that is being stored. A census takes each stored string for a copy. */
  copied<Value>(value: Value): Value {
    if (typeof value === "string") this.room -= stringVariables(this.layout, value.length);
    return value;
  }

  private innermost(): Scope | undefined {
    const { calls } = this;
    return calls.length > 0 ? calls[calls.length - 1] : this.top;
  }

  private drop(): void {
    const scope = this.calls.pop() as Scope;
    this.room += scope.callVariables - scope.shape.keptVariables;
    scope.callVariables = 0;
    scope.waiting = undefined;
  }

  private allocate(value: unknown, freshLevels: number): void {
    const { returned } = this;
    this.returned = undefined;
    if (typeof value === "number" || typeof value === "boolean" || value === undefined) {
      if (freshLevels > 0 && value !== returned) this.room -= CALL_VARIABLES;
    } else if (value !== returned) {
      this.room -= roughSize(this.layout, value, freshLevels);
      if (typeof value === "string") {
        if (freshLevels > 0) this.noteText(value);
      } else if (value && this.usersObjects && this.innermost()?.script.payer === "user") {
        this.usersObjects.add(value);
      }
    }
    if (this.room < 0) this.check(0, value);
  }

  private noteText(text: string): void {
    const { textsMade } = this;
    if (text.length <= LONG_TEXT_CHARS || !this.isMetering) return;
    if (textsMade.push(text) > TEXTS_KEPT_MAX) textsMade.shift();
  }

  /** Gives the count, with a `value` that nothing holds yet and `extra` variables that last no time. */
  private check(extra: number, value?: unknown): number {
    if (!this.isMetering) {
      this.room = ENDLESS;
      return 0;
    }
    if (this.hasRunOut) this.board.runOut("");
    const { peak } = this;
    const rise = this.ceiling - this.room - this.startBound;
    const { total, lasting, unset, beneathApp } = this.count(value);
    if (!this.hasCoasted) peak.beneathAppMax = Math.max(peak.beneathAppMax, beneathApp);
    const unlistedMax = this.readVariables > 0 ? peak.passingMax : peak.beneathAppMax;
    const unlisted = this.hasCoasted && this.calls.length > 0 ? unlistedMax : 0;
    const bound = total + EXPRESSION_VARIABLES + unset;
    const needed = total + EXPRESSION_VARIABLES + extra + unlisted;
    peak.record(needed, lasting, rise + extra, this.hasOnlyClock);
    if (needed > peak.poolVariables) this.runOut(extra + unlisted, value);
    this.startBound = bound - rise;
    this.grant(bound);
    return total;
  }

  private grant(bound: number): void {
    const { peak } = this;
    this.ceiling = Math.min(peak.ceiling, this.startBound + peak.riseMax);
    this.room = this.ceiling - bound;
  }

  private runOut(extra: number, value: unknown): never {
    const shares = new Map([["the calls under way", extra]]);
    this.count(value, shares);
    this.hasRunOut = true;
    this.room = -ENDLESS;
    const largest = [...shares].sort((a, b) => b[1] - a[1]).slice(0, HOLDERS_NAMED);
    const holders = largest.map(([name, variables]) => `${name} (${variables})`).join(", ");
    const pool = this.peak.poolVariables;
    this.board.runOut(`Out of memory: all ${pool} variables are taken. Most are in ${holders}`);
  }

  private count(value?: unknown, shares?: Map<string, number>): Count {
    const { board, calls, tops, textsMade } = this;
    const census = new Census(
      {
        layout: this.layout,
        closureOf: (fn) => this.closureOf(fn),
        isMixed: (container) => this.mixedObjects.has(container),
        isInStorage: (held) => board.isInStorage(held),
        isUsers: (object) => this.usersObjects?.has(object) ?? false,
        timesMade: (text) => textsMade.filter((each) => each === text).length,
      },
      board.builtIns(),
      shares,
    );
    for (const scope of tops) census.reserve(scope);
    for (const scope of calls) census.reserve(scope);
    for (const scope of tops) census.addScope(scope);
    for (const holding of board.holdings()) census.addHolding(holding);
    // What a probe has wrapped lasts as it would without the probe.
    census.addFree([]);
    const lasting = census.total;
    // Without a second copy of the read, the count falls short of a 32-bit interpreter's.
    census.addHolding({ name: "sockets", variables: this.readVariables, values: [] });
    let beneathApp: number | undefined;
    for (const scope of calls) {
      if (scope.script.payer === "user") beneathApp ??= census.total - lasting;
      const variables = census.addCall(scope);
      // The bound gets back, when the call ends, only what the call is counted for.
      this.room += scope.callVariables - variables;
      scope.callVariables = variables;
    }
    for (const each of [value, ...(this.top?.waiting ?? [])])
      census.addPassing(each, "a new value");
    census.addFree(board.stubs() ?? []);
    return {
      total: census.total,
      lasting,
      unset: census.unsetVariables,
      beneathApp: beneathApp ?? 0,
    };
  }

  private closureOf(fn: object): Closure | undefined {
    let closure = this.closures.get(fn);
    if (closure === undefined) {
      closure = this.ask(fn as () => void) ?? null;
      this.closures.set(fn, closure);
    }
    return closure ?? undefined;
  }

  /** A script's function answers in its first statement, and does nothing else. */
  private ask(fn: () => void): Closure | undefined {
    if (!/\$memory\.(enter|enclose|pass)\(/.test(Function.prototype.toString.call(fn))) return;
    const { room, isCoasting } = this;
    this.room = -ENDLESS;
    this.isCoasting = false;
    this.isAsking = true;
    this.answer = undefined;
    try {
      fn();
    } catch {
      // A class cannot be called. Built apps have none.
    }
    this.isAsking = false;
    this.isCoasting = isCoasting;
    this.room = room;
    const answer = this.answer as Memory["answer"];
    return answer && new Closure(fn, answer.shape, answer.scope);
  }
}
