import { pathToFileURL } from "node:url";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { writeReport } from "../../../sim/results/report/index.js";
import { recorded } from "../../sim/results/report/recorded.js";
import { CONNECT } from "../../sim/run.js";
import { scratchFolder } from "../../sim/scenario/scratch.js";
import { describeInBrowser } from "../../support/browser.js";
import { PATIENTLY } from "../../support/scratch.js";

const write = scratchFolder();
const app = (name: string, code: string) => write(`${name}.js`, `${CONNECT}\n${code}`);

async function reportOf(scenario: object): Promise<string> {
  const run = await recorded(scenario);
  expect(run.result.ok).toBe(false);
  const path = write("report.html", "");
  writeReport(path, [run]);
  return pathToFileURL(path).href;
}

const textOf = (locator: Locator) =>
  expect.poll(async () => (await locator.innerText()).replaceAll("\u00a0", " "), PATIENTLY);

describeInBrowser("the report of what apps did", (open) => {
  test("names the late lamp, and zooms down to single edges", async () => {
    const blink = app("blink", "clock.every(1000, function () { digitalPulse(D4, 1, 100); });");
    const { page, errors } = await open(
      await reportOf({
        duration: "40s",
        warmup: "20s",
        nodes: [{ id: "lamp", count: 4, app: blink }],
        faults: [{ at: "29900ms", kind: "stall", node: "lamp3", for: "400ms" }],
        expect: { pinSkew: { pin: "D4", max: "100ms" } },
      }),
    );
    const [closeUp, skew, edges] = await page.locator("#pins article").all();
    await textOf(closeUp).toMatch(/^lamp3 was (29|30)\d ms late on D4 at 30/);
    await textOf(skew).toMatch(/up to (29|30)\d ms, limit 100 ms/);
    await page.getByText("Zoom every chart here").click();
    await textOf(edges).toMatch(/In view: 24 edges/);
    const [area, errorArea] = await Promise.all(
      [edges, page.locator("#time")].map((each) => each.locator(".u-over").first().boundingBox()),
    );
    expect([area.x, area.width]).toEqual([errorArea.x, errorArea.width]);
    await edges.locator(".u-over").hover({ position: { x: area.width * 0.58, y: 5 } });
    await textOf(edges).toMatch(/lamp3 D4 rises at 30\.\d{6}s, (29|30)\d ms late/);
    await page.getByText("Zoom in").click({ clickCount: 14 });
    await textOf(page.locator(".range")).toMatch(/^30\.\d{5}s to 30\.\d{5}s/);
    expect(errors).toEqual([]);
  });

  test("lists lines by board, kind and range, with lost publishes marked", async () => {
    const probe = app(
      "probe",
      `var count = 0;
      clock.every(1000, function () { print("<b>", ++count); clock.publish("reading", "" + count); });`,
    );
    const { page, errors } = await open(
      await reportOf({
        duration: "60s",
        nodes: [{ id: "probe", count: 2, app: probe }],
        faults: [{ at: "30s", kind: "half-open", node: "probe2", for: "2s" }],
        expect: { published: { topic: "reading", min: 200 } },
      }),
    );
    const list = page.locator("#console ol");
    await textOf(list).toMatch(/probe1\s+print\s+<b> \d+/);
    await textOf(page.locator("#console .note")).toBe("Every line in this range is here.");
    await page.getByLabel("Lines of board").fill("probe2");
    for (const name of [/^Printed/, /^Published/]) await page.getByRole("button", { name }).click();
    await textOf(list).toMatch(/probe2\s+fault\s+half-open[^]*probe2\s+lost\s+reading \d+/);
    await textOf(list).not.toMatch(/probe1|print/);
    await list.locator("[data-kind=fault] button").click();
    await textOf(page.locator(".range")).toBe("25s to 35s");
    await page.getByText("Earlier").click({ clickCount: 3 });
    await textOf(list).not.toMatch(/lost/);
    expect(errors).toEqual([]);
  });

  test("shows a pool that fills, and a board that never rests", async () => {
    const grow =
      "var kept = []; setInterval(function () { kept.push(new Int16Array(600)); }, 300);";
    const work = "setInterval(function () { for (var i = 0; i < 500; i++) Math.sin(i); }, 1);";
    const { page, errors } = await open(
      await reportOf({
        duration: "12s",
        nodes: [
          { id: "hoarder", board: "ESP8266_4MB", app: app("grow", grow) },
          { id: "toiler", board: "ESP8266_4MB", app: app("work", work) },
        ],
      }),
    );
    const readout = page.locator("#load .readout");
    await textOf(readout).toMatch(/hoarder up to ([\d,]+) of \1 variables/);
    await textOf(readout).toMatch(/toiler up to [^;]* (99[.\d]*|100)% busy/);
    await page.locator("#load article").press("End");
    await textOf(readout).toMatch(/hoarder is off/);
    await textOf(page.locator("#boards tbody")).toMatch(/hoarder.*\s([\d,]+) of \1 variables/);
    await textOf(page.locator("#boards tbody")).toMatch(/toiler.*\s(9\d|100)\.\d%/);
    expect(errors).toEqual([]);
  });
});
