import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { HistoryStore } from "../../../gateway/history/store.js";
import type { EventSearch } from "../../../gateway/services/events/event.js";
import { coneOf, relationsTo } from "../../../gateway/services/events/graph.js";
import { scratchFolder } from "../../support/scratch.js";

export const ARRIVAL_MS = 777;

/** A history file, for its stamped events. */
export function openEvents({ bytesMax, file }: { bytesMax?: number; file?: Buffer } = {}) {
  const path = join(scratchFolder(), "history.sqlite");
  if (file) writeFileSync(path, file);
  const store = new HistoryStore(undefined, undefined, bytesMax);
  const rows = store.open(path);
  onTestFinished(() => store.close());
  const { stamped } = store;
  const all = (search: Partial<EventSearch> = {}) =>
    stamped.window({ sort: "arrival", take: "oldest", limit: 1e6, ...search }).events;
  const take = (node: string, payload: string) => stamped.take([node, payload], ARRIVAL_MS);
  return {
    ...{ store, rows, take, all },
    /** The fields of a report, after its format. */
    report: (...fields) => take(fields[0].node, JSON.stringify([1, ...fields])),
    labels: (search?: Partial<EventSearch>) => all(search).map(({ label }) => label),
    restart(isCrash = false) {
      if (!isCrash) store.write(0, true);
      store.close();
      store.open(path);
    },
    /** How the event with one label stands to that with another. */
    order(...labels: string[]) {
      const [a, b] = labels.map((wanted) => all().find(({ label }) => label === wanted));
      return relationsTo(b, coneOf(stamped.graph, b))(a);
    },
  };
}
