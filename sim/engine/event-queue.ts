/** Something due. Whoever holds one may move it, which is cheaper than leaving a dead one behind. */
export class QueuedEvent {
  /** Events at one instant run in the order that they were scheduled. */
  order = 0;
  /** Its place in the heap, or -1. */
  index = -1;

  constructor(readonly run: () => void) {}
}

/** Of each place in the heap. With four it is half as deep as with two. */
const CHILDREN = 4;

/** Virtual time: true milliseconds since the start of the run, and a heap of what is due. */
export class EventQueue {
  nowMs = 0;
  private readonly heap: QueuedEvent[] = [];
  /** Beside the heap, so that ordering it need not visit each event. */
  private readonly timesMs: number[] = [];
  private scheduled = 0;

  /** A time in the past means now, and Infinity means never. */
  at(atMs: number, run: () => void): void {
    if (atMs !== Infinity) this.move(new QueuedEvent(run), atMs);
  }

  /** Schedules an event, in place of any time that it had. */
  move(event: QueuedEvent, atMs: number): void {
    if (atMs === Infinity) return this.remove(event);
    event.order = this.scheduled++;
    if (event.index < 0) {
      event.index = this.heap.push(event) - 1;
      this.timesMs.push(atMs);
    }
    this.settle(event, Math.max(atMs, this.nowMs), event.index);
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
    while (this.heap.length > 0 && this.timesMs[0] <= endMs) {
      const event = this.heap[0];
      this.nowMs = this.timesMs[0];
      this.remove(event);
      event.run();
    }
    this.nowMs = endMs;
  }

  private remove(event: QueuedEvent): void {
    if (event.index < 0) return;
    const last = this.heap.pop() as QueuedEvent;
    const lastMs = this.timesMs.pop() as number;
    if (last !== event) this.settle(last, lastMs, event.index);
    event.index = -1;
  }

  /** Fills the hole at `index`, from which the event rises or sinks to its place. */
  private settle(event: QueuedEvent, atMs: number, index: number): void {
    const { heap, timesMs } = this;
    while (index > 0) {
      const parent = ((index - 1) / CHILDREN) | 0;
      if (this.precedes(parent, atMs, event)) break;
      this.put(heap[parent], timesMs[parent], index);
      index = parent;
    }
    for (let child = CHILDREN * index + 1; child < heap.length; child = CHILDREN * index + 1) {
      const end = Math.min(child + CHILDREN, heap.length);
      for (let other = child + 1; other < end; other++) {
        if (this.precedes(other, timesMs[child], heap[child])) child = other;
      }
      if (!this.precedes(child, atMs, event)) break;
      this.put(heap[child], timesMs[child], index);
      index = child;
    }
    this.put(event, atMs, index);
  }

  private precedes(index: number, atMs: number, event: QueuedEvent): boolean {
    const ownMs = this.timesMs[index];
    return ownMs < atMs || (ownMs === atMs && this.heap[index].order < event.order);
  }

  private put(event: QueuedEvent, atMs: number, index: number): void {
    this.heap[index] = event;
    this.timesMs[index] = atMs;
    event.index = index;
  }
}
