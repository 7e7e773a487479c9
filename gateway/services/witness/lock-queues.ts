/** Lamport's queue of requests, kept once for the whole group. */
import { NO_TOKEN } from "../../../firmware/core/group/wire.js";
import { type Changes, compareTurns, type Logged, nameOf, rowKey } from "./rows.js";

export interface Request extends Logged {
  /** NO_TOKEN while it waits. */
  token: number;
}

export class LockQueues {
  /** The open requests for each lock, in the total order. Only the first can have a token. */
  readonly queues = new Map<string, Request[]>();
  private readonly byId = new Map<string, Request[]>();
  /** Since when each holder has had another request waiting behind it. */
  private readonly blocksSinceMs = new WeakMap<Request, number>();

  constructor(
    private readonly group: string,
    rows: Map<string, unknown>,
    private readonly changes: Changes,
    /** Raises the group's mark, and returns it. */
    private readonly nextMark: () => number,
  ) {
    for (const request of rows.values()) this.insert(request as Request);
  }

  /** The highest stamp of a request that is first for its lock. Those behind need no horizon yet. */
  get firstStampMax(): number {
    return Math.max(0, ...Array.from(this.queues.values(), ([first]) => first.stamp));
  }

  requestsOf(id: string): readonly Request[] {
    return this.byId.get(id) ?? [];
  }

  blockedMs(holder: Request, nowMs: number): number {
    return nowMs - (this.blocksSinceMs.get(holder) ?? nowMs);
  }

  sweep(nowMs: number): void {
    for (const [first, next] of this.queues.values()) {
      if (first.token === NO_TOKEN || !next) this.blocksSinceMs.delete(first);
      else if (!this.blocksSinceMs.has(first)) this.blocksSinceMs.set(first, nowMs);
    }
  }

  add(logged: Logged): void {
    const request = { ...logged, token: NO_TOKEN };
    this.insert(request);
    this.store(request);
  }

  /** Closes those of a member's requests that `isClosed` is true of. */
  close(id: string, isClosed: (request: Request) => boolean): void {
    for (const request of this.requestsOf(id).filter(isClosed)) {
      takeOut(this.byId, id, request);
      takeOut(this.queues, request.name, request);
      this.changes.set(rowKey(this.group, "request", nameOf(request)), undefined);
      this.nextMark();
    }
  }

  /** Rule 5: a request is granted when it is first in the queue and everyone has spoken since. */
  grant(horizon: number): void {
    for (const [first] of this.queues.values()) {
      if (first.token !== NO_TOKEN || first.stamp > horizon) continue;
      first.token = this.nextMark();
      this.store(first);
    }
  }

  /** A holder that hears of it loses the lock, and its request stays first until its guard is over. */
  revokeUpTo(token: number): void {
    for (const [first] of this.queues.values()) {
      if (first.token === NO_TOKEN || first.token > token) continue;
      first.token = NO_TOKEN;
      this.store(first);
      this.nextMark();
    }
  }

  private insert(request: Request): void {
    const queue = [...(this.queues.get(request.name) ?? []), request];
    this.queues.set(request.name, queue.sort(compareTurns));
    this.byId.set(request.id, [...this.requestsOf(request.id), request]);
  }

  private store(request: Request): void {
    this.changes.set(rowKey(this.group, "request", nameOf(request)), request);
  }
}

function takeOut(lists: Map<string, Request[]>, key: string, request: Request): void {
  const rest = (lists.get(key) ?? []).filter((each) => each !== request);
  if (rest.length > 0) lists.set(key, rest);
  else lists.delete(key);
}
