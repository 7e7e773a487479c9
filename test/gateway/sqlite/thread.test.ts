import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { RowFile } from "../../../gateway/sqlite/row-file.js";
import { Thread } from "../../../gateway/sqlite/thread.js";
import { scratchFolder } from "../../support/scratch.js";

test("a thread that is stopped while it loads first answers every call, in order", async () => {
  const path = join(scratchFolder(), "groups.sqlite");
  const thread = new Thread<RowFile>("#row-file");
  const answers = Promise.all([
    thread.call("open", path),
    thread.call("write", [["key", "1"]]),
    thread.call("close"),
    thread.call("open", path),
    thread.call("close"),
  ]);
  await thread.stop();
  expect(await answers).toEqual([[], undefined, undefined, [["key", "1"]], undefined]);
});

test("a thread keeps its file through a pause, and SQLite's errors keep their words", async () => {
  const path = join(scratchFolder(), "groups.sqlite");
  const thread = new Thread<RowFile>("#row-file");
  onTestFinished(() => thread.stop());
  await thread.call("open", path);
  await new Promise((resolve) => setTimeout(resolve, 20));
  await expect(thread.call("write", [["key", null]])).rejects.toThrow("NOT NULL constraint");
});
