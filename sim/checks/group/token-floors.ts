/**
 * What a gateway can know of the tokens that it gave out. After a restore on a stale date, that is
 * only what its copy holds, and what the boots that it has heard from since were granted.
 */

/** A message that comes this shortly before a write lands may have missed it. */
const WRITE_MS_MAX = 5;

/** The highest token of each lock. */
type Tokens = Map<string, number>;

export class TokenFloors {
  private onDisk: Tokens = new Map();
  private isDateStale = false;
  /** These two are by id and boot. */
  private readonly granted = new Map<string, Tokens>();
  private readonly heardAtMs = new Map<string, number>();

  /** Undefined while the gateway has no excuse for a token below any earlier one. */
  floorOf(name: string, nowMs: number): number | undefined {
    if (!this.isDateStale) return undefined;
    const shown = [...this.heardAtMs]
      .filter(([, atMs]) => atMs < nowMs - WRITE_MS_MAX)
      .map(([boot]) => this.granted.get(boot)?.get(name) ?? 0);
    return Math.max(this.onDisk.get(name) ?? 0, ...shown);
  }

  stored(name: string, token: number): void {
    this.onDisk.set(name, token);
  }

  /** The app of that boot has the token. */
  given(name: string, boot: string, token: number): void {
    this.granted.set(boot, (this.granted.get(boot) ?? new Map()).set(name, token));
  }

  heard(boot: string, nowMs: number): void {
    if (!this.heardAtMs.has(boot)) this.heardAtMs.set(boot, nowMs);
  }

  /** Returns the function that puts the copy back. */
  copy(): (isDateStale: boolean) => void {
    const onDisk = new Map(this.onDisk);
    return (isDateStale) => {
      this.onDisk = onDisk;
      this.isDateStale ||= isDateStale;
      this.heardAtMs.clear();
    };
  }
}
