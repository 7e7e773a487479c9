import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.js";
import { serveFeed, textsOf } from "./dashboard-page.js";
import { PATIENTLY, runDemo } from "./demo-process.js";
import { diagnosis, NOW_MS, row, sample, snapshot } from "./fixtures.js";

/** For each chart, whether any pixel has the theme's colour for a series. */
function chartsShowing(page: Page, series: string) {
  return page.locator("#charts canvas").evaluateAll((canvases: HTMLCanvasElement[], name) => {
    const colour = getComputedStyle(document.body).getPropertyValue(`--${name}`);
    const wanted = colour.match(/\w\w/g).map((hex) => Number.parseInt(hex, 16));
    return canvases.map((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const isWanted = (at: number) => wanted.every((part, i) => Math.abs(data[at + i] - part) < 8);
      return data.some((_, at) => at % 4 === 0 && isWanted(at));
    });
  }, series);
}

describeInBrowser("the dashboard", (open) => {
  test("shows the demo's six boards, its faults, its stop, then the next demo", async () => {
    const demo = runDemo();
    const url = new URL(await demo.url());
    const { page, errors, origins } = await open(url.href);

    await textsOf(page, "tbody .badge").toEqual(Array(6).fill("synced"));
    for (const series of ["bound-fill", "measured", "truth"]) {
      await expect.poll(() => chartsShowing(page, series), PATIENTLY).toEqual(Array(6).fill(true));
    }
    await textsOf(page, ".tile .value").toContain("6 of 6");
    await textsOf(page, ".tile .value").toContainEqual(expect.stringMatching(/^≤\s\d/));
    await textsOf(page, ".troubled li, #notices p").toEqual([]);
    await textsOf(page, ".group tbody th").toEqual(["crystal-quiet-lua", "rc-quiet", "tcxo-wired"]);
    await textsOf(page, ".group td").toContainEqual(expect.stringMatching(/^stamp [1-9]/));
    await textsOf(page, ".holder .chip").toHaveLength(1);

    for (const name of ["Cut link: rc-quiet", "Heat: tcxo-wired", "Reboot: fork-weak-signal"]) {
      await page.getByRole("button", { name }).press("Enter");
    }
    await textsOf(page, ".troubled li").toContainEqual(
      expect.stringMatching(/^rc-quietofflinefor .* since .*Check its power/),
    );
    await textsOf(page, ".diagnosis .subject").toContain(
      "The oscillator is outside its ratingtcxo-wired",
    );
    await page.locator("#table").getByRole("link", { name: "fork-weak-signal" }).click();
    await textsOf(page, "#timeline .what").toContain("Booted");
    await textsOf(page, "#round-trips li").not.toEqual([]);
    const exported = await page.locator("#export-csv").getAttribute("href");
    const download = await fetch(new URL(exported, url));
    expect(download.headers.get("content-disposition")).toContain("fork-weak-signal.csv");
    await page.goBack();
    expect(errors).toEqual([]);

    await demo.interrupt();
    await textsOf(page, "#connection").toEqual(["Disconnected"]);
    await textsOf(page, "[role=alert]").toEqual([
      expect.stringContaining("figures below are from"),
    ]);

    runDemo("--boards", "1", "--http", url.port);
    await textsOf(page, "tbody .badge").toEqual(["synced"]);
    await textsOf(page, "#connection").toEqual(["Live"]);
    expect([...origins]).toEqual([url.origin]);
  });

  test("waits for a whole snapshot, explains an empty gateway, and notices one that falls silent", async () => {
    const first = snapshot({ hasMore: true });
    const feed = await serveFeed(first);
    const { page } = await open(feed.url);
    await textsOf(page, "main p").toEqual(["Loading… 0 boards so far"]);
    first.hasMore = false;
    await textsOf(page, "h2").toEqual(["No board has asked for the time yet"]);
    await textsOf(page, ".tile .value").toContain("Unsynchronised");
    feed.isSilent = true;
    await textsOf(page, "#connection").toEqual(["Disconnected"]);
  });

  test("names audit failures and clashes as text, and claims no truth for real boards", async () => {
    const id = "<img src=x>";
    const rows = [row(id, { auditFailures: 2 }), row("twin", { condition: "id clash" })];
    const first = snapshot({ rows, samples: [sample(id, NOW_MS - 1000)] });
    first.gateway.diagnoses = [diagnosis("shared-id", ["twin"]), diagnosis("wrong-bound", [id], 3)];
    const { page, errors } = await open((await serveFeed(first)).url);
    await textsOf(page, ".notice").toEqual([
      expect.stringMatching(/share an idtwin.*Cure: Build/),
      expect.stringContaining(`wrong bound${id}and 2 more`),
    ]);
    await textsOf(page, ".troubled a").toEqual(["twin"]);
    await textsOf(page, ".fault-buttons").toEqual([]);
    await textsOf(page, "h3").toEqual([id, "twin"]);
    await textsOf(page, "tbody .badge").toEqual(["synced", "id clash"]);
    await textsOf(page, "[data-series=truth]").toEqual([]);
    await expect.poll(() => chartsShowing(page, "bound"), PATIENTLY).toEqual([true, false]);
    expect(await page.locator("main img").count()).toBe(0);
    expect(errors).toEqual([]);
  });

  test("pages, sorts, filters and reads 10,000 boards by keyboard, at a phone's width", async () => {
    const rows = Array.from({ length: 10_000 }, (_, at) => row(`lamp${at}`, { boundMs: at }));
    const samples = [
      sample("lamp7777", NOW_MS - 30_000, { errorMs: -1 }),
      sample("lamp7777", NOW_MS, { errorMs: 1 }),
    ];
    const feed = await serveFeed(snapshot({ rows, samples }));
    const { page, errors } = await open(feed.url, { viewport: { width: 360, height: 740 } });
    const firstRow = "tbody tr:first-child th";

    await page.getByRole("button", { name: "Next page" }).press("Enter");
    await textsOf(page, firstRow).toEqual(["lamp12"]);
    expect(await page.locator("#charts canvas").count()).toBe(12);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

    await page.getByRole("button", { name: "Bound", exact: true }).press("Enter");
    await textsOf(page, firstRow).toEqual(["lamp9999"]);

    await page.keyboard.type("/lamp7777");
    await textsOf(page, "h3").toEqual(["lamp7777"]);
    await textsOf(page, ".figures .figure").toContain("+1.00\u00a0ms");
    await page.getByRole("article").press("Home");
    await textsOf(page, ".figures .figure").toContain("−1.00\u00a0ms");

    await page.reload();
    await textsOf(page, "h3").toEqual(["lamp7777"]);
    await page.goBack();
    await textsOf(page, firstRow).toEqual(["lamp12"]);

    await page.getByRole("searchbox").fill("nothing");
    await textsOf(page, "#no-match").toEqual(["No board matches “nothing”."]);
    expect(errors).toEqual([]);
  });
});
