import { Alarm } from "./alarm.js";

/** One direction of a link. As in TCP, a slow segment holds up all that follow it. */
export class DelayLine {
  private readonly waiting: { dueMs: number; deliver: () => void }[] = [];
  private readonly alarm: Alarm;

  constructor(
    private readonly trueMs: () => number,
    private readonly delayMs: (sentMs: number) => number,
  ) {
    this.alarm = new Alarm(trueMs);
  }

  send(deliver: () => void): void {
    const sentMs = this.trueMs();
    this.waiting.push({ dueMs: sentMs + this.delayMs(sentMs), deliver });
    if (this.waiting.length === 1) this.alarm.set(this.waiting[0].dueMs, this.deliverDue);
  }

  /** Drops what is still on its way. */
  clear(): void {
    this.waiting.length = 0;
    this.alarm.clear();
  }

  private readonly deliverDue = (): void => {
    const { waiting } = this;
    while (waiting.length > 0 && waiting[0].dueMs <= this.trueMs()) waiting.shift()?.deliver();
    this.alarm.set(waiting[0]?.dueMs ?? Infinity, this.deliverDue);
  };
}
