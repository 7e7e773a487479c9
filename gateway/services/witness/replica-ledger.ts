/** What each login has stored in replicas, over all groups. */

/** Room for four full logs of the longest commands. */
export const STORED_BYTES_PER_LOGIN_MAX = 32 * 1024 * 1024;

export class ReplicaLedger {
  private readonly bytes = new Map<string, number>();

  /** Negative bytes give room back. */
  charge(login: string, bytes: number): void {
    const total = (this.bytes.get(login) ?? 0) + bytes;
    if (total > 0) this.bytes.set(login, total);
    else this.bytes.delete(login);
  }

  shareUsedBy(login: string): number {
    return (this.bytes.get(login) ?? 0) / STORED_BYTES_PER_LOGIN_MAX;
  }
}
