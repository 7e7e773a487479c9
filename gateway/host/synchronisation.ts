import { execFile } from "node:child_process";
import type { Logger } from "pino";

export interface HostSynchronisation {
  /** Null on a host without systemd, and until the first answer. */
  synchronised: boolean | null;
  stop(): void;
}

const POLL_MS = 60_000;
const ANSWER_MS_MAX = 5000;
const QUERY = ["show", "--property=NTPSynchronized", "--value"];

/** timedatectl reports the kernel's own flag, whichever time daemon sets it. */
export function watchHostSynchronisation(log: Logger): HostSynchronisation {
  const stopping = new AbortController();
  const timer = setInterval(poll, POLL_MS);
  const host: HostSynchronisation = {
    synchronised: null,
    stop() {
      clearInterval(timer);
      stopping.abort();
    },
  };

  function poll(): void {
    const options = { timeout: ANSWER_MS_MAX, signal: stopping.signal };
    execFile("timedatectl", QUERY, options, (error, stdout) => {
      const synchronised = error === null ? stdout.trim() === "yes" : null;
      if (synchronised === false && host.synchronised !== false) {
        log.warn("The host's clock is not synchronised: boards agree, but may be far from UTC");
      }
      host.synchronised = synchronised;
    });
  }

  poll();
  return host;
}
