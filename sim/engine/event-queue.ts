interface Event {
  atMs: number;
  /** Events at one instant run in the order that they were scheduled. */
  order: number;
  run: () => void;
}

function precedes(a: Event, b: Event): boolean {
  return a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);
}

/** Virtual time: true milliseconds since the start of the run, and a binary heap of what is due. */
export class EventQueue {
  nowMs = 0;
  private readonly heap: Event[] = [];
  private scheduled = 0;

  /** A time in the past means now, and Infinity means never. */
  at(atMs: number, run: () => void): void {
    if (atMs === Infinity) return;
    const { heap } = this;
    const event = { atMs: Math.max(atMs, this.nowMs), order: this.scheduled++, run };
    let index = heap.length;
    while (index > 0 && precedes(event, heap[(index - 1) >> 1])) {
      heap[index] = heap[(index - 1) >> 1];
      index = (index - 1) >> 1;
    }
    heap[index] = event;
  }

  after(delayMs: number, run: () => void): void {
    this.at(this.nowMs + delayMs, run);
  }

  /** Runs at once if the time has come. */
  atOrNow(atMs: number, run: () => void): void {
    if (atMs > this.nowMs) this.at(atMs, run);
    else run();
  }

  repeat(firstMs: number, periodMs: number, run: () => void, count = 0): void {
    this.at(count === 0 ? firstMs : firstMs + count * periodMs, () => {
      run();
      this.repeat(firstMs, periodMs, run, count + 1);
    });
  }

  /** Events at `endMs` itself are run. */
  runUntil(endMs: number): void {
    while (this.heap.length > 0 && this.heap[0].atMs <= endMs) {
      const event = this.takeFirst();
      this.nowMs = event.atMs;
      event.run();
    }
    this.nowMs = endMs;
  }

  private takeFirst(): Event {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop() as Event;
    if (last === first) return first;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
      if (precedes(last, heap[child])) break;
      heap[index] = heap[child];
      index = child;
    }
    heap[index] = last;
    return first;
  }
}
