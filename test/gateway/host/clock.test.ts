import { pino } from "pino";
import { expect, test } from "vitest";
import { reserveEra } from "../../../gateway/data-folder/era-store.js";
import { HostClock } from "../../../gateway/host/clock.js";
import { parseRequest } from "../../../gateway/services/messages.js";
import { scratchFolder } from "../../support/scratch.js";
import { reading, request } from "../wire-samples.js";

test("a node that has an era of a lost run shows, once, that the folder went back", async () => {
  const dataDir = scratchFolder();
  const knownEra = reserveEra(dataDir, 500);
  const lines: string[] = [];
  const clock = new HostClock(dataDir, pino({}, { write: (line) => lines.push(line) }));
  // On a synchronised host a lost run's eras lie below this run's, and otherwise may lie above.
  const lostEra = clock.era > knownEra + 1 ? clock.era - 1 : clock.era + 1;
  for (const [id, era] of [
    ["old", knownEra],
    ["new", clock.era],
    ["witness", lostEra],
    ["second", clock.era + 5],
  ] as const) {
    clock.hear(id, parseRequest(request({ atSend: reading(era, clock.nowMs(), 5) })));
  }
  await clock.close();
  const warnings = lines.filter((line) => line.includes("the folder has gone back"));
  expect(warnings.map((line) => JSON.parse(line))).toMatchObject([{ id: "witness", era: lostEra }]);
});
