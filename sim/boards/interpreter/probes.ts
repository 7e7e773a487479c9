/** The probes of one boot, on the interpreter. */
import type { Boot } from "../espruino/boot.js";
import { type Probe, type ProbeEvent, probeText, type RunningProbe } from "../probe.js";
import { CLOCK_PROBE, type ClockEvent, ClockView } from "./clock-view.js";

export class Probes {
  clockView: ClockView | undefined;
  /** The board knows each by its place here. */
  private readonly started: RunningProbe[] = [];

  constructor(
    private readonly boot: Boot,
    private readonly ask: (job: string, ...values: unknown[]) => unknown,
    private readonly fileOf: (text: string) => string,
  ) {}

  moduleLoaded(name: string): void {
    for (const probe of [...(this.boot.backend.probes?.() ?? []), CLOCK_PROBE]) {
      if (!probe.modules.includes(name)) continue;
      const index = this.started.findIndex((running) => running.probe === probe);
      this.ask("showProbe", index < 0 ? this.start(probe) : index, name);
    }
  }

  told(index: number, event: ProbeEvent): void {
    const from = this.started[index];
    if (from.probe !== CLOCK_PROBE) return this.boot.backend.told?.(event, from);
    const clockEvent = event as ClockEvent;
    if (clockEvent.kind !== "connected") return this.clockView?.hear(clockEvent);
    this.clockView = new ClockView(from);
    this.boot.adoptClock(this.clockView.clock, clockEvent.overrides);
  }

  private start(probe: Probe): number {
    const index = this.started.length;
    const { time } = this.boot;
    const ask = (question: string, ...values: unknown[]): unknown =>
      time.peek(() => this.ask("askProbe", index, question, values, time.heldS));
    this.started.push({ probe, ask });
    const text = `(function(exports,tell,weakly){${probeText(probe, "js")}})`;
    this.ask("startProbe", index, this.fileOf(text));
    return index;
  }
}
