/** What one program costs, on each size of variable. */
import type { Layout } from "../../../../toolchain/boards/variables.js";
import { type Outline, type Payer, type Script, shapesOf } from "./shapes.js";

export class Footprint {
  private readonly scripts = new Map<Layout, Script>();

  constructor(
    private readonly name: string,
    private readonly payer: Payer,
    private readonly outlines: Outline[],
  ) {}

  on(layout: Layout): Script {
    let script = this.scripts.get(layout);
    if (!script) {
      script = { name: this.name, payer: this.payer, shapes: shapesOf(this.outlines, layout) };
      this.scripts.set(layout, script);
    }
    return script;
  }
}
