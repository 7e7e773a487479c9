/** The history filled with stamped events until the oldest go: what it holds, and how fast it answers. */
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HistoryStore } from "../../gateway/history/store.js";
import type { EventSearch, StoredEvent } from "../../gateway/services/events/event.js";
import { coneOf } from "../../gateway/services/events/graph.js";
import { makeHistory } from "./history.js";

const EVENTS_PER_WRITE = 10_000;
const REBOOT_CHANCE = 0.0001;

function timeMs(work: () => unknown): number {
  const startedMs = performance.now();
  work();
  return performance.now() - startedMs;
}

export function measureFullStore(): Record<string, number> {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  const path = join(folder, "history.sqlite");
  const store = new HistoryStore();
  const { stamped } = store;
  try {
    store.open(path);
    const nodes = Array.from({ length: 8 }, (_, at) => `board-${at}`);
    const startedCpu = process.cpuUsage();
    for (const { stamp, payload } of makeHistory({
      nodes,
      count: Infinity,
      rebootChance: REBOOT_CHANCE,
    })) {
      stamped.take([stamp.node, payload], 0);
      if (stamped.end % EVENTS_PER_WRITE === 0) store.write(0);
      if (stamped.evicted > 0) break;
    }
    const { user, system } = process.cpuUsage(startedCpu);
    const middle = stamped.at(stamped.end / 2) as StoredEvent;
    const searchMs = (filter: Partial<EventSearch>): number =>
      timeMs(() => stamped.window({ sort: "time", take: "newest", limit: 100, ...filter }));
    return {
      "events held": stamped.end - stamped.evicted,
      "file, MiB": statSync(path).size / 2 ** 20,
      "CPU to make and store one, µs": (user + system) / stamped.end,
      "find by time, ms": searchMs({ untilMs: middle.atMs }),
      "find by board, ms": searchMs({ nodes: [nodes[0]] }),
      "find a label that none has, ms": searchMs({ label: "none" }),
      "past and future of one, ms": timeMs(() => coneOf(stamped.graph, middle)),
    };
  } finally {
    store.close();
    rmSync(folder, { recursive: true });
  }
}
