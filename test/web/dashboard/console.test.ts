import { expect, test } from "vitest";
import { packagePath } from "../../../toolchain/package-path.js";
import { startRig } from "../../gateway/rig.js";
import { startTalker } from "../../gateway/talker.js";
import { describeInBrowser } from "../../support/browser.js";
import { textsOf } from "./dashboard-page.js";

describeInBrowser("a board's console", (open) => {
  test("is followed on its page alone, stays text, and says when it cannot be read", async () => {
    const rig = await startRig({ webRoot: packagePath("dist/web") });
    const lamp = await startTalker(rig, 1);
    const { page, errors } = await open(rig.gateway.dashboardUrl);
    const link = page.locator('a[href*="lamp"]').first();
    await link.waitFor();
    expect(lamp.heard.filter((text) => text.startsWith("w"))).toEqual([]);

    await link.click();
    const notice = () => textsOf(page, "#console-notice");
    await notice().toEqual(["Following lamp. It has printed nothing yet."]);
    lamp.print("<img src=x>\x1b[0m");
    await textsOf(page, "#console-lines li > :last-child").toEqual(["<img src=x>\\x1b[0m"]);
    expect(errors).toEqual([]);

    await page.route("**/api/console?*", (route) => route.abort());
    await notice().toEqual([expect.stringMatching(/^Cannot follow it\./)]);
    await page.getByRole("button", { name: "Stop" }).click();
    await notice().toEqual(["Stopped."]);
  });
});
