/** A script, compiled once and run on any number of boards. */
import { Script } from "node:vm";
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { Counter } from "../work/count-work.js";
import { firmwareCounter, userCounter } from "../work/counters.js";
import type { WorkMeter } from "../work/meter.js";
import { BUILT_IN_NAMES, type Realm } from "./realm.js";
import type { Insertions } from "./insertions.js";
import { takeShortcuts } from "./shortcuts.js";
import type { Memory } from "./memory/memory.js";
import { Footprint } from "./memory/footprint.js";
import type { Installed } from "./memory/pass.js";
import { rewrite } from "./rewrite.js";

export interface Source {
  /** Names the script in an error, when there is no source map. */
  path: string;
  code: string;
  sourceMap?: string;
  /** The board modules that it loads, if it was built. */
  modules?: string[];
}

/** A module has a scope of its own. An app's and its stubs' declarations are globals. */
export type ProgramKind = "app" | "eval" | "stubs" | "module" | "firmware" | "probe";

export type Globals = Record<string, unknown>;

/** Firmware reads these all the time, so they are kept out of the globals' hash table. */
export const HOT_NAMES = ["getTime", "setTimeout", "clearTimeout", "E", "Math", "Number"];

/** What rewritten code calls. */
export interface Hooks {
  hot: Globals;
  /** For a global that read as undefined or null: throws unless it exists. */
  absent(name: string): unknown;
  /** `debug` is how firmware prints on the app's behalf. */
  firmwareConsole: { log(text: string): void; debug(...values: unknown[]): void };
  runaway: { turn(): void; slowStep(): void };
  work: WorkMeter;
  thrown(value: unknown): unknown;
  /** Called as a `catch` or a `finally` begins. */
  catching(): void;
  callback(value: unknown): unknown;
}

export type Exports = Record<string, unknown>;

export interface Module {
  exports: Exports;
}

type Entry = (globals: Globals, hooks: Hooks, module: Module, memory: Memory) => unknown;

const MODULE_NAMES = new Map([
  ["exports", "$module.exports"],
  ["module", "$module"],
]);

/** Names that are not looked up among the globals. Firmware's log is kept apart from the app's. */
const LOCAL_NAMES: Record<ProgramKind, Map<string, string>> = {
  app: new Map(),
  eval: new Map(),
  stubs: MODULE_NAMES,
  module: MODULE_NAMES,
  firmware: new Map([...MODULE_NAMES, ["console", "$hooks.firmwareConsole"]]),
  probe: new Map([...MODULE_NAMES, ["tell", "$module.tell"], ["weakly", "$module.weakly"]]),
};

/** As `flash` leaves a board. */
const INSTALLED: Record<ProgramKind, Installed> = {
  app: { payer: "user", isGlobal: true, isInStorage: true },
  eval: { payer: "user", isGlobal: true, isInStorage: false },
  module: { payer: "user", isGlobal: false, isInStorage: false },
  firmware: { payer: "firmware", isGlobal: false, isInStorage: true },
  stubs: { payer: "nobody", isGlobal: true, isInStorage: true },
  probe: { payer: "nobody", isGlobal: false, isInStorage: true },
};

let programCount = 0;

export class Program {
  /** Whether it may change a built-in, and so cannot share a realm with other boards. */
  readonly patchesBuiltIns: boolean;
  /** The globals whose members or prototypes it may add to. */
  readonly patchedNames: Set<string>;
  private readonly filename = `board-script-${++programCount}`;
  private readonly script: Script;
  private readonly insertions: Insertions;
  private readonly footprint: Footprint;
  private readonly entries = new WeakMap<Realm, Entry>();

  constructor(
    readonly source: Source,
    readonly kind: ProgramKind,
  ) {
    const { tree, outlines, insertions, freeNames, declared, patchedNames } = rewrite(
      source.code,
      INSTALLED[kind],
      kind !== "firmware" && kind !== "probe",
      kind === "eval",
      counterFor(source, kind),
    );
    if (kind === "firmware") takeShortcuts(tree, insertions);
    this.insertions = insertions;
    this.patchedNames = patchedNames;
    this.footprint = new Footprint(source.path, INSTALLED[kind].payer, outlines);
    this.patchesBuiltIns =
      freeNames.has("eval") || BUILT_IN_NAMES.some((name) => patchedNames.has(name));
    const shared = kind === "module" || kind === "firmware" || kind === "probe" ? [] : declared;
    this.script = new Script(wrap(insertions.code(), freeNames, shared, kind), {
      filename: this.filename,
      lineOffset: -1,
    });
  }

  run(
    realm: Realm,
    globals: Globals,
    hooks: Hooks,
    memory: Memory,
    module: Module = { exports: {} },
  ): unknown {
    let entry = this.entries.get(realm);
    if (!entry) {
      entry = this.script.runInContext(realm.context)(realm.operators) as Entry;
      this.entries.set(realm, entry);
    }
    return memory.run(this.footprint.on(memory.layout), () =>
      entry(globals, hooks, module, memory),
    );
  }

  /** Where a frame of a stack trace is in the built script, if it is in this program. */
  positionOf(frame: string): { line: number; column: number } | undefined {
    const match = new RegExp(`${this.filename}:(\\d+):(\\d+)`).exec(frame);
    const line = Number(match?.[1]);
    if (!match || line < 1) return undefined;
    return { line, column: this.insertions.sourceColumn(line, Number(match[2]) - 1) };
  }

  /** The same, in the original source. */
  locate(frame: string): string | undefined {
    const position = this.positionOf(frame);
    if (!position) return undefined;
    const { line, column } = position;
    const { path, sourceMap } = this.source;
    if (!sourceMap) return `${path}:${line}:${column + 1}`;
    const original = originalPositionFor(new TraceMap(sourceMap), { line, column });
    if (original.source === null) return undefined;
    return `${original.source}:${original.line}:${original.column + 1}`;
  }
}

/** Stubs and probes are not on a real board, so they take none of its time. */
function counterFor(source: Source, kind: ProgramKind): Counter | undefined {
  if (kind === "stubs" || kind === "probe") return undefined;
  return kind === "firmware" ? firmwareCounter("$work") : userCounter("$work", source);
}

/** Each name gets accessors of its own, so that V8 can inline them. The prelude is one line. */
function wrap(code: string, freeNames: Set<string>, shared: string[], kind: ProgramKind): string {
  const accessors = [...freeNames].map((name) => {
    const local = LOCAL_NAMES[kind].get(name);
    const owner = HOT_NAMES.includes(name) ? "$hot" : "$global";
    const place = `this.${local ?? `${owner}.${name}`}`;
    return `get ${name}(){return ${place}??this.$hooks.absent("${name}")}
      set ${name}(value){${place}=value}`;
  });
  const sharing = shared.map(
    (name) => `$define($global,"${name}",{
        get:()=>${name},set:($value)=>{${name}=$value},enumerable:true,configurable:true});`,
  );
  const prelude = `($op)=>(function($realm,$define){
    class $Scope{
      constructor(global,hooks,module){this.$hot=hooks.hot;this.$global=global;this.$hooks=hooks;this.$module=module}
      ${accessors.join(" ")}
    }
    return function($global,$hooks,$module,$memory){
      var $work=$hooks.work;
      var $scope=new $Scope($global,$hooks,$module);
      const $lenient=new $Scope($global,{hot:$hooks.hot,absent:(name)=>$global[name]},$module);
      const $self=(self)=>self===$realm||self?.$hooks===$hooks?$global:$op.unboxed(self);
      return (function(){${sharing.join("")}`;
  const self = kind === "app" || kind === "eval" ? "$global" : "$module.exports";
  return `${prelude.replaceAll("\n", "")}\n${code}\n}).call(${self})}})(this,Object.defineProperty)`;
}

/** Far more than one scenario holds. It only keeps a long-lived process from growing. */
const CACHED_PROGRAMS_MAX = 256;
const cache = new Map<string, Program>();

export function compile(source: Source, kind: ProgramKind): Program {
  const key = [kind, source.path, source.code, source.sourceMap].join("\0");
  let program = cache.get(key);
  if (!program) {
    if (cache.size >= CACHED_PROGRAMS_MAX) cache.clear();
    program = new Program(source, kind);
    cache.set(key, program);
  }
  return program;
}
