/** The group card on a real gateway, with Node members. */
import { expect, test } from "vitest";
import { packagePath } from "../../../toolchain/package-path.js";
import { acquire, submit } from "../../firmware/client/members.js";
import { add, startOperatorRig } from "../../gateway/groups/operator-rig.js";
import { describeInBrowser } from "../../support/browser.js";
import { PATIENTLY } from "../../support/scratch.js";
import { textsOf } from "./dashboard-page.js";

const startRig = () => startOperatorRig({ webRoot: packagePath("dist/web") });
const set = (_old: unknown, value: unknown) => value;

describeInBrowser("the group card", (open) => {
  test("shows values as text, and keeps scroll, focus and selection while it is busy", async () => {
    const rig = await startRig();
    const { group } = rig.member("lamp");
    const list = group.replicate("list", [], (_old, first: number) =>
      Array.from({ length: 2000 }, (_, at) => first + at),
    );
    const note = group.replicate("note", null, set);
    await Promise.all([submit(list, 0), submit(note, "<img src=x>")]);
    const { page, errors } = await open(rig.gateway.dashboardUrl);
    const values = () => textsOf(page, ".value-text");
    await values().toEqual([expect.stringMatching(/^\[0,1,.{195}…$/), '"<img src=x>"']);
    expect(await page.locator("main img").count()).toBe(0);
    await textsOf(page, ".lease").toEqual([expect.stringMatching(/^[12] of 2 s$/)]);

    await page.getByRole("button", { name: "Show all" }).press("Enter");
    await values().toContainEqual(expect.stringMatching(/,1999]$/));
    const listText = page.locator("[data-key=list] pre");
    await listText.evaluate((text) => (text.scrollTop = 100));
    await page
      .locator("[data-key=note] pre")
      .evaluate((text) => getSelection().selectAllChildren(text));

    // A member, a lock and a replica arrive ahead of them, and both values change.
    const newcomer = rig.member("a").group;
    await acquire(newcomer, "pump");
    await submit(newcomer.replicate("count", 0, add), 1);
    await Promise.all([submit(note, "later"), submit(list, 1)]);
    await textsOf(page, "[data-key=note] .extent").toEqual([expect.stringMatching(/command 2 ·/)]);
    await values().toEqual(["1", expect.stringMatching(/,2000]$/), '"<img src=x>"']);
    expect(await listText.evaluate((text) => text.scrollTop)).toBe(100);
    expect(
      await page.evaluate(() => [document.activeElement.textContent, String(getSelection())]),
    ).toEqual(["Show less", '"<img src=x>"']);
    await page.evaluate(() => getSelection().removeAllRanges());
    await values().toContain('"later"');
    expect(errors).toEqual([]);
  });

  test("a holder that is cut off is not green, and its lease runs down", async () => {
    const rig = await startRig();
    const { group, clock } = rig.member("vent", { leaseMs: 60_000 });
    await acquire(group, "pump");
    const { page } = await open(rig.gateway.dashboardUrl);
    const tone = () =>
      expect.poll(
        () => page.locator("[data-key=pump] .badge").getAttribute("data-tone"),
        PATIENTLY,
      );
    await tone().toBe("good");
    clock.close();
    await tone().toBe("bad");
    const remark = page.locator("[data-key=pump] .holder");
    const secondsLeft = async () =>
      Number(/cut off: .* (\d+) s$/.exec(await remark.textContent())[1]);
    const first = await secondsLeft();
    await expect.poll(secondsLeft, PATIENTLY).toBeLessThan(first);
  });

  test("a fork is under Needs attention, with its cure, until it is reset", async () => {
    const rig = await startRig();
    const a = rig.member("a").group.replicate("counter", 0, add);
    const b = rig.member("b").group.replicate("counter", 0, (total) => total);
    for (const each of [a, b]) each.on("error", () => {});
    await submit(a, 1);
    const { page } = await open(rig.gateway.dashboardUrl);
    await textsOf(page, "#attention #group-troubles p").toEqual([
      "Replicas disagree",
      "line1/counter: b disagrees with a on command 1",
      expect.stringContaining("--reset"),
    ]);
    await textsOf(page, ".readers .badge").toContain("b: disagrees");
    await rig.groups("line1", "--reset", "counter");
    await textsOf(page, "#group-troubles p").toEqual([]);
    await textsOf(page, ".readers .badge").toEqual(["2 up to date"]);
  });
});
