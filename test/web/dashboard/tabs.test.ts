/** The built page on the real HTTP server, with a token, as it is served to another machine. */
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { Feed } from "../../../gateway/http/feed.js";
import { startHttp } from "../../../gateway/http/server.js";
import { packagePath } from "../../../toolchain/package-path.js";
import { describeInBrowser } from "../../support/browser.js";
import { row, snapshot, stored } from "../fixtures.js";
import { serveFeed, textsOf } from "./dashboard-page.js";

const TOKEN = "s3cret";

async function serve(token: string, port = 0) {
  const status = () => snapshot().gateway;
  const feed = new Feed(
    status,
    () => [row("lamp")],
    () => [],
  );
  const timer = setInterval(() => feed.flush({ rows: [], groups: [], removedIds: [] }), 250);
  const options = { host: "127.0.0.1", port, token, webRoot: packagePath("dist/web") };
  const server = await startHttp({ ...options, log: pino({ enabled: false }) }, { status, feed });
  onTestFinished(() => (clearInterval(timer), server.close()));
  return server;
}

describeInBrowser("the page's connection", (open) => {
  test("seven tabs of one gateway are live, and only a cookie holds the token", async () => {
    const server = await serve(TOKEN);
    const { page } = await open(`${server.url}#board=lamp`);
    await textsOf(page, "#board-name").toEqual(["lamp"]);
    const link = `http://127.0.0.1:${server.port}/#board=lamp`;
    expect(page.url()).toBe(link);
    const links = await page
      .locator("a")
      .evaluateAll((all: HTMLAnchorElement[]) => all.map(String));
    const devTools = await page.context().newCDPSession(page);
    const { entries } = await devTools.send("Page.getNavigationHistory");
    expect([...links, ...entries.map(({ url }) => url)].join()).not.toContain(TOKEN);

    // A second gateway on the same host has a cookie of its own.
    await (await page.context().newPage()).goto((await serve("other")).url);
    await page.reload();
    // With no board to draw, a tab costs little.
    const blank = link.replace("board=lamp", "filter=none");
    for (let count = 1; count < 7; count++) await (await page.context().newPage()).goto(blank);
    for (const tab of page.context().pages()) await textsOf(tab, "#connection").toEqual(["Live"]);
  });

  test("a refused token is not a dead gateway, and a new one mends every tab", async () => {
    const first = await serve(TOKEN, await lastingPort());
    const { page } = await open(first.url);
    await textsOf(page, "#connection").toEqual(["Live"]);
    await first.close();
    await textsOf(page, "#disconnected").toEqual([expect.stringContaining("is not answering")]);
    const second = await serve("changed", first.port);
    await textsOf(page, "#connection").toEqual(["Token refused"]);

    const tab = await page.context().newPage();
    await tab.goto(first.url);
    expect(tab.url()).not.toContain(TOKEN);
    expect(await tab.textContent("body")).toContain(
      "is running, but its token is missing or wrong",
    );
    await tab.goto(second.url);
    await textsOf(page, "#connection").toEqual(["Live"]);
  });

  test("a history that is pending or has failed never reads as an empty one", async () => {
    const feed = await serveFeed(snapshot({ rows: [row("lamp")] }));
    feed.history = "The history is busy";
    const { page } = await open(feed.url);
    const [words, failed] = [".waiting, .nothing", "The history could not be loaded"];
    await textsOf(page, words).toEqual([failed]);
    await page.locator("#charts a").click();
    await textsOf(page, words).toEqual(Array(5).fill(failed));

    feed.history = stored();
    await page.locator("#range").selectOption("1h");
    await textsOf(page, "#no-timeline").toEqual(["Nothing happened in this time range"]);
    await page.route("**/api/history?*", () => {});
    await page.locator("#range").selectOption("6h");
    await textsOf(page, words).toEqual(Array(5).fill("Loading…"));
  });
});
