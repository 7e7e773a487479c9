/** How much of its time a board spends in handlers, and how long it has gone without a rest. */

/** Times that differ by less are one instant, rounded twice. */
const ROUNDING_MS = 0.002;

export class Load {
  /** When it last took up work after having had none. */
  restedUntilMs = 0;
  /** Since then, how long stalls and blocked calls have kept it from its work. */
  heldUpMs = 0;
  /** When its latest handler ended, or will. */
  workedUntilMs = -Infinity;
  private isOn = false;
  private startedMs = 0;
  private busyMs = 0;
  private hurriesUntilMs = -Infinity;

  /** Returns whether the board had rested. `isHeldUp` says that it was not free until now. */
  startHandler(atMs: number, isHeldUp: boolean): boolean {
    this.startedMs = atMs;
    if (this.isOn && this.isWorkingAt(atMs)) return false;
    if (this.isOn && isHeldUp) {
      this.heldUpMs += atMs - this.workedUntilMs;
      return false;
    }
    this.isOn = true;
    this.restedUntilMs = atMs;
    this.heldUpMs = 0;
    return true;
  }

  endHandler(atMs: number): void {
    this.busyMs += atMs - this.startedMs;
    this.workedUntilMs = atMs;
  }

  /** The script wants a handler at once, so the wait for the shortest timer is no rest. */
  hurry(untilMs: number): void {
    this.hurriesUntilMs = untilMs;
  }

  powerOff(): void {
    this.isOn = false;
  }

  isWorkingAt(atMs: number): boolean {
    return atMs <= Math.max(this.workedUntilMs, this.hurriesUntilMs) + ROUNDING_MS;
  }

  /** The time in handlers over all boots. Ask for no time before the latest handler's start. */
  busyMsAt(atMs: number): number {
    return this.busyMs - Math.max(this.workedUntilMs - Math.max(atMs, this.startedMs), 0);
  }
}
