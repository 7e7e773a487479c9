import { Writable } from "node:stream";
import { expect, test } from "vitest";
import { Feed } from "../../../gateway/http/feed.js";

test("a page outlasts an update of every row, and is dropped if it then reads nothing", async () => {
  const rows = Array.from({ length: 10_000 }, (_, at) => ({ id: `${at}`.padEnd(600) }));
  const feed = new Feed(
    () => ({}),
    () => rows,
    () => [],
  );
  let isReading = true;
  const page = new Writable({ write: (_chunk, _encoding, done) => isReading && done() });
  await feed.attach(page);
  isReading = false;
  const flush = (changed) => feed.flush({ rows: changed, removedIds: [], groups: [] });

  flush(rows);
  flush([]);
  expect(page.destroyed).toBe(false);
  for (let count = 0; count < 3; count++) flush(rows);
  expect(page.destroyed).toBe(true);
});
