/** The probes of one boot of a NodeMCU. A twin is given `tell`, `weakly` and `freely`, as `...`. */
import { luaLiteral } from "../../../toolchain/install/lua-literal.js";
import type { Backend } from "../backend.js";
import { type Probe, probeText, type RunningProbe } from "../probe.js";
import type { LuaBoot } from "./lua-boot.js";

export class LuaProbes {
  private readonly started: RunningProbe[] = [];

  constructor(
    private readonly boot: LuaBoot,
    private readonly backend: Backend,
  ) {}

  moduleLoaded(name: string): void {
    for (const probe of this.backend.probes?.() ?? []) {
      if (!probe.hasLuaTwin || !probe.modules.includes(name)) continue;
      const index = this.started.findIndex((each) => each.probe === probe);
      this.boot.ask("showModule", index < 0 ? this.start(probe) : index, name);
    }
  }

  told(index: number, json: string): void {
    this.backend.told?.(JSON.parse(json), this.started[index]);
  }

  private start(probe: Probe): number {
    const { boot, started } = this;
    const index = started.length;
    const ask = (question: string, ...values: unknown[]): unknown => {
      const [json] = boot.ask("askProbe", index, question, luaLiteral(values), values.length);
      return JSON.parse(json as string);
    };
    started.push({ probe, ask });
    boot.ask("startProbe", index, probe.path, probeText(probe, "lua"));
    return index;
  }
}
