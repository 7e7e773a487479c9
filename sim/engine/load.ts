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
  /** The longest work with no rest that it has come to the end of. */
  longestBurstMs = 0;
  private onSinceMs: number | undefined;
  /** In its earlier boots. */
  private awakeMs = 0;
  private startedMs = 0;
  private busyMs = 0;
  private hurriesUntilMs = -Infinity;

  /** Returns whether the board had rested. `isHeldUp` says that it was not free until now. */
  startHandler(atMs: number, isHeldUp: boolean): boolean {
    this.startedMs = atMs;
    const isOn = this.onSinceMs !== undefined;
    if (isOn && this.isWorkingAt(atMs)) return false;
    if (isOn && isHeldUp) {
      this.heldUpMs += atMs - this.workedUntilMs;
      return false;
    }
    if (isOn) this.longestBurstMs = Math.max(this.longestBurstMs, this.burstMs());
    this.onSinceMs ??= atMs;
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

  powerOff(atMs: number): void {
    this.awakeMs += atMs - (this.onSinceMs ?? atMs);
    this.onSinceMs = undefined;
  }

  burstMs(): number {
    return this.workedUntilMs - this.restedUntilMs;
  }

  isWorkingAt(atMs: number): boolean {
    return atMs <= Math.max(this.workedUntilMs, this.hurriesUntilMs) + ROUNDING_MS;
  }

  /** The share of its time awake that it has spent in handlers. */
  busyFractionAt(atMs: number): number {
    const awakeMs = this.awakeMs + Math.max(atMs - (this.onSinceMs ?? atMs), 0);
    return awakeMs > 0 ? Math.min(this.busyMsAt(atMs) / awakeMs, 1) : 0;
  }

  /** The time in handlers over all boots. Ask for no time before the latest handler's start. */
  busyMsAt(atMs: number): number {
    return this.busyMs - Math.max(this.workedUntilMs - Math.max(atMs, this.startedMs), 0);
  }
}
