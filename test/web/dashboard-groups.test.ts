import { expect, test } from "vitest";
import { emptyView, type GroupView } from "../../gateway/services/group/view.js";
import { describeInBrowser } from "../support/browser.js";
import { serveFeed, textsOf } from "./dashboard-page.js";
import { snapshot } from "./fixtures.js";

const member = (id: string, unusual = {}) =>
  ({ id, status: "active", leaseMs: 10_000, clash: false, ...unusual }) as const;
const group = (name: string, unusual: Partial<GroupView> = {}) => ({
  ...emptyView(name),
  members: [member("lamp")],
  ...unusual,
});

describeInBrowser("the dashboard's groups", (open) => {
  test("show turns, queues, positions and trouble as text, in light and dark", async () => {
    const id = "<img src=x>";
    const positions = [
      { id, stamp: 40, behind: 0 },
      { id: "vent", stamp: 31, behind: 3 },
    ];
    const view = group(id, {
      members: [member(id), member("vent", { status: "silent", clash: true })],
      locks: [
        { name: id, holder: id, queue: ["vent"] },
        { name: "bus", holder: null, queue: ["vent", id] },
      ],
      replicas: [{ name: id, stamp: 40, positions }],
    });
    const first = snapshot({ groups: [view] });
    first.gateway.groupLog = "full";
    const { page, errors } = await open((await serveFeed(first)).url);
    await textsOf(page, ".group tbody tr > *").toEqual([
      ...[id, "active", "stamp 40, up to date"],
      ...["vent", "silentid clash or restart", "stamp 31, 3 behind"],
    ]);
    await textsOf(page, ".lock dd").toEqual([id, id, "vent", "bus", "nobody yet", `vent, ${id}`]);
    await textsOf(page, ".notice").toEqual([expect.stringContaining("commands are refused")]);
    expect(await page.locator("main img").count()).toBe(0);

    const colour = () => page.locator(".holder .chip").evaluate((e) => getComputedStyle(e).color);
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
      locks: many(20, (name) => ({ name, holder: name, queue: many(15, String) })),
      replicas: many(16, (name) => ({ name, stamp: 1, positions: [] })),
      omittedReplicas: 5,
    });
    const groups = [...Array.from({ length: 999 }, (_, at) => group(`line${at}`)), crowded];
    const feed = await serveFeed(snapshot({ groups }));
    const { page, errors } = await open(feed.url, { viewport: { width: 360, height: 740 } });
    await textsOf(page, "#group-count").toEqual(["12 of 1000 groups"]);
    await textsOf(page, ".group:first-child p").toEqual([
      "and 17 more replicas",
      "and 12 more locks",
    ]);
    await textsOf(page, ".queue").toEqual(Array(8).fill(expect.stringMatching(/, and 9 more$/)));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    await page.getByLabel("Filter by group name").fill("line777");
    await textsOf(page, ".group h3").toEqual(["line777"]);
    expect(errors).toEqual([]);
  });
});
