/** What a boot holds besides its scripts' own variables. */
import { nameVariables } from "../../../toolchain/boards/variables.js";
import type { BoardProfile } from "../../../toolchain/boards/profiles.js";
import { compactsEarly } from "../../../toolchain/install/early-compaction.js";
import type { Boot } from "./boot.js";
import { allListenersOf, heldBy, type Holding, RECORD_VARIABLES } from "./memory/held.js";
import type { Surroundings } from "./memory/memory.js";

/** What the interpreter keeps for itself, and the boot code that `flash` gives it. */
export const INTERPRETER_VARIABLES = 48;
/** The timer and the function of `COMPACT_EARLY`. */
const COMPACT_EARLY_VARIABLES = 8;

export function reservedVariables(profile: BoardProfile): number {
  return INTERPRETER_VARIABLES + (compactsEarly(profile) ? COMPACT_EARLY_VARIABLES : 0);
}

type Methods = Record<string, ((...values: unknown[]) => unknown) | undefined>;

export class BootSurroundings implements Surroundings {
  /** Calls that wait for the handler's end. */
  private readonly deferred: object[] = [];
  /** What has been read from Storage, by file. */
  private readonly reads = new Map<unknown, string>();
  private readonly mappedBuffers = new WeakSet<object>();
  /** How many globals there were before the app ran, if there is one. */
  private givenCount: number | undefined;
  /** The built-in globals that the app adds to, and their prototypes. */
  private patched: object[] = [];
  private stubbed: object[] | undefined;

  constructor(private readonly boot: Boot) {
    if (boot.board.options.stubs) this.stubbed = [];
  }

  /** `stubs` is what they export. */
  appStarting(stubs: object, patchedNames: Set<string>): void {
    if (!this.boot.board.options.app) return;
    const { globals } = this.boot;
    this.givenCount = Object.keys(globals).length;
    this.patched = [...patchedNames]
      .filter((name) => !Object.hasOwn(stubs, name))
      .flatMap((name) => [globals[name], Object(globals[name]).prototype])
      .filter((each) => Object(each) === each && each !== globals);
    this.stubbed &&= [stubs];
  }

  queued(call: object): void {
    this.deferred.push(call);
    this.boot.memory.took(RECORD_VARIABLES.event);
  }

  /** The first that was queued. */
  ran(): void {
    this.deferred.shift();
  }

  builtIns(): object[] {
    return [this.boot.globals];
  }

  stubs(): unknown[] | undefined {
    return this.stubbed;
  }

  holdings(): Holding[] {
    const { boot } = this;
    const events = this.deferred.map((call) => heldBy(call)?.values ?? [call]);
    return [
      {
        name: "the interpreter",
        variables: reservedVariables(boot.board.options.profile),
        values: [boot.globals.E, boot.globals.process].flatMap((each) =>
          allListenersOf(each as object),
        ),
      },
      { name: "what the app added to built-ins", variables: 0, values: [], builtIns: this.patched },
      ...this.undeclaredGlobals(),
      { name: "loaded modules", ...boot.modules.held(this.stubbed?.[0] ?? {}) },
      { name: "the time zone", variables: boot.zone.variablesOn(boot.memory.layout), values: [] },
      { name: "timers", ...boot.timers.held() },
      { name: "watches", ...boot.pins.held() },
      { name: "sockets", ...boot.net.held() },
      { name: "UDP sockets", ...boot.dgram.held() },
      {
        name: "waiting events",
        variables: events.length * RECORD_VARIABLES.event,
        values: events.flat(),
      },
    ];
  }

  isInStorage(value: unknown): boolean {
    if (typeof value !== "string") return this.mappedBuffers.has(value as object);
    for (const text of this.reads.values()) if (text.includes(value)) return true;
    return false;
  }

  runOut(message: string): never {
    this.boot.runOut(message);
  }

  runOutOfStack(): void {
    this.boot.runaway.trip("Too much recursion");
  }

  /** A read only points into the flash, and JSON is made whole in RAM before it is written. */
  watchStorage(storage: object): object {
    const methods = storage as Methods;
    const { read, readArrayBuffer, write, writeJSON } = { ...methods };
    const { memory, realm } = this.boot;
    methods.read = (name, ...rest) => {
      const text = read?.(name, ...rest);
      if (typeof text === "string") this.reads.set(name, text);
      return text;
    };
    if (readArrayBuffer) {
      methods.readArrayBuffer = (name) => {
        const buffer = readArrayBuffer(name);
        if (buffer) this.mappedBuffers.add(buffer);
        return buffer;
      };
    }
    methods.write = (name, data, ...rest) => {
      const isJson = typeof data === "object" && !("length" in Object(data));
      if (isJson) memory.needsText(realm.builtIns.JSON.stringify(data).length);
      return write?.(name, data, ...rest);
    };
    methods.writeJSON = (name, data) => {
      memory.needsText(realm.builtIns.JSON.stringify(data).length);
      return writeJSON?.(name, data);
    };
    return storage;
  }

  /** The app's declared globals are accessors, and its top scope shows them. */
  private undeclaredGlobals(): Holding[] {
    const { globals, memory } = this.boot;
    if (this.givenCount === undefined) return [];
    return Object.keys(globals)
      .slice(this.givenCount)
      .filter((name) => !Object.getOwnPropertyDescriptor(globals, name)?.get)
      .map((name) => ({
        name: `\`${name}\``,
        variables: nameVariables(memory.layout, name.length),
        values: [globals[name]],
      }));
  }
}
