/** `require`, and the cache behind it, for one boot. */
import type { Clock } from "../../../firmware/core/api.js";
import { APP_FILE, BOOT_FILE } from "../../../toolchain/flash/espruino/boot-code.js";
import type { Boot } from "./boot.js";
import { asBuiltIn, type Held, holds, RECORD_VARIABLES } from "./memory/held.js";
import { apiObject, needsStub, unemulatedMembers } from "./not-emulated.js";
import { Probes } from "./probes.js";
import { compile, type Exports, type Module, type Program } from "./program.js";

const UNEMULATED = unemulatedMembers("Modules");

export class Modules {
  private readonly cache = new Map<string, unknown>();
  /** The files in Storage that this boot runs. */
  readonly runningFiles = new Set([BOOT_FILE, APP_FILE]);
  private readonly probes: Probes;
  private loading: Module | undefined;

  constructor(
    private readonly boot: Boot,
    readonly builtIn: Map<string, () => object>,
  ) {
    this.probes = new Probes(boot);
  }

  globals(): object {
    return {
      require: (name: string) => this.require(name),
      Modules: apiObject(UNEMULATED, {
        addCached: (name: string, source: unknown) => this.add(name, this.evaluate(name, source)),
        getCached: () => this.boot.realm.array(this.cache.keys()),
        removeCached: (name: string) => {
          if (!this.cache.delete(name)) throw new Error(`Module "${name}" not found`);
          this.boot.memory.unloaded(name);
        },
      }),
    };
  }

  held(stubs: object): Held {
    const values: unknown[] = [];
    this.cache.forEach((exports, name) => Object.hasOwn(stubs, name) || values.push(exports));
    return { variables: values.length * RECORD_VARIABLES.module, values };
  }

  add(name: string, exports: unknown): void {
    this.cache.set(name, exports);
  }

  require(name: string): unknown {
    if (!this.cache.has(name)) {
      const builtIn = this.builtIn.get(name)?.();
      this.add(name, builtIn ? asBuiltIn(builtIn) : this.load(name));
    }
    return this.cache.get(name);
  }

  run(program: Program): Exports {
    const module = { exports: this.boot.realm.object({}) };
    const outer = this.loading;
    this.loading = module;
    try {
      this.boot.runProgram(program, module);
    } finally {
      this.loading = outer;
    }
    return module.exports;
  }

  /** Espruino corrects the pointers into a file that a compaction moves, but not on an ESP chip. */
  checkUnmoved(moved: string[]): void {
    const name = moved.find((each) => this.runningFiles.has(each));
    if (name === undefined || !this.boot.chip.family.startsWith("ESP")) return;
    this.boot.stopAt(
      new Error(
        `A compaction moved "${name}" in Storage, and on an ${this.boot.chip.name} its functions now run garbage. Bundle it with the app, and erase none of driftlock's files`,
      ),
    );
  }

  private load(name: string): unknown {
    const { board } = this.boot;
    this.runningFiles.add(name);
    const firmware = board.firmware(name);
    if (firmware) {
      const exports = this.run(firmware);
      this.probes.moduleLoaded(name, exports);
      board.options.onModule?.(name, exports, this.boot);
      if (name === "driftlock" || name === "driftlock-peer") this.catchClock(exports);
      return exports;
    }
    const stored = board.storage.files.get(name);
    if (stored === undefined) throw needsStub(name);
    return this.evaluate(name, stored);
  }

  /** A module may be given as source text, as a function that fills `exports`, or ready made. */
  private evaluate(name: string, source: unknown): unknown {
    if (typeof source === "string")
      return this.run(compile({ path: name, code: source }, "module"));
    if (typeof source !== "function") return source;
    // The function reads `exports` where it was written: in the loading script, or else the app.
    const { globals, realm } = this.boot;
    const module = this.loading ?? { exports: {} };
    const outer = module.exports;
    module.exports = realm.object({});
    Object.assign(globals, { exports: module.exports, module });
    source(module.exports, module);
    const { exports } = module;
    module.exports = outer;
    delete globals.exports;
    delete globals.module;
    return exports;
  }

  private catchClock(exports: Exports): void {
    const connect = exports.connect as (overrides?: object) => Clock;
    exports.connect = (overrides?: object): Clock => {
      const clock = connect.call(exports, overrides);
      this.boot.adoptClock(clock, overrides);
      return clock;
    };
    holds(exports.connect as object, () => ({ variables: 0, values: [connect] }));
  }
}
