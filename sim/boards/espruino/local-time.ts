/** The board's one settable clock. It reads 0 at every boot. */
import type { Backend } from "../backend.js";
import type { Chip } from "../../../toolchain/boards/chips.js";
import type { Realm } from "./realm.js";

/** Where work takes no time, as in a stub or at a fixed `handlerTime`, a busy-wait must still end. */
const FREE_READS = 200;
const BUSY_READ_MS = 0.01;

function getTimeOf(time: LocalTime): () => number {
  return () => (time.isHeld ? time.heldS : time.readS());
}

export class LocalTime {
  /** Between handlers only the simulator reads the clock, several times at each instant. */
  isHeld = false;
  heldS = 0;
  /** The handler's reads so far. */
  private reads = 0;
  private originRawMs: number;
  private originS = 0;

  constructor(
    private readonly backend: Backend,
    private readonly resolutionMs: number,
    private readonly chip: Chip,
  ) {
    this.originRawMs = this.rawMs();
  }

  rawMs(): number {
    return this.toTick(this.backend.rawMs());
  }

  /** The stamp of a pin's interrupt, which does not wait for a busy interpreter. */
  edgeTimeS(): number {
    return this.toSeconds(this.toTick(this.backend.interruptRawMs?.() ?? this.backend.rawMs()));
  }

  /** Until the next handler, `getTime()` gives this instant and costs the board nothing. */
  hold(): void {
    // Real time cannot be held, and reading it is free already.
    if (!this.backend.spend) return;
    this.isHeld = true;
    this.heldS = this.toSeconds(this.rawMs());
  }

  /** Lets the simulator read a clock inside a handler, at no cost to the board. */
  peek<Value>(read: () => Value): Value {
    const { isHeld } = this;
    this.hold();
    const value = this.backend.work ? this.backend.work.free(read) : read();
    this.isHeld = isHeld;
    return value;
  }

  startHandler(): void {
    this.isHeld = false;
    this.reads = 0;
  }

  readS(): number {
    if (++this.reads > FREE_READS) this.backend.spend?.(BUSY_READ_MS);
    this.backend.clockRead?.();
    return this.toSeconds(this.rawMs());
  }

  globals(realm: Realm): object {
    return {
      getTime: realm.adopt(getTimeOf)(this),
      setTime: (timeS: number): void => {
        this.backend.clockSet?.();
        if (this.chip.family === "LINUX") return;
        this.originRawMs = this.rawMs();
        this.originS = this.chip.family === "STM32" ? Math.floor(timeS) : Number(timeS);
      },
    };
  }

  private toTick(rawMs: number): number {
    return Math.floor(rawMs / this.resolutionMs) * this.resolutionMs;
  }

  private toSeconds(rawMs: number): number {
    return this.originS + (rawMs - this.originRawMs) / 1000;
  }
}
