import { expect, onTestFinished, test } from "vitest";
import { startThread } from "../../gateway/sqlite/thread.js";

const NO_NEWS = { sampleIds: [], samples: [], events: [], rows: [], removedIds: [] };

test("a thread that is never called never starts, so nothing can end it in mid-load", async () => {
  const pool = startThread("#history-worker");
  onTestFinished(() => pool.destroy());
  expect(pool.threads).toEqual([]);

  await pool.run(NO_NEWS, { name: "take" });
  const [first] = pool.threads;
  // It holds the open file, so it must outlast a pause.
  await new Promise((resolve) => setTimeout(resolve, 20));
  await pool.run(NO_NEWS, { name: "take" });
  expect(pool.threads.map(({ threadId }) => threadId)).toEqual([first.threadId]);
});
