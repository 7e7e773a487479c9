import type { Bounds, Status } from "../../../firmware/core/api.js";
import type { LuaBoot } from "./lua-boot.js";

type Reading = [Status, nowMs: number | undefined, earliest: number, latest: number, era?: number];

/** A Lua board's `clock`, as far as the checks use it. They detach its methods. */
export class ClockView {
  private readonly listeners: [string, (value: number) => void][] = [];

  constructor(private readonly boot: LuaBoot) {}

  readonly status = (): Status => this.read()[0];

  readonly now = (): number | undefined => this.read()[1];

  readonly bounds = (): Bounds | undefined => {
    const [, , earliest, latest, era] = this.read();
    return era === undefined ? undefined : { earliest, latest, era };
  };

  /** Called when the script has closed its clock. A check may replace it to hear of that. */
  close(): void {}

  on(event: string, fn: (value: number) => void): void {
    this.listeners.push([event, fn]);
  }

  announce(event: string, value: number): void {
    for (const [wanted, fn] of this.listeners) if (wanted === event) fn(value);
  }

  private read(): Reading {
    return this.boot.ask("readClock") as Reading;
  }
}
