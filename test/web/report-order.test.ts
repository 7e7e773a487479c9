import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { writeReport } from "../../sim/report/index.js";
import { recorded } from "../sim/report/recorded.js";
import { describeInBrowser } from "../support/browser.js";

const folder = mkdtempSync(join(tmpdir(), "driftlock-order-"));
afterAll(() => rmSync(folder, { recursive: true }));

async function reportOf(duration: string): Promise<string> {
  const app = "sim/bundled/anomaly.js";
  const nodes = [
    { id: "press", app, config: { isBusy: true, commitWait: true } },
    { id: "gate", app, config: { commitWait: true } },
  ];
  const path = join(folder, `${duration}.html`);
  writeReport(path, [
    await recorded({ duration, nodes, wires: [{ from: "press.D4", to: "gate.D5" }] }),
  ]);
  return pathToFileURL(path).href;
}

describeInBrowser("the report's order of events", (open) => {
  test("counts anomalies, draws wires, and exports the events as they were stamped", async () => {
    const { page, errors } = await open(await reportOf("18s"));
    expect(await page.locator("#anomalies tbody").innerText()).toMatch(
      /Lamport order\s+0\s+3\s+0[^]*Physical bounds\s+3\s+0\s+0/,
    );
    const text = () => expect.poll(() => page.locator("#order").innerText(), { timeout: 20_000 });
    await page.getByLabel("Show all events").click();
    await text().toMatch(/23 of 23 events in view/);
    await page.locator("#order input").fill("gate");
    await page.locator("#order canvas").press("ArrowRight");
    await text().toMatch(/gate opened.*press\.D4 → gate\.D5/);

    const exported = async (title: string) => {
      const download = page.waitForEvent("download");
      await page.getByLabel(`Export as ${title}`).click();
      return readFileSync(await (await download).path(), "utf8");
    };
    const events = (await exported("JSON Lines"))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(events.map(({ kind }) => kind)).toEqual(Array(23).fill("local"));
    expect(await exported("ShiViz")).toContain('gate {"gate":3}\nlocal "gate opened" (Lamport 3)');
    expect(errors).toEqual([]);
  });

  test("says what a long run leaves out", async () => {
    const { page } = await open(await reportOf("2h"));
    expect(await page.locator("#order").innerText()).toMatch(
      /hold [\d,]+ of 10,07\d events: those from 1h.* up to the end of the run/,
    );
  });
});
