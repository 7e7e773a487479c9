import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { writeReport } from "../../../../sim/results/report/index.js";
import { recorded } from "../../results/report/recorded.js";
import { describeInBrowser } from "../../../support/browser.js";
import { temporaryFolder } from "../../../support/espruino.js";

describeInBrowser("the report of a peer group", (open) => {
  test("shows the skew beside ε, and the verdict on μ", async () => {
    const peer = { topology: "ring", influence: "1us" };
    const run = await recorded({
      sync: "peer",
      peer,
      duration: "3min",
      nodes: [{ id: "n", count: 4 }],
    });
    const path = join(temporaryFolder(), "report.html");
    writeReport(path, [run]);
    const { page, errors } = await open(pathToFileURL(path).href);
    const text = await page.locator("#peers tbody").innerText();
    expect(text).toMatch(new RegExp(`skew\\s+${run.result.peers.skewMs.toFixed(3)} ms.*within ε`));
    expect(text).toMatch(new RegExp(`ε\\s+${run.result.peers.epsilonMs.toFixed(3)} ms`));
    expect(text).toContain("ε/(1−κ) > μ");
    expect(errors).toEqual([]);
  });
});
