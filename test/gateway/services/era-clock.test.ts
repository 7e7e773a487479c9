import { describe, expect, test } from "vitest";
import { compareAcrossEras } from "../../../firmware/core/order/eras.js";
import type { Stamp } from "../../../firmware/core/order-api.js";
import type { ClockMemory } from "../../../gateway/services/clock-memory.js";
import { EraClock } from "../../../gateway/services/era-clock.js";
import { ERA_GAP_MAX } from "../../../gateway/services/era-numbers.js";
import { handoversOf } from "../../../gateway/services/handovers.js";
import { parseRequest } from "../../../gateway/services/messages.js";
import { Random } from "../../../sim/physics/random.js";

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
  era = 0;
  random = Random.fromSeed(1);
  causes: string[] = [];
  clock!: EraClock;
  /** The wall clock, less `DATE_MS`. */
  wallMs = 0;
  #unslewedMs = 0;
  #run = 0;

  constructor(settings: Partial<Host> = {}) {
    Object.assign(this, settings).start();
  }

  read = () => ({ rawMs: this.rawMs, wallMs: DATE_MS + this.wallMs });
  readExactly = this.read;
  rawRun = () => String(this.#run);
  save = (memory: ClockMemory) => void (this.isDiskFull || (this.memory = memory));
  randomBelow = (count: number) => this.random.below(count);
  reserveEra = (least: number, cause: string) => {
    if (this.isDiskFull) return undefined;
    if (cause !== "start") this.causes.push(cause);
    return (this.era = least);
  };
  daemon = () => ({
    synchronised: this.synchronised,
    errorMs: this.synchronised && this.statesError ? 10 + this.#unslewedMs : null,
  });

  start() {
    this.clock = new EraClock(this, this.era, this.memory);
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
    const { era } = host.clock;
    host.isDiskFull = true;
    host.run(20 * MINUTE_MS, 500);
    host.run(10 * MINUTE_MS);
    expect(host.clock.stamp()?.era).toBe(era);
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
    Object.assign(host, { isDiskFull: false }).start();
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

  function ask(
    host: Host,
    id: string,
    nowMs: number,
    { era = host.clock.recentEras[0].era, repliedMs = LOST_MS, arrived = undefined } = {},
  ) {
    const reading = (timeMs: number) => `${era},${timeMs * 1000},30000,30000`;
    host.clock.hear(
      id,
      parseRequest(`1,7,9,holdover,0,0,${reading(nowMs)},8,4000,${reading(repliedMs)}`)!,
      arrived,
    );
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

  test("a request that has waited at the gateway counts as of its arrival", () => {
    const host = staleHost();
    const arrived = host.clock.stamp();
    host.run(5000);
    expect(ask(host, "lamp", TRUE_MS, { arrived })).toBe(TRUE_MS + 5000);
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
    const { era } = host.clock;
    host.isDiskFull = true;
    ask(host, "lamp", TRUE_MS);
    ask(host, "lamp", TRUE_MS, { era: era + 5 });
    expect(host.clock.stamp()?.era).toBe(era);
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

describe("a data folder that has gone back", () => {
  /** The backup is an hour old. The lost runs went on for 30 days, through restarts and a step. */
  function restoredHost(synchronised: boolean | null, staleMs: number, seed = 1) {
    const host = new Host({ random: Random.fromSeed(seed) });
    const stamp = () => {
      const { era, timeMs } = host.clock.stamp()!;
      return { era, earliest: timeMs, latest: timeMs } as Stamp;
    };
    const stamps = [stamp()];
    host.run(MINUTE_MS);
    const backup = structuredClone({ era: host.era, memory: host.memory });
    for (const change of [
      () => host.run(MINUTE_MS),
      () => host.reboot(DAY_MS, 0, false),
      () => host.step(-HOUR_MS),
      () => host.reboot(29 * DAY_MS, 0, true),
    ]) {
      change();
      stamps.push(stamp());
    }
    const lostEra = host.era;
    Object.assign(host, backup).reboot(HOUR_MS, -staleMs, synchronised);
    return { host, backupEra: backup.era, lostEra, stamps, stamp };
  }

  function show(host: Host, id: string, era: number) {
    host.clock.hear(id, parseRequest(`1,7,9,holdover,0,0,${era},1000,30,30,0,0,0,0,0,0`)!);
    return host.clock.era;
  }

  test("on a synchronised host, the first era is above every lost one", () => {
    const { host, lostEra } = restoredHost(true, 0);
    expect(host.clock.era).toBeGreaterThan(lostEra);
  });

  test.each<[string, number, (host: Host, lostEra: number) => void]>([
    ["the clock is set", 365 * DAY_MS, (host) => host.step(365 * DAY_MS)],
    ["a right date is confirmed", 0, (host) => ((host.synchronised = true), host.run(5000))],
    ["one node shows its own", 365 * DAY_MS, (host, lostEra) => show(host, "lamp", lostEra)],
    ["one node shows its own in 1970", DATE_MS, (host, lostEra) => show(host, "lamp", lostEra)],
  ])("eras pass the backup's at once, and the lost ones when %s", (_, staleMs, learn) => {
    const { host, backupEra, lostEra } = restoredHost(false, staleMs);
    expect(host.clock.era).toBeGreaterThan(backupEra);
    expect(host.clock.era).toBeLessThan(lostEra);
    learn(host, lostEra);
    expect(host.clock.era).toBeGreaterThan(lostEra);
  });

  test("a node's era moves the number, and not the time", () => {
    const { host, lostEra } = restoredHost(false, 365 * DAY_MS);
    const nowMs = host.clock.nowMs();
    show(host, "lamp", lostEra);
    expect([host.causes.at(-1), host.clock.nowMs()]).toEqual(["lost-era", nowMs]);
  });

  test("no stamp from before the restore is put after one from since", () => {
    const { host, lostEra, stamps, stamp } = restoredHost(false, 365 * DAY_MS);
    const later = [stamp()];
    show(host, "lamp", lostEra);
    later.push(stamp());
    const handovers = handoversOf(host.clock.recentEras);
    const verdicts = later.flatMap((b) => stamps.map((a) => compareAcrossEras(a, b, handovers)));
    expect(new Set(verdicts)).toEqual(new Set(["before", "unknown"]));
  });

  test.each([false, null])(
    "new folders on one date share no era, if synchronised is %s",
    (says) => {
      const eras = Array.from({ length: 100 }, (_, seed) => {
        const host = new Host({ synchronised: says, random: Random.fromSeed(seed) });
        const first = host.clock.era;
        host.step(HOUR_MS);
        return [first, host.clock.era];
      });
      expect(new Set(eras.flat()).size).toBe(200);
    },
  );

  test.each([true, false])(
    "a faulty node cannot use up the numbers, if synchronised is %s",
    (says) => {
      const host = new Host({ synchronised: says });
      for (let start = 0; start < 100; start++) {
        host.causes = [];
        for (let era = 9e15; era > host.clock.era; era = Math.floor(era * 0.99))
          show(host, "bad", era);
        for (let count = 0; count < 10; count++) show(host, "bad", host.clock.era + 1);
        expect(host.causes.length).toBeLessThanOrEqual(2);
        const soundEra = host.clock.era + 1;
        host.start();
        expect(show(host, "lamp", soundEra + ERA_GAP_MAX)).toBeGreaterThan(soundEra + ERA_GAP_MAX);
      }
      expect(host.clock.era).toBeLessThan(says ? 2e11 : 1e12);
    },
  );

  test("an era from far past a synchronised date needs a second node", () => {
    const host = new Host();
    const { era } = host.clock;
    const farEra = era + 3650 * DAY_MS;
    expect([show(host, "a", farEra), show(host, "a", farEra), show(host, "b", farEra + 1)]).toEqual(
      [era, era, era],
    );
    expect(show(host, "c", farEra)).toBeGreaterThan(farEra);
    for (const id of ["a", "b"]) expect(show(host, id, 9e15)).toBeLessThan(1e12);
  });

  test("a date far in the future leaves eras below today's time, as older boards need", () => {
    const host = new Host();
    host.step(150 * 365 * DAY_MS);
    host.step(-150 * 365 * DAY_MS);
    expect(host.clock.era).toBeLessThan(Date.UTC(2020, 0));
  });
});
