import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PATIENTLY } from "../../support/scratch.js";
import { sabotaged } from "../../sim/run.js";
import { recorded } from "../../sim/results/report/recorded.js";
import { describeInBrowser } from "../../support/browser.js";
import { fileOf, textOf, topOf } from "./shown.js";

async function reportOfWires(duration: string): Promise<string> {
  const app = "sim/bundled/anomaly.js";
  const nodes = [
    { id: "press", app, config: { isBusy: true, commitWait: true } },
    { id: "gate", app, config: { commitWait: true } },
  ];
  return fileOf(await recorded({ duration, nodes, wires: [{ from: "press.D4", to: "gate.D5" }] }));
}

describeInBrowser("the report", (open) => {
  test("shows a failed run: its one-second peak, its marks, and a zoom to them", async () => {
    const blip = `var from = getTime();
      clock.now = function () {
        var age = getTime() - from, isWrong = clock.id === "lamp8" && age > 3000.5 && age < 3001.5;
        return isWrong ? real.now() + 400 : real.now();
      };`;
    const scenario = {
      duration: "2h",
      nodes: [{ id: "lamp", count: 8 }],
      faults: [{ at: "20min", kind: "outage", node: "lamp8", for: "5min" }],
      expect: { errorMax: "100ms" },
    };
    const { page, errors, origins } = await open(fileOf(await recorded(scenario, sabotaged(blip))));
    await textOf(page.locator(".verdict")).toMatch(/on lamp8 at 50min[^]*1 expectation missed/);
    await textOf(page.locator(".replay code")).toBe("driftlock sim lamps.yaml --seed 1");
    await textOf(page.locator("#expectations tbody")).toMatch(/Missed\s+errorMax/);
    await textOf(page.locator("#faults tbody")).toMatch(/20min\s+outage\s+for 5min\s+lamp8/);
    expect(await page.locator("#boards tbody tr").count()).toBe(8);

    const [worst, other] = await page.locator("#time article").all();
    await textOf(worst).toMatch(/^lamp8[^]*error .* to \+(399|40\d) ms/);
    for (const name of ["bound", "measured", "bad"]) await topOf(worst, name).toBeGreaterThan(0);
    for (const name of ["measured", "bad"]) await topOf(other, name).toBe(-1);
    const allan = page.locator("#stability article").first();
    for (const name of ["truth", "measured"]) await topOf(allan, name).toBeGreaterThan(0);
    await page.emulateMedia({ colorScheme: "dark" });
    for (const panel of [other, allan]) await topOf(panel, "truth").toBeGreaterThan(0);

    await page.locator("#violations .link").first().click();
    await textOf(page.locator(".range")).toMatch(/^49min.* to 51min/);
    await page.getByText("Whole run").click();
    const { x, y, width } = await worst.locator(".u-over").boundingBox();
    await page.mouse.move(x + width * 0.52, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.77, y + 20);
    await page.mouse.up();
    await textOf(page.locator(".range")).toMatch(/^1h 2min.* to 1h 32min/);
    await textOf(worst).not.toMatch(/(399|40\d) ms/);
    await worst.press("Home");
    await textOf(worst.locator(".readout")).toMatch(/^1h 2min.* \(synced\)/);
    await page.getByLabel("Filter by id").fill("P3");
    await textOf(page.locator("#time h3")).toBe("lamp3");
    expect(errors).toEqual([]);
    expect([...origins].filter((origin) => origin.startsWith("http"))).toEqual([]);
  });

  test("a peak of one slot in thousands reaches the top of its chart", async () => {
    const run = await recorded({ duration: "4h", nodes: [{ id: "a" }] });
    run.recording.boards[0].timeline.errorHighMs[7777] = 5000;
    const { page } = await open(fileOf(run));
    await topOf(page.locator("#time article"), "truth").toSatisfy((top) => top > 0 && top < 0.15);
  });

  test("holds several runs, and keeps users' text as text", async () => {
    const text = "</script><!--<script><img src=x> $& \u2028 &amp;";
    const passed = await recorded({ duration: "500ms", nodes: [{ id: "a" }] });
    const violations = [{ promise: "app" as const, node: "a", atS: 0, message: text }];
    const result = { ...passed.result, ok: false, violations };
    const failed = { ...passed, name: text, replay: text, result };
    const bare = { ...passed, name: "bare.yaml", recording: undefined };
    const { page, errors } = await open(fileOf(passed, failed, bare));
    await textOf(page.locator(".masthead .badge")).toBe("1 of 3 runs failed");
    for (const selector of ["#runs .link", ".replay code", "#violations td.wraps"]) {
      expect(await page.locator(selector).first().textContent()).toBe(text);
    }
    expect(await page.locator("img").count()).toBe(0);
    await page.getByRole("button", { name: "lamps.yaml" }).click();
    await textOf(page.locator(".verdict h2")).toBe("Passed: every promise held");
    await page.getByRole("button", { name: "bare.yaml" }).click();
    await textOf(page.locator(".verdict")).toContain("charts are not in this file");
    expect(errors).toEqual([]);
  });

  test("counts anomalies, draws wires, and exports the events as they were stamped", async () => {
    const { page, errors } = await open(await reportOfWires("17500ms"));
    expect(await page.locator("#anomalies tbody").innerText()).toMatch(
      /Lamport order\s+0\s+3\s+0[^]*Physical bounds\s+3\s+0\s+0/,
    );
    const text = () => expect.poll(() => page.locator("#order").innerText(), PATIENTLY);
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

  test("says which of a long run's events it leaves out", async () => {
    const { page } = await open(await reportOfWires("2h"));
    expect(await page.locator("#order").innerText()).toMatch(
      /hold [\d,]+ of 10,07\d events: those from 1h.* up to the end of the run/,
    );
  });
});
