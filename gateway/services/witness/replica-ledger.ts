/** What each login's replicas take of the gateway, over all groups. */

/** Room for four full logs of the longest commands. */
export const STORED_BYTES_PER_LOGIN_MAX = 32 * 1024 * 1024;
/** Room for a few thousand replicas that have no command yet, or a dozen of the largest uploads. */
export const HELD_BYTES_PER_LOGIN_MAX = 8 * 1024 * 1024;

export class Shares {
  private readonly bytes = new Map<string, number>();

  constructor(private readonly bytesMax: number) {}

  /** Negative bytes give room back. */
  charge(login: string, bytes: number): void {
    const total = (this.bytes.get(login) ?? 0) + bytes;
    if (total > 0) this.bytes.set(login, total);
    else this.bytes.delete(login);
  }

  usedBy(login: string): number {
    return (this.bytes.get(login) ?? 0) / this.bytesMax;
  }
}

export class ReplicaLedger {
  readonly disk = new Shares(STORED_BYTES_PER_LOGIN_MAX);
  /** What is not stored: replicas that have no command yet, and states on their way up. */
  readonly memory = new Shares(HELD_BYTES_PER_LOGIN_MAX);
}
