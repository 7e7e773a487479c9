/** A program's part in the counting of memory, as `flash` would install it. */
import type { Layout } from "../../../../toolchain/boards/variables.js";
import type { ProgramKind } from "../program.js";
import type { Installed } from "./pass.js";
import { type Outline, type Script, shapesOf } from "./shapes.js";

export const INSTALLED: Record<ProgramKind, Installed> = {
  app: { payer: "user", isGlobal: true, isInStorage: true },
  eval: { payer: "user", isGlobal: true, isInStorage: false },
  module: { payer: "user", isGlobal: false, isInStorage: false },
  firmware: { payer: "firmware", isGlobal: false, isInStorage: true },
  stubs: { payer: "nobody", isGlobal: true, isInStorage: true },
  probe: { payer: "nobody", isGlobal: false, isInStorage: true },
};

export class Footprint {
  private readonly scripts = new Map<Layout, Script>();

  constructor(
    private readonly name: string,
    private readonly kind: ProgramKind,
    private readonly outlines: Outline[],
  ) {}

  on(layout: Layout): Script {
    let script = this.scripts.get(layout);
    if (!script) {
      const { payer } = INSTALLED[this.kind];
      script = { name: this.name, payer, shapes: shapesOf(this.outlines, layout) };
      this.scripts.set(layout, script);
    }
    return script;
  }
}
