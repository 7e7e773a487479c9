import { SingleBar } from "cli-progress";

/** Results on standard output, under a progress bar on standard error if that is a terminal. */
export class Terminal {
  private readonly bar = new SingleBar({
    format: "[{bar}] {value}/{total} runs, {failed} failed, {eta_formatted} left",
    barsize: 24,
    etaBuffer: 500,
    clearOnComplete: true,
    // The terminal's modes are left alone, so that Ctrl-C has nothing to restore.
    linewrap: true,
  });
  private done = 0;
  private failed = 0;

  constructor(private readonly total: number) {
    this.showBar();
  }

  count(isOk: boolean): void {
    if (!isOk) this.failed++;
    this.bar.update(++this.done, { failed: this.failed });
  }

  /** Waits for a slow reader, so that output does not pile up in memory. */
  async print(text: string): Promise<void> {
    const sharesScreen = process.stdout.isTTY;
    if (sharesScreen) this.bar.stop();
    await new Promise<void>((resolve, reject) => {
      process.stdout.write(`${text}\n`, (error) => (error ? reject(error) : resolve()));
    });
    if (sharesScreen) this.showBar();
  }

  close(): void {
    this.bar.stop();
  }

  private showBar(): void {
    if (this.total > 1) this.bar.start(this.total, this.done, { failed: this.failed });
  }
}
