/** Something due. Whoever holds one may move it, which is cheaper than leaving a dead one behind. */
export class QueuedEvent {
  atMs = Infinity;
  /** Events at one instant run in the order that they were scheduled. */
  order = 0;
  /** Its place in the heap, or -1. */
  index = -1;

  constructor(readonly run: () => void) {}
}

function precedes(a: QueuedEvent, b: QueuedEvent): boolean {
  return a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);
}

/** Virtual time: true milliseconds since the start of the run, and a binary heap of what is due. */
export class EventQueue {
  nowMs = 0;
  private readonly heap: QueuedEvent[] = [];
  private scheduled = 0;

  /** A time in the past means now, and Infinity means never. */
  at(atMs: number, run: () => void): void {
    if (atMs !== Infinity) this.move(new QueuedEvent(run), atMs);
  }

  /** Schedules an event, in place of any time that it had. */
  move(event: QueuedEvent, atMs: number): void {
    if (atMs === Infinity) return this.remove(event);
    event.atMs = Math.max(atMs, this.nowMs);
    event.order = this.scheduled++;
    this.settle(event, event.index < 0 ? this.heap.push(event) - 1 : event.index);
  }

  after(delayMs: number, run: () => void): void {
    this.at(this.nowMs + delayMs, run);
  }

  /** Runs at once if the time has come. */
  atOrNow(atMs: number, run: () => void): void {
    if (atMs > this.nowMs) this.at(atMs, run);
    else run();
  }

  repeat(firstMs: number, periodMs: number, run: () => void): void {
    let count = 0;
    const event = new QueuedEvent(() => {
      run();
      this.move(event, firstMs + ++count * periodMs);
    });
    this.move(event, firstMs);
  }

  /** First one period from now. */
  every(periodMs: number, run: () => void): void {
    this.repeat(this.nowMs + periodMs, periodMs, run);
  }

  /** Events at `endMs` itself are run. */
  runUntil(endMs: number): void {
    while (this.heap.length > 0 && this.heap[0].atMs <= endMs) {
      const event = this.heap[0];
      this.remove(event);
      this.nowMs = event.atMs;
      event.run();
    }
    this.nowMs = endMs;
  }

  private remove(event: QueuedEvent): void {
    if (event.index < 0) return;
    const last = this.heap.pop() as QueuedEvent;
    if (last !== event) this.settle(last, event.index);
    event.index = -1;
  }

  /** Fills the hole at `index`, from which the event rises or sinks to its place. */
  private settle(event: QueuedEvent, index: number): void {
    const { heap } = this;
    while (index > 0 && precedes(event, heap[(index - 1) >> 1])) {
      this.put(heap[(index - 1) >> 1], index);
      index = (index - 1) >> 1;
    }
    for (let child = 2 * index + 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
      if (!precedes(heap[child], event)) break;
      this.put(heap[child], index);
      index = child;
    }
    this.put(event, index);
  }

  private put(event: QueuedEvent, index: number): void {
    this.heap[index] = event;
    event.index = index;
  }
}
