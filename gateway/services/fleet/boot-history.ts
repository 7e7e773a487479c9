import type { Exchange } from "../time-service.js";

interface Boot {
  /** Its request with the highest sequence. */
  newest: Exchange;
  /** Fresh requests since another boot took its place. */
  comebacks: number;
}

/** The oldest is forgotten first. */
const BOOTS_MAX = 8;
/** One request may have been in flight during a reboot. A second comes from a running board. */
const COMEBACKS_FOR_CLASH = 2;
const CLASH_MEMORY_MS = 300_000;

/** The recent boots of one id. They tell news from replays, and a reboot from two boards. */
export class BootHistory {
  /** The current boot is last. */
  readonly #boots: Boot[] = [];
  #clashMonotonicMs = -Infinity;

  get currentBoot(): number | undefined {
    return this.#current?.newest.request.boot;
  }

  clashesAt(monotonicMs: number): boolean {
    return monotonicMs - this.#clashMonotonicMs < CLASH_MEMORY_MS;
  }

  /** Undefined for old news. Otherwise `previous` is the same boot's last exchange, if any. */
  admit(exchange: Exchange): { previous?: Exchange } | undefined {
    const { request, received } = exchange;
    const boot = this.#boots.findLast(({ newest }) => newest.request.boot === request.boot);
    if (boot === undefined) {
      if (this.#boots.push({ newest: exchange, comebacks: 0 }) > BOOTS_MAX) this.#boots.shift();
      return {};
    }

    const previous = boot.newest;
    if (request.sequence <= previous.request.sequence) return undefined;
    boot.newest = exchange;
    if (boot === this.#current) return { previous };

    boot.comebacks += 1;
    if (boot.comebacks < COMEBACKS_FOR_CLASH && !this.clashesAt(received.monotonicMs)) {
      return undefined;
    }
    boot.comebacks = 0;
    this.#clashMonotonicMs = received.monotonicMs;
    this.#boots.push(...this.#boots.splice(this.#boots.indexOf(boot), 1));
    return { previous };
  }

  /** Every request asks twice, and `at(-1)` is slow in Node 20. */
  get #current(): Boot | undefined {
    return this.#boots[this.#boots.length - 1];
  }
}
