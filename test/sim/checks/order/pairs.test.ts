import { expect, onTestFinished, test, vi } from "vitest";
import { compareAcrossEras } from "../../../../firmware/core/order/eras.js";
import { EraClock } from "../../../../gateway/services/era-clock.js";
import { handoversOf } from "../../../../gateway/services/handovers.js";
import { TestBoard } from "../../../firmware/core/order/rig.js";
import type { OrderRecord } from "../../../../sim/checks/order/record.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { gossip } from "./gossip.js";

const SEEDS = Number(process.env.ORDER_SEEDS ?? 20);

/** For each event, a bit for every event in its past. It shares no code with the run's own check. */
function pastsOf(records: OrderRecord[]) {
  const pasts: { whole: bigint; remembered: bigint }[] = [];
  const lines = new Map<string, { last: OrderRecord; own: bigint }>();
  for (const record of records) {
    const { last, own = 0n } = lines.get(record.stamp.node) ?? {};
    const self = 1n << BigInt(record.id);
    const before = pasts[last?.id] ?? { whole: 0n, remembered: 0n };
    const heard = record.received ? pasts[record.received.id] : { whole: 0n, remembered: 0n };
    const kept = last?.boots === record.boots ? before.remembered : own;
    pasts[record.id] = {
      whole: self | before.whole | heard.whole,
      remembered: self | kept | heard.remembered,
    };
    lines.set(record.stamp.node, { last: record, own: own | self });
  }
  const bits = (set: bigint) => [...set.toString(2)].reverse().map((bit) => bit === "1");
  return pasts.map(({ whole, remembered }) => ({
    whole: bits(whole),
    remembered: bits(remembered),
  }));
}

test(
  `every pair of stamps agrees with the message graph, over ${SEEDS} seeds of chaos`,
  async () => {
    const order = new TestBoard("judge").order;
    const scenario = await gossip();
    const recentEras = vi.spyOn(EraClock.prototype, "recentEras", "get");
    onTestFinished(() => recentEras.mockRestore());
    const seen = {
      ordered: 0,
      concurrent: 0,
      forgotten: 0,
      timed: 0,
      timedAcrossEras: 0,
      observed: 0,
      causal: 0,
      events: 0,
    };
    for (let seed = 1; seed <= SEEDS; seed++) {
      const records: OrderRecord[] = [];
      const { violations } = simulate(scenario, {
        wantsPeak: false,
        seed,
        onOrder: (record) => records.push(record),
      });
      expect.soft(violations, `seed ${seed}`).toEqual([]);
      const names = records.map(({ stamp }) => `${stamp.node}@${stamp.lamport}`);
      expect(new Set(names).size, `seed ${seed}`).toBe(records.length);
      const pasts = pastsOf(records);
      const handovers = handoversOf(recentEras.mock.results.at(-1)?.value);
      recentEras.mockClear();
      for (const b of records) {
        const { whole, remembered } = pasts[b.id];
        seen.events++;
        if (b.received && b.label === undefined) seen.observed++;
        if (b.received && String(b.label).startsWith("news/")) seen.causal++;
        for (const a of records.slice(0, b.id)) {
          const said = order.compare(a.stamp, b.stamp);
          const isOneEra = a.stamp.era === b.stamp.era;
          const verdict = (isOneEra ? order.compareTime : compareAcrossEras)(
            a.stamp,
            b.stamp,
            handovers,
          );
          const time = a.isWaived || b.isWaived ? "unknown" : verdict;
          const isOrdered = said === "before";
          const holds =
            order.compare(b.stamp, a.stamp) === (isOrdered ? "after" : "concurrent") &&
            (isOrdered ? whole[a.id] : said === "concurrent" && !remembered[a.id]) &&
            (!whole[a.id] || a.stamp.lamport < b.stamp.lamport) &&
            (time === "unknown" || (time === "before" ? a.atMs < b.atMs : a.atMs > b.atMs));
          if (!holds) expect.fail(`seed ${seed}: ${said}, ${time}: ${JSON.stringify([a, b])}`);
          seen[isOrdered ? "ordered" : whole[a.id] ? "forgotten" : "concurrent"]++;
          if (time !== "unknown") seen[isOneEra ? "timed" : "timedAcrossEras"]++;
        }
      }
    }
    if (process.env.ORDER_SEEDS) console.log(seen);
    for (const [kind, count] of Object.entries(seen)) expect(count, kind).toBeGreaterThan(SEEDS);
  },
  120_000 + SEEDS * 1000,
);
