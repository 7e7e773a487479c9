/** An Espruino board whose scripts run on the real interpreter. Its hardware is the emulated one. */
import type { Clock } from "../../../firmware/core/api.js";
import type { Backend } from "../backend.js";
import { Board, type BoardOptions } from "../espruino/board.js";
import type { Boot } from "../espruino/boot.js";
import { reservedVariables } from "../espruino/surroundings.js";
import { Flash } from "./flash.js";
import { Pool } from "./pool.js";
import { InterpreterProcess } from "./process.js";
import { Session } from "./session.js";

export class InterpretedBoard extends Board {
  private readonly flash = new Flash();
  private readonly pool: Pool;
  private measuredPeak: number | null = null;
  private process: InterpreterProcess | undefined;
  private session: Session | undefined;

  constructor(
    options: BoardOptions,
    backend: Backend,
    private readonly interpreterPath: string,
  ) {
    super(options, backend);
    this.pool = new Pool(
      options.profile.variables,
      reservedVariables(options.profile),
      (peak) => (this.measuredPeak = peak),
    );
  }

  override get variablesPeak(): number | null {
    return this.measuredPeak;
  }

  override powerOff(): void {
    this.session?.stop();
    this.session = undefined;
    super.powerOff();
  }

  /** Ends its process and removes its files. */
  close(): void {
    this.session?.stop();
    this.process?.close();
  }

  override observeClock(): Clock | undefined {
    this.session?.probes.clockView?.expire();
    return super.observeClock();
  }

  override stepClock(byMs: number): void {
    const { session } = this;
    this.running?.post(() => session?.run("stepClock", byMs / 1000));
  }

  override interrupt(message: string): void {
    if (this.session) this.session.interruption = `Error: ${message}`;
  }

  override abandonHandler(): void {
    super.abandonHandler();
    this.session?.run("abandonHandler");
  }

  protected override startScripts(boot: Boot): void {
    const { app, stubs } = this.options;
    this.process ??= new InterpreterProcess(this.interpreterPath);
    const session = new Session(boot, this.process, this.flash, this.pool);
    this.session = session;
    boot.post(() => session.start(this.app.source, app ? "app" : "firmware", stubs));
  }
}
