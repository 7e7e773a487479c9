/** Lists that sort themselves, on a scripted feed. */
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { describeInBrowser } from "../../support/browser.js";
import { diagnosis, row, snapshot } from "../fixtures.js";
import { serveFeed, textsOf } from "./dashboard-page.js";

const IDS = ["a", "b", "c"];
const withTrips = (...tripsMs: number[]) => IDS.map((id, at) => row(id, { rttMs: tripsMs[at] }));
const OFFLINE = { online: false, condition: "offline" } as const;

async function expectOrder(page: Page, order: string) {
  await textsOf(page, "#table tbody a").toEqual([...order]);
  await textsOf(page, "#charts a").toEqual([...order]);
}

describeInBrowser("a list that sorts itself", (open) => {
  test("stands still under the pointer, under the focus and while paused, and says so", async () => {
    const feed = await serveFeed(snapshot({ rows: withTrips(3, 2, 1) }));
    const { page, errors } = await open(`${feed.url}#sort=trip`);
    const holds = [
      [() => page.locator("#table tbody a").first().hover(), () => page.mouse.move(0, 0)],
      [() => page.locator("#charts a").first().hover(), () => page.mouse.move(0, 0)],
      [() => page.locator("#table tbody a").first().focus(), () => page.locator("#filter").focus()],
      [
        () => page.locator("#pause").click(),
        () => page.locator("#matches .resort").first().click(),
      ],
    ];
    let [order, tripsMs] = ["abc", [3, 2, 1]];
    for (const [hold, release] of holds) {
      await hold();
      tripsMs = tripsMs.toReversed();
      feed.rows = withTrips(...tripsMs);
      await textsOf(page, "#matches .resort").toHaveLength(2);
      await expectOrder(page, order);
      await release();
      order = [...order].reverse().join("");
      await expectOrder(page, order);
      await textsOf(page, "#matches .resort").toEqual([]);
    }
    expect(errors).toEqual([]);
  });

  test("sorts on after a click and Back", async () => {
    const feed = await serveFeed(snapshot({ rows: withTrips(3, 2, 1) }));
    const { page } = await open(`${feed.url}#sort=trip`);
    await page.locator("#table tbody a").first().click();
    await textsOf(page, "#board-name").toEqual(["a"]);
    await page.mouse.move(0, 0);
    await page.goBack();
    await expectOrder(page, "abc");
    feed.rows = withTrips(1, 2, 3);
    await expectOrder(page, "cba");
  });

  test("keeps the row under the pointer while Needs attention goes and comes above it", async () => {
    const feed = await serveFeed(snapshot({ rows: [row("a"), row("b", OFFLINE)] }));
    const { page } = await open(feed.url, { viewport: { width: 1280, height: 700 } });
    const link = page.locator("#charts a").first();
    await link.hover();
    const { y } = await link.boundingBox();
    for (const troubled of [[], ["a", "b"]]) {
      feed.rows = ["a", "b"].map((id) => row(id, troubled.includes(id) ? OFFLINE : {}));
      await textsOf(page, "#troubled a").toEqual(troubled);
      expect(Math.abs((await link.boundingBox()).y - y)).toBeLessThan(1.5);
    }
  });

  test("in Needs attention, a worse board goes last and a mended one stays, until it is left", async () => {
    const first = snapshot({ rows: [row("a", OFFLINE), row("b", OFFLINE), row("c")] });
    first.gateway.diagnoses = [diagnosis("power-save", ["a", "b"]), diagnosis("congested", ["c"])];
    const feed = await serveFeed(first);
    const { page } = await open(feed.url);
    await page.locator(".diagnosis a").first().focus();
    feed.rows = [row("a"), row("c", { condition: "fault" })];
    first.gateway.diagnoses = [diagnosis("wrong-bound", ["c"]), diagnosis("power-save", ["b"])];
    await textsOf(page, "#troubled .badge").toEqual(["synced", "offline", "fault"]);
    await textsOf(page, ".diagnosis a").toEqual(["a", "b", "c", "c"]);
    await textsOf(page, ".diagnosis .muted").toContain("This is over.");
    await textsOf(page, "a:focus").toEqual(["a"]);
    await page.locator("#filter").focus();
    await textsOf(page, "#troubled a").toEqual(["c", "b"]);
    await textsOf(page, ".diagnosis a").toEqual(["c", "b"]);
  });
});
