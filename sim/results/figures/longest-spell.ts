/** Finds the longest unbroken run of samples in which something was wrong. */
export class LongestSpell {
  /** Its first sample. */
  fromMs = 0;
  private longest = 0;
  private length = 0;
  private latestFromMs = 0;

  add(isWrong: boolean, atMs: number): void {
    this.length = isWrong ? this.length + 1 : 0;
    if (this.length === 1) this.latestFromMs = atMs;
    if (this.length <= this.longest) return;
    this.longest = this.length;
    this.fromMs = this.latestFromMs;
  }
}
