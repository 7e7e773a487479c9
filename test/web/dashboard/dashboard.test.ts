/** The built page on a scripted feed. */
import { describe, expect, test } from "vitest";
import { emptyView, type GroupView } from "../../../gateway/services/witness/view.js";
import { PATIENTLY } from "../../support/scratch.js";
import { describeInBrowser } from "../../support/browser.js";
import { chartsShowing, serveFeed, textsOf } from "./dashboard-page.js";
import { diagnosis, NOW_MS, row, sample, snapshot, stored, storedPoint } from "../fixtures.js";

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

const member = (id: string, unusual = {}) =>
  ({ id, status: "active", leaseMs: 10_000, leaseLeftMs: 9000, clash: false, ...unusual }) as const;
const replica = (name: string, positions = []) => ({
  ...{ name, position: 40, version: 0, size: 2, sizeMax: 900, logged: 0, positions },
  value: { text: name.repeat(6), isCut: false, position: 38 },
});
const group = (name: string, unusual: Partial<GroupView> = {}) => ({
  ...emptyView(name),
  members: [member("lamp")],
  ...unusual,
});

describeInBrowser("the dashboard", (open) => {
  describe("the fleet", () => {
    test("waits for a whole snapshot, and explains an empty gateway", async () => {
      const first = snapshot({ hasMore: true });
      const feed = await serveFeed(first);
      const { page } = await open(feed.url);
      await textsOf(page, "main p").toEqual(["Loading… 0 boards so far"]);
      first.hasMore = false;
      await textsOf(page, "h2").toEqual(["No board has asked for the time yet"]);
      await textsOf(page, ".tile .value").toContain("Unconfirmed");
    });

    test("says which pass it shows where times repeat, and offers the other", async () => {
      const feed = await serveFeed(snapshot({ rows: [row("lamp")] }));
      const passes = [
        { pass: 1, fromMs: ago(900), toMs: ago(-600) },
        { pass: 2, fromMs: ago(400), toMs: NOW_MS },
      ];
      feed.history = stored({ fromMs: ago(300), passes, pass: 2, currentPass: 2 });
      const { page, errors } = await open(feed.url);
      const words = "The gateway's clock was set back, so times repeat. The charts show pass";
      await textsOf(page, "#pass-words").toEqual([`${words} 2.`]);
      feed.history = { ...feed.history, pass: 1 };
      await page.locator("#pass").selectOption("1");
      await textsOf(page, "#pass-words").toEqual([`${words} 1.`]);
      expect(feed.historyQueries.at(-1).pass).toBe("1");
      await page.locator("#charts a").click();
      await textsOf(page, "#board-page #pass-words").toEqual([`${words} 1.`]);
      expect(await page.locator("#export-csv").getAttribute("href")).toContain("pass=1");
      expect(errors).toEqual([]);
    });

    test("names audit failures and clashes as text, and claims no truth for real boards", async () => {
      const id = "<img src=x>";
      const rows = [row(id, { auditFailures: 2 }), row("twin", { condition: "id clash" })];
      const first = snapshot({ rows, samples: [sample(id, NOW_MS - 1000)] });
      first.gateway.diagnoses = [
        diagnosis("shared-id", ["twin"]),
        diagnosis("wrong-bound", [id], 3),
      ];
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
      const rows = Array.from({ length: 10_000 }, (_, at) =>
        row(`lamp${at}`, { errorBoundMs: at }),
      );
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

  describe("a board's page", () => {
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

  describe("groups", () => {
    test("show turns, queues, positions and trouble as text, in light and dark", async () => {
      const id = "<img src=x>";
      const positions = [
        { id, position: 40, behind: 0, trouble: null },
        { id: "vent", position: 37, behind: 3, trouble: null },
      ];
      const view = group(id, {
        members: [member(id), member("vent", { status: "silent", clash: true })],
        locks: [
          { name: id, holder: id, queue: ["vent"], blockedMs: 180_000 },
          { name: "bus", holder: null, queue: ["vent", id], blockedMs: 0 },
        ],
        replicas: [replica(id, positions)],
      });
      const first = snapshot({ groups: [view] });
      first.gateway.groupLog = "full";
      const { page, errors } = await open((await serveFeed(first)).url);
      await textsOf(page, ".group tbody tr > *").toEqual([
        ...[id, "active", "9 of 10 s"],
        ...["vent", "silentid clash or restart", "9 of 10 s"],
      ]);
      await textsOf(page, ".extent").toEqual(["After command 38 of 40 · takes 2 of 900 bytes"]);
      await textsOf(page, ".readers .badge").toEqual(["1 up to date", "vent: 3 behind"]);
      await textsOf(page, ".lock dd").toEqual([
        id,
        `${id}has kept others waiting for 3 min`,
        "vent",
        "bus",
        "nobody yet",
        `vent, ${id}`,
      ]);
      await textsOf(page, ".notice").toEqual([expect.stringContaining("commands are refused")]);
      expect(await page.locator("main img").count()).toBe(0);

      const colour = () =>
        page.locator(".holder .badge:visible").evaluate((e) => getComputedStyle(e).color);
      const light = await colour();
      await page.emulateMedia({ colorScheme: "dark" });
      expect(await colour()).not.toBe(light);
      expect(errors).toEqual([]);
    });

    test("stay bounded, fit a phone, and can be found by name", async () => {
      const long = (index: number) => `${index}`.padStart(32, "W");
      const many = <Item>(count: number, make: (name: string) => Item) =>
        Array.from({ length: count }, (_, index) => make(long(index)));
      const crowded = group("crowded", {
        members: many(16, member),
        locks: many(20, (name) => ({ name, holder: name, queue: many(15, String), blockedMs: 0 })),
        replicas: many(16, replica),
        omittedReplicas: 5,
      });
      const groups = [...Array.from({ length: 999 }, (_, at) => group(`line${at}`)), crowded];
      const feed = await serveFeed(snapshot({ groups }));
      const { page, errors } = await open(feed.url, { viewport: { width: 360, height: 740 } });
      await textsOf(page, "#group-count").toEqual(["12 of 1000 groups"]);
      await textsOf(page, ".group:first-child p").toEqual([
        "and 12 more locks",
        "and 5 more replicas, which driftlock groups crowded lists",
      ]);
      await textsOf(page, ".queue").toEqual(Array(8).fill(expect.stringMatching(/, and 9 more$/)));
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
      await page.getByLabel("Filter by group name").fill("line777");
      await textsOf(page, ".group h3").toEqual(["line777"]);
      expect(errors).toEqual([]);
    });
  });
});
