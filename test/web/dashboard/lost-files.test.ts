import { expect, test } from "vitest";
import { storageNotices } from "../../../web/dashboard/summary.js";
import { snapshot } from "../fixtures.js";

test("a lost file has a notice, with the way on", () => {
  const { gateway } = snapshot({});
  expect(storageNotices(gateway)).toEqual([]);
  expect(storageNotices({ ...gateway, lostFiles: ["groups.sqlite"] })).toEqual([
    expect.stringMatching(/^groups.sqlite was emptied or deleted.*restore --accept-loss$/),
  ]);
});
