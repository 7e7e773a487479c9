import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { describeInBrowser } from "../../support/browser.js";
import { textsOf } from "./dashboard-page.js";
import { startWiredBench, until } from "../../toolchain/verify/wired-bench.js";

/** The mean height of a colour's pixels, counted down from the top. */
function heightOf(page: Page, name: string) {
  return page.locator("#verify canvas").evaluate((canvas: HTMLCanvasElement, property) => {
    const hex = getComputedStyle(canvas).getPropertyValue(property).slice(1);
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const rgb = [0, 2, 4].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
    const rows = [];
    for (let at = 0; at < data.length; at += 4) {
      if (rgb.every((part, index) => Math.abs(data[at + index] - part) < 4))
        rows.push(at / 4 / width);
    }
    return rows.reduce((sum, row) => sum + row, 0) / rows.length;
  }, name);
}

describeInBrowser("the chart of a run", (open) => {
  test("follows the command from its first pulse to its verdict", async (context) => {
    const bench = await startWiredBench(context, [
      { id: "even" },
      { id: "slow-up", asymmetry: "80ms" },
      { id: "slow-down", asymmetry: "-120ms" },
    ]);
    const { page, errors } = await open(bench.gateway.dashboardUrl);
    await textsOf(page, "#connection").toEqual(["Live"]);
    expect(await page.locator("#verify").isVisible()).toBe(false);

    await bench.settled();
    // The test ends the run, so that the page cannot miss its middle.
    const { child, ended } = bench.verify("--for 1h --every 100ms --max-skew 80ms");
    await textsOf(page, "#verify .badge").toEqual(["Running"]);
    await until(() => bench.wire.rises > 10);
    child.kill("SIGINT");
    await ended;
    await textsOf(page, "#verify .badge").toEqual(["Failed"]);
    await textsOf(page, "#verify .notice").toEqual([
      expect.stringMatching(/^The run was interrupted/),
      expect.stringMatching(/^slow-up and slow-down were/),
    ]);
    await textsOf(page, "#verify article .key").toEqual(
      [
        /^even − slow-up: mean −/,
        /^even − slow-down: mean \+/,
        /^slow-up − slow-down: mean \+/,
      ].map((key) => expect.stringMatching(key)),
    );
    const [minus40, plus60, plus100] = await Promise.all(
      [0, 1, 2].map((slot) => heightOf(page, `--pair-${slot}`)),
    );
    expect(plus100).toBeLessThan(plus60);
    expect(plus60).toBeLessThan(minus40);
    expect(errors).toEqual([]);
  });
});
