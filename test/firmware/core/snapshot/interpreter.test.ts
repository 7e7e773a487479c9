import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../../../toolchain/package-path.js";
import { describeOnEspruino, startEspruino } from "../../../support/espruino.js";
import { buildForGateway } from "../../../support/real-boards.js";

describeOnEspruino("three real interpreters with the real gateway", () => {
  test("account for all the money in each cut, some of it in flight", async () => {
    const app = readFileSync(packagePath("sim/bundled/bank.js"), "utf8");
    const ids = ["branch1", "branch2", "branch3"];
    const scripts = await buildForGateway(app.replace("clock.config.periodMs", "250"), ids);
    const boards = scripts.map((script) => startEspruino(script));
    const lines = () => boards.flatMap((board) => board.lines());
    // The app throws instead of printing a cut that does not add up.
    const cuts = () => lines().filter((line) => /^{"total":(29\d|300),"inFlight":[1-9]/.test(line));
    await expect.poll(() => cuts().length, { timeout: 40_000 }).toBeGreaterThanOrEqual(5);
    expect(lines().filter((line) => /Uncaught|conserved/.test(line))).toEqual([]);
  });
});
