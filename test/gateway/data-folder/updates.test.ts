import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  findUpdateKey,
  issueCredentials,
  issueUpdateKey,
  revokeCredentials,
} from "../../../gateway/data-folder/credentials.js";
import { nextUpdateCounter } from "../../../gateway/data-folder/update-counter.js";
import { scratchFolder } from "../../support/scratch.js";

const TODAY_MS = Date.UTC(2027, 0, 1);

test("a key belongs to one board, one folder and one issue of its login", () => {
  const [data, other] = [scratchFolder(), scratchFolder()];
  const key = issueUpdateKey(data, "lamp");
  expect(key).toMatch(/^[0-9a-f]{32}$/);
  expect(findUpdateKey(data, "lamp")).toBe(key);
  const others = [
    issueCredentials(data, "lamp").password,
    issueUpdateKey(data, "door"),
    issueUpdateKey(other, "lamp"),
  ];
  revokeCredentials(data, "lamp");
  expect(findUpdateKey(data, "lamp")).toBeUndefined();
  expect([...others, issueUpdateKey(data, "lamp")]).not.toContain(key);
});

test("to look for a key makes no folder", () => {
  const data = join(scratchFolder(), "absent");
  expect(findUpdateKey(data, "lamp")).toBeUndefined();
  expect(existsSync(data)).toBe(false);
});

test("the counter rises through a stale date, and from a restored folder", () => {
  const [data, copy] = [scratchFolder(), scratchFolder()];
  const first = nextUpdateCounter(data, 0, TODAY_MS);
  cpSync(data, copy, { recursive: true });
  const second = nextUpdateCounter(data, 0, 0);
  const third = nextUpdateCounter(data, 0, TODAY_MS + 60_000);
  expect([second, third]).toEqual([first + 1, first + 60]);
  expect(nextUpdateCounter(copy, third, 0)).toBe(third + 1);
  rmSync(copy, { recursive: true });
  expect(nextUpdateCounter(copy, 0, TODAY_MS + 120_000)).toBeGreaterThan(third + 1);
});

test("a date far ahead leaves the counter within a board's integer", () => {
  expect(nextUpdateCounter(scratchFolder(), 0, Date.UTC(2200, 0))).toBe(2 ** 30);
});
