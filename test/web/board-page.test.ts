import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.js";
import { serveFeed, textsOf } from "./dashboard-page.js";
import { PATIENTLY } from "./demo-process.js";
import { diagnosis, NOW_MS, row, snapshot, stored, storedPoint } from "./fixtures.js";

const ago = (seconds: number) => NOW_MS - seconds * 1000;
const PAST = stored({
  conditionAtStart: "synced",
  points: [290, 280, 270, 100, 90].map((seconds) => storedPoint(ago(seconds))),
  roundTrips: [0, 3, 0, 1, 0].map((count, at) => ({ fromMs: at, toMs: at + 1, count })),
  timeline: [
    { atMs: ago(260), kind: "condition", condition: "offline" },
    { atMs: ago(111), kind: "boot" },
    { atMs: ago(110), kind: "condition", condition: "fault" },
    { atMs: ago(105), kind: "step", byMs: -2500 },
  ],
});

describeInBrowser("a board's page", (open) => {
  test("tells its past and its diagnoses as text, and a sleeper goes overdue", async () => {
    const id = "<img src=x>&#";
    const asleep = { online: false, asleepUntilMs: NOW_MS, diagnoses: ["congested"] };
    const first = snapshot({ rows: [row(id, { ...asleep, condition: "asleep" })] });
    first.gateway.diagnoses = [diagnosis("congested", [id]), diagnosis("power-save", ["other"])];
    const feed = Object.assign(await serveFeed(first), { history: PAST });
    const options = { viewport: { width: 360, height: 740 }, timezoneId: "UTC" };
    const { page, errors } = await open(feed.url, options);
    await page.locator("#table a").press("Enter");

    await textsOf(page, "h2:focus").toEqual([id]);
    await textsOf(page, "#timeline .what").toEqual([
      ...["Stepped its clock by a measured −2.50\u00a0s", "Fault", "Booted", "Offline"],
    ]);
    await textsOf(page, ".stretch").toEqual(["synced", "offline", "fault", "asleep"]);
    await textsOf(page, "#round-trips li > :last-child").toEqual(["75%", "0%", "25%"]);
    await textsOf(page, "#drift-panel .readout").toEqual(["+11.4\u00a0ppm"]);
    await textsOf(page, ".diagnosis strong").toEqual(["The link is congested"]);
    await textsOf(page, "[data-series=truth], .fault-buttons").toEqual([]);
    await textsOf(page, "#board-why").toEqual(["It is due to wake at 00:00:00."]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

    feed.rows = [row(id, { ...asleep, condition: "overdue" })];
    await textsOf(page, "#board-badge").toEqual(["overdue"]);
    expect(feed.historyQueries.at(-1).id).toBe(id);
    expect(await page.locator("main img").count()).toBe(0);
    expect(errors).toEqual([]);
  });

  test("zooms by drag and by button, and Back and a reload keep the view", async () => {
    const feed = Object.assign(await serveFeed(snapshot({ rows: [row("lamp")] })), {
      history: PAST,
    });
    const { page, errors } = await open(`${feed.url}#board=lamp&range=15m`);
    const askedMinutes = () =>
      expect.poll(() => {
        const { from, to } = feed.historyQueries.at(-1) ?? {};
        return Math.round((Number(to) - Number(from)) / 60_000);
      }, PATIENTLY);
    await textsOf(page, "#timeline .what").toHaveLength(4);
    await askedMinutes().toBe(15);

    const { x, y, width } = await page.locator("#error-panel .u-over").boundingBox();
    await page.mouse.move(x + width * 0.6, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.2, y + 20);
    await page.mouse.up();
    await askedMinutes().toBe(6);
    await textsOf(page, "#no-timeline").toEqual(["Nothing happened in this time range"]);
    await page.getByRole("button", { name: "Narrow" }).press("Enter");
    await askedMinutes().toBe(3);
    await page.reload();
    await textsOf(page, "#pause[aria-pressed=true]").toHaveLength(1);
    const { from } = feed.historyQueries.at(-1);
    expect(await page.locator("#export-trace").getAttribute("href")).toContain(`from=${from}`);
    await page.goBack();
    await askedMinutes().toBe(6);
    await page.goBack();
    await askedMinutes().toBe(15);
    expect(errors).toEqual([]);
  });

  test("explains an unknown id, and a history that is refused", async () => {
    const feed = Object.assign(await serveFeed(snapshot()), { history: "The history is busy" });
    const { page } = await open(`${feed.url}#board=ghost`);
    await textsOf(page, "#board-why").toEqual([expect.stringContaining("has not heard")]);
    await textsOf(page, ".notice").toEqual(["The history is busy"]);
  });
});
