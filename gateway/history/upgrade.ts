import type { OwnedFile } from "../sqlite/owned-file.js";
import { unseal } from "../sqlite/checked.js";
import { FIRST_PASS, PASSES_SCHEMA } from "./passes.js";
import { EARLY_SAMPLE_WIDTH, recordsOf, unpack } from "./summary.js";

/** Format 1 knew no passes, so all that it holds becomes the first. No row is rewritten. */
export function addPasses(file: OwnedFile): void {
  const column = `pass INTEGER NOT NULL DEFAULT ${FIRST_PASS}`;
  file.execute(`ALTER TABLE batches ADD ${column}; ALTER TABLE events ADD ${column}`);
  file.execute(PASSES_SCHEMA);
  const [[fromMs, lastMs]] = file.select<[number | null, number]>(
    "SELECT min(ms), max(ms) FROM (SELECT start_ms AS ms FROM batches UNION ALL SELECT at_ms FROM events)",
  );
  if (fromMs === null) return;
  const newestSamples = file.select<[number, Buffer]>(
    `SELECT start_ms, data FROM series JOIN batches USING (batch) WHERE batch =
      (SELECT batch FROM batches WHERE tier = 0 ORDER BY start_ms DESC, batch DESC LIMIT 1)`,
  );
  const toMs = newestSamples
    .flatMap(([startMs, data]) => [
      ...recordsOf(unpack(unseal(data), EARLY_SAMPLE_WIDTH, startMs), EARLY_SAMPLE_WIDTH),
    ])
    .reduce((latestMs, [atMs]) => Math.max(latestMs, atMs), lastMs);
  file.prepare("INSERT INTO stretches VALUES (0, ?, ?, ?)").run(FIRST_PASS, fromMs, toMs);
}

/** Format 3 stored no error bounds. Its batches are marked, and no row is rewritten. */
export function markEarlyBatches(file: OwnedFile): void {
  file.execute("ALTER TABLE batches ADD is_early INTEGER NOT NULL DEFAULT 1");
}
