export interface Peak {
  atMs: number;
  skewMs: number;
  /** Places in the scenario's nodes. */
  leader: number;
  laggard: number;
}

/** The largest skew from any moment on. Which moment matters is known only at the end of the run. */
export class Peaks {
  /** Later and smaller, one after another. */
  private readonly peaks: Peak[] = [];

  add(peak: Peak): void {
    while ((this.peaks.at(-1)?.skewMs ?? Infinity) <= peak.skewMs) this.peaks.pop();
    this.peaks.push(peak);
  }

  from(fromMs: number): Peak | undefined {
    return this.peaks.find(({ atMs }) => atMs >= fromMs);
  }
}
