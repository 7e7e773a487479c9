import { writeFile } from "node:fs/promises";
import { expect, test, vi } from "vitest";
import { loadClockMemory, saveClockMemory } from "../../../gateway/data-folder/era-store.js";
import { scratchFolder } from "../../support/scratch.js";

vi.mock("node:fs/promises", { spy: true });

const servedUntil = (servedMsMax: number) => ({
  ...{ eras: [], servedMsMax, datedEra: 1 },
  ...{ rawRun: "boot", rawMs: 0, ratePpm: 0, hostRatePpm: 0 },
});

test("the last time served is saved though the disk has no room for a new file", async () => {
  const dataDir = scratchFolder();
  await saveClockMemory(dataDir, servedUntil(1000.123456));
  vi.mocked(writeFile).mockRejectedValueOnce(Object.assign(new Error("full"), { code: "ENOSPC" }));
  await saveClockMemory(dataDir, servedUntil(2000));
  expect(loadClockMemory(dataDir)).toMatchObject(servedUntil(2000));
});
