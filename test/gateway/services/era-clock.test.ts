import { describe, expect, test } from "vitest";
import { compareAcrossEras } from "../../../firmware/core/order/eras.js";
import type { Stamp } from "../../../firmware/core/order-api.js";
import type { ClockMemory } from "../../../gateway/services/clock-memory.js";
import { EraClock } from "../../../gateway/services/era-clock.js";
import { handoversOf } from "../../../gateway/services/handovers.js";

const [MINUTE_MS, HOUR_MS, DAY_MS] = [60_000, 3_600_000, 86_400_000];
const DATE_MS = Date.UTC(2030, 0);

/** A host whose wall clock gains `crystalPpm` on its raw one, and a gateway's clock on it. */
class Host {
  rawMs = 0;
  crystalPpm = 0;
  synchronised: boolean | null = true;
  statesError = true;
  isDiskFull = false;
  memory: ClockMemory | undefined;
  causes: string[] = [];
  clock!: EraClock;
  /** The wall clock, less `DATE_MS`. */
  wallMs = 0;
  #unslewedMs = 0;
  #run = 0;
  #era = 0;

  constructor(settings: Partial<Host> = {}) {
    Object.assign(this, settings).start();
  }

  read = () => ({ rawMs: this.rawMs, wallMs: DATE_MS + this.wallMs });
  readExactly = this.read;
  rawRun = () => String(this.#run);
  save = (memory: ClockMemory) => void (this.isDiskFull || (this.memory = memory));
  reserveEra = (cause: string) =>
    this.isDiskFull ? undefined : (this.causes.push(cause), ++this.#era);
  daemon = () => ({
    synchronised: this.synchronised,
    errorMs: this.synchronised && this.statesError ? 10 + this.#unslewedMs : null,
  });

  start() {
    this.clock = new EraClock(this, ++this.#era, this.memory);
  }

  /** The gateway's time minus the wall clock. */
  get leadMs() {
    return this.clock.nowMs() - DATE_MS - this.wallMs;
  }

  run(forMs: number, slewPpm = 0, each = () => {}) {
    const tickMs = 5000;
    for (let leftMs = forMs; leftMs > 0; leftMs -= tickMs) {
      this.#unslewedMs = (Math.abs(slewPpm) * (leftMs - tickMs)) / 1e6;
      this.rawMs += tickMs;
      this.wallMs += tickMs * (1 + (this.crystalPpm + slewPpm) / 1e6);
      this.clock.tick();
      each();
    }
  }

  step(byMs: number) {
    this.wallMs += byMs;
    this.clock.tick();
  }

  suspend(forMs: number) {
    this.#run++;
    this.step(forMs);
  }

  /** After a power cut. */
  reboot(offMs: number, wrongByMs: number, synchronised: boolean | null) {
    this.#run++;
    this.rawMs = 0;
    this.wallMs += offMs + wrongByMs;
    this.synchronised = synchronised;
    this.start();
  }
}

describe("steering", () => {
  test.each([50, -50])("a crystal %i ppm off stays within 5 ms for a month, in one era", (ppm) => {
    const host = new Host({ crystalPpm: ppm });
    host.run(HOUR_MS);
    expect(host.causes).toEqual(["correction"]);
    host.reboot(MINUTE_MS, 0, true);
    const { era } = host.clock;
    let [leadMsMax, ratePpmMin, ratePpmMax] = [0, Infinity, -Infinity];
    for (let hour = 0; hour < 30 * 24; hour++) {
      // The room warms each day, and the daemon corrects its own errors of a millisecond.
      host.crystalPpm = ppm + 2 * Math.sin((hour / 24) * 2 * Math.PI);
      for (const [forMs, slewPpm] of [
        [10_000, 100 * Math.sin(hour * 2.4)],
        [HOUR_MS - 10_000, 0],
      ]) {
        host.run(forMs, slewPpm, () => {
          leadMsMax = Math.max(leadMsMax, Math.abs(host.leadMs));
          ratePpmMin = Math.min(ratePpmMin, host.clock.ratePpm);
          ratePpmMax = Math.max(ratePpmMax, host.clock.ratePpm);
        });
      }
    }
    expect(host.clock.era).toBe(era);
    expect(leadMsMax).toBeLessThan(5);
    expect(ratePpmMax - ratePpmMin).toBeLessThanOrEqual(10);
  });

  test.each([20, 500, -500, 83_333, -83_333])(
    "a slew of %i ppm is not learned, moves no era's rate by over 10 ppm, and ends few eras",
    (slewPpm) => {
      const host = new Host();
      let last = host.clock.stamp()!;
      let bendPpmMax = 0;
      const watch = () => {
        const now = host.clock.stamp()!;
        const spansMs = [now.monotonicMs - last.monotonicMs];
        if (now.era === last.era) spansMs.push(now.timeMs - last.timeMs);
        for (const ms of spansMs) bendPpmMax = Math.max(bendPpmMax, Math.abs(ms / 5000 - 1) * 1e6);
        last = now;
      };
      host.run(6 * HOUR_MS, slewPpm, watch);
      expect(host.causes.length).toBeLessThanOrEqual(36);
      host.run(2 * HOUR_MS, 0, watch);
      // A date's last digit is 0.05 ppm of a tick.
      expect(bendPpmMax).toBeLessThan(5.1);
      expect(host.memory?.hostRatePpm).toBeCloseTo(0);
      expect(Math.abs(host.leadMs)).toBeLessThan(1);
    },
  );

  test.each([20, 100, -100])("a slew of %i ppm is not learned, whenever it begins", (slewPpm) => {
    for (let calmMs = 0; calmMs <= 6 * MINUTE_MS; calmMs += 5000) {
      const host = new Host();
      host.run(calmMs);
      host.run(HOUR_MS, slewPpm);
      expect(host.memory?.hostRatePpm).toBe(0);
    }
  });

  test("a correction waits for room on the disk, and the old era is served meanwhile", () => {
    const host = new Host();
    host.isDiskFull = true;
    host.run(20 * MINUTE_MS, 500);
    host.run(10 * MINUTE_MS);
    expect(host.clock.stamp()?.era).toBe(1);
    host.isDiskFull = false;
    host.run(10_000);
    expect([host.causes, host.leadMs]).toEqual([["correction"], 0]);
  });

  test("where no error is stated, a crystal's rate is learned in an hour, and a slew's never", () => {
    const host = new Host({ crystalPpm: 40, statesError: false });
    host.run(6 * HOUR_MS, 500);
    expect(host.memory?.hostRatePpm).toBe(0);
    host.run(70 * MINUTE_MS);
    expect(host.memory?.hostRatePpm).toBeCloseTo(40);
  });

  test("a raw clock that is 4% off is learned", () => {
    const host = new Host({ crystalPpm: 40_000 });
    host.run(20 * MINUTE_MS);
    expect(host.clock.ratePpm).toBeCloseTo(40_000);
    expect(Math.abs(host.leadMs)).toBeLessThan(1);
  });

  test.each([
    [450, ["wall-clock"], 0],
    [-450, ["wall-clock"], 0],
    [60, ["correction"], 20 * MINUTE_MS],
    [10, [], 2 * HOUR_MS],
  ])("a step of %i ms ends the eras %j, and is gone after %i ms", (byMs, causes, afterMs) => {
    const host = new Host();
    host.step(byMs);
    host.run(afterMs);
    expect(host.causes).toEqual(causes);
    expect(Math.abs(host.leadMs)).toBeLessThan(0.1);
  });

  test("a long pause is a suspend, even when both clocks counted it", () => {
    const host = new Host();
    host.rawMs += 6000;
    host.step(6000);
    expect(host.causes).toEqual(["suspend"]);
  });
});

describe("recent eras", () => {
  test("an offset is given only where the raw clock ran through", () => {
    const host = new Host();
    host.run(25_000);
    host.step(-700);
    host.run(25_000);
    host.rawMs += 2000;
    host.wallMs += 2003;
    host.start();
    host.suspend(HOUR_MS);
    host.reboot(MINUTE_MS, 0, true);
    const eras = host.clock.recentEras;
    expect(eras.map((each) => each.nextOffsetMs)).toEqual([
      -700,
      3,
      undefined,
      undefined,
      undefined,
    ]);
    // The second was killed 5 s after its last save.
    expect(eras.slice(0, 2).map((each) => each.lastServedMs - each.startMs)).toEqual([
      25_000, 20_000,
    ]);
  });

  test.each([4, -4])("steering of %i ppm that was never saved gives no wrong order", (ppm) => {
    const host = new Host();
    const stamp = (byMs: number) => {
      const { era, timeMs } = host.clock.stamp()!;
      return { era, earliest: timeMs + byMs, latest: timeMs + byMs } as Stamp;
    };
    Object.assign(host, { isDiskFull: true, crystalPpm: ppm }).run(DAY_MS);
    const [early, late, muchEarlier] = [stamp(-50), stamp(50), stamp(-2000)];
    host.start();
    const verdictOn = (old: Stamp) =>
      compareAcrossEras(old, stamp(0), handoversOf(host.clock.recentEras));
    expect(verdictOn(early)).not.toBe("after");
    expect(verdictOn(late)).not.toBe("before");
    expect(verdictOn(muchEarlier)).toBe("before");
  });
});

describe("a stale date", () => {
  /** The gateway served for an hour, was off for ten minutes, and booted 50 minutes stale. */
  function staleHost(synchronised: boolean | null = false) {
    const host = new Host();
    host.run(HOUR_MS);
    host.reboot(10 * MINUTE_MS, -50 * MINUTE_MS, synchronised);
    return host;
  }
  const LOST_MS = DATE_MS + HOUR_MS;
  const TRUE_MS = LOST_MS + 10 * MINUTE_MS;

  function ask(host: Host, id: string, nowMs: number, { era = 1, repliedMs = LOST_MS } = {}) {
    const reading = (timeMs: number) => `${era},${timeMs * 1000},30000,30000`;
    host.clock.hear(id, `1,7,9,holdover,0,0,${reading(nowMs)},8,4000,${reading(repliedMs)}`);
    return host.clock.nowMs();
  }

  test.each([false, null])("is not served or steered toward, when synchronised is %s", (says) => {
    const host = staleHost(says);
    expect(host.clock.nowMs()).toBe(LOST_MS + 15_000);
    host.run(DAY_MS, 100);
    expect(host.clock.nowMs()).toBe(LOST_MS + 15_000 + DAY_MS);
    expect([host.clock.isDateConfirmed, host.causes]).toEqual([false, []]);
  });

  test.each<[string, (host: Host) => void]>([
    ["a host that boots synchronised", (host) => host.reboot(0, 0, true)],
    ["a host that becomes synchronised", (host) => ((host.synchronised = true), host.run(5000))],
    ["a step", (host) => host.step(-450)],
  ])("%s wins, and no board undoes that", (_, confirm) => {
    const host = staleHost();
    confirm(host);
    ask(host, "lamp", TRUE_MS);
    expect([host.clock.isDateConfirmed, host.leadMs]).toEqual([true, 0]);
  });

  test("a suspend confirms nothing", () => {
    const host = staleHost();
    const { leadMs } = host;
    host.suspend(HOUR_MS);
    expect([host.clock.isDateConfirmed, host.leadMs]).toEqual([false, leadMs]);
  });

  test("a restart of the gateway alone carries the time on exactly", () => {
    const host = staleHost();
    const { leadMs } = host;
    host.run(25_000);
    host.start();
    expect(host.leadMs).toBe(leadMs);
  });

  test("a board of the last era advances it, also after a second power cut", () => {
    expect(ask(staleHost(), "lamp", TRUE_MS)).toBe(TRUE_MS);
    const host = staleHost();
    host.reboot(0, 0, false);
    expect(ask(host, "lamp", TRUE_MS)).toBe(TRUE_MS);
  });

  test("a board advances it by no more than its holdover, and never from another date", () => {
    const startMs = staleHost().clock.nowMs();
    const fastMs = 5 * HOUR_MS;
    expect(ask(staleHost(), "a", TRUE_MS + fastMs, { repliedMs: LOST_MS + fastMs })).toBe(
      startMs + 10 * MINUTE_MS,
    );
    expect(ask(staleHost(), "a", TRUE_MS + 2 * DAY_MS)).toBe(startMs);
    const corrected = new Host();
    corrected.run(HOUR_MS);
    corrected.step(-2 * HOUR_MS);
    corrected.reboot(MINUTE_MS, 0, false);
    ask(corrected, "a", TRUE_MS);
    expect(corrected.leadMs).toBe(0);
  });

  test.each([
    ["bad", "a", "b"],
    ["a", "bad", "b"],
    ["a", "b", "bad"],
  ])("one faulty board is outvoted, in the order %s, %s, %s", (...ids) => {
    const host = staleHost();
    const toldMs = ids.map((id) => ask(host, id, TRUE_MS + (id === "bad" ? 20 * HOUR_MS : 0)));
    expect(toldMs.filter((_, index) => ids[index] !== "bad")).toEqual([TRUE_MS, TRUE_MS]);
    expect(host.clock.nowMs()).toBe(TRUE_MS);
  });

  test("a board that keeps asking from further ahead ends two eras at most", () => {
    const host = staleHost();
    for (let count = 0; count < 100; count++) ask(host, "bad", TRUE_MS + count * MINUTE_MS);
    expect(host.causes).toEqual(["boards", "boards"]);
    expect(ask(host, "lamp", TRUE_MS)).toBe(TRUE_MS);
  });

  test("where the raw clock ran through, no board of the last era knows better", () => {
    const host = new Host({ synchronised: false });
    host.run(HOUR_MS);
    host.start();
    expect(ask(host, "bad", LOST_MS + 20 * HOUR_MS)).toBe(LOST_MS);
    const restarted = staleHost();
    restarted.start();
    expect(ask(restarted, "lamp", TRUE_MS)).toBe(TRUE_MS);
  });

  test("boards cannot stop the time from being served on a full disk", () => {
    const host = staleHost();
    host.isDiskFull = true;
    ask(host, "lamp", TRUE_MS);
    expect(host.clock.stamp()?.era).toBe(2);
  });

  test("a step wins even if the gateway was held up around it", () => {
    const host = staleHost();
    host.rawMs += 6000;
    host.step(6000 + 50 * MINUTE_MS);
    expect([host.clock.isDateConfirmed, host.leadMs]).toEqual([true, 0]);
  });

  test("a bench with no time server starts from its wall clock, while that is later", () => {
    const host = new Host({ synchronised: false });
    host.run(HOUR_MS);
    host.reboot(5000, 0, false);
    expect([host.clock.isDateConfirmed, host.leadMs]).toEqual([false, 0]);
  });

  test("a host that cannot say is followed while nothing contradicts it", () => {
    const host = new Host({ synchronised: null, crystalPpm: 30 });
    host.run(DAY_MS);
    host.reboot(1000, -3000, null);
    host.run(DAY_MS);
    expect(host.clock.isDateConfirmed).toBeNull();
    expect(Math.abs(host.leadMs)).toBeLessThan(1);
  });
});
