/** An ESP32's `Wifi.ping`: five echoes, with a report of the totals after each and at the end. */
import type { Boot } from "./boot.js";

const ECHOES = 5;
const TIMEOUT_MS = 1000;
const GAP_MS = 500;

/** The others have ESP-IDF 4, to which Espruino gives the address in the wrong form. */
export function hasIdf3({ chip }: Boot): boolean {
  return chip.name === "ESP32";
}

export class Pinger {
  private isRunning = false;

  constructor(
    private readonly boot: Boot,
    private readonly report: (totals: object) => void,
  ) {}

  /** While one runs, another does nothing. */
  start(address: unknown): void {
    if (!/^[\d.]+$/.test(String(address))) throw new Error("Not a valid IP address");
    if (!this.isRunning) this.echo(0, 0);
  }

  private echo(totalCount: number, timeoutCount: number): void {
    const { boot } = this;
    const report = (): void => {
      const totals = { totalCount, timeoutCount };
      boot.post(() => this.report(boot.realm.object(totals)));
    };
    this.isRunning = totalCount < ECHOES;
    if (!this.isRunning) return report();

    let isSettled = false;
    const settle = (timeouts: number): void => {
      if (isSettled) return;
      isSettled = true;
      totalCount++;
      timeoutCount += timeouts;
      boot.timers.addHardware(GAP_MS, () => this.echo(totalCount, timeoutCount));
      report();
    };
    boot.timers.addHardware(TIMEOUT_MS, () => settle(1));
    if (hasIdf3(boot)) boot.backend.ping?.(() => settle(0));
  }
}
