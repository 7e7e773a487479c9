/** The probes of one boot, on the default engine. Values pass as they are. */
import { type Probe, type ProbeEvent, probeText, type RunningProbe } from "../probe.js";
import type { Boot } from "./boot.js";
import { compile, type Exports } from "./program.js";

type ProbeExports = Record<string, (...values: unknown[]) => unknown>;

export class Probes {
  private readonly started = new Map<Probe, ProbeExports>();

  constructor(private readonly boot: Boot) {}

  moduleLoaded(name: string, exports: Exports): void {
    for (const probe of this.boot.backend.probes?.() ?? []) {
      if (!probe.modules.includes(name)) continue;
      (this.started.get(probe) ?? this.start(probe))[name](exports);
    }
  }

  private start(probe: Probe): ProbeExports {
    const { boot } = this;
    const exports: ProbeExports = boot.realm.object({});
    const running: RunningProbe = {
      probe,
      ask: (question, ...values) =>
        boot.memory.unmetered(() => boot.time.peek(() => exports[question](...values))),
    };
    const module = {
      exports,
      tell: (event: ProbeEvent) => boot.backend.told?.(event, running),
      // What only the host's closure holds is not the board's.
      weakly: (value: unknown) => () => value,
    };
    boot.runProgram(compile({ path: probe.path, code: probeText(probe, "js") }, "probe"), module);
    this.started.set(probe, exports);
    return exports;
  }
}
