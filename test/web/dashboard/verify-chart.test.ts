import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { describeInBrowser } from "../../support/browser.js";
import { buildReport } from "../../../toolchain/verify/reporter.js";
import { Tally } from "../../../toolchain/verify/tally.js";
import { judgePairs } from "../../../toolchain/verify/verdict.js";
import { NOW_MS, snapshot } from "../fixtures.js";
import { serveFeed, textsOf } from "./dashboard-page.js";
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

/** A finished run with a limit of 1 ms, on boards that are each `stepUs` ahead of the last. */
function runOf(sender: string, boardCount: number, stepUs: number, ageMs: number) {
  const ids = Array.from({ length: boardCount }, (_, index) => `b${index}`);
  const tally = new Tally(ids);
  tally.add(
    ids.map((_, index) => [{ nowUs: index * stepUs, widthUs: 20_000 }]),
    0,
  );
  const report = buildReport({ maxSkewMs: 1, durationMs: 1000 }, tally, judgePairs(tally, 1));
  return { ...report, sender, receivedMs: NOW_MS - ageMs };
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

  test("a pass gives way to a run that waits for a board, is interrupted, or finds one unplugged", async (context) => {
    const bench = await startWiredBench(context, [{ id: "a" }, { id: "b" }]);
    const { page } = await open(bench.gateway.dashboardUrl);
    const flags = "--for 1s --every 300ms --max-skew 1min";
    await bench.verify(flags).ended;
    await textsOf(page, "#verify .badge").toEqual(["Passed"]);

    bench.boards[1].run('clock.status=function(){return "unsynced"}');
    const { child } = bench.verify(`${flags} --timeout 10min`);
    await textsOf(page, "#verify .badge").toEqual(["Running"]);
    child.kill("SIGINT");
    await textsOf(page, "#verify .notice").toEqual([expect.stringMatching(/was interrupted/)]);

    bench.boards[0].unplug();
    await bench.verify(`${flags} --timeout 1s`).ended;
    await textsOf(page, "#verify .badge").toEqual(["Failed"]);
    await textsOf(page, "#verify .notice").toEqual([
      expect.stringMatching(/^a: /),
      expect.stringMatching(/^b: It is not synced/),
    ]);
  });

  test("lists or counts every pair, and only a fresh pass that is the last word is green", async () => {
    const first = snapshot();
    const { page } = await open((await serveFeed(first)).url);
    let reports: object[] | undefined;
    await page.route("**/api/verify", (route) =>
      reports ? route.fulfill({ json: reports }) : route.abort(),
    );
    function report(next?: object[]) {
      reports = next;
      first.gateway.verifyCount = (first.gateway.verifyCount ?? 0) + 1;
    }
    const green = "#verify .badge[data-tone=good]";
    report([runOf("a", 2, 1, 2000)]);
    await textsOf(page, green).toEqual(["Passed"]);
    report(undefined);
    await textsOf(page, "#verify .notice").toEqual([expect.stringMatching(/could not be loaded/)]);
    await textsOf(page, green).toEqual([]);
    report([runOf("a", 2, 1, 3 * 3_600_000)]);
    await textsOf(page, "#verify .badge").toEqual([expect.stringMatching(/^Passed 3\sh ago$/)]);
    await textsOf(page, green).toEqual([]);

    report([runOf("a", 2, 1, 2000), runOf("b", 5, 2000, 0)]);
    await textsOf(page, "#verify .alarming").toHaveLength(10);
    await textsOf(page, green).toEqual([]);
    await textsOf(page, "#verify .left-out").toEqual([
      "10 of 10 pairs fail. The chart has the 6 furthest apart.",
      "And 4 more failures, which the command gives.",
    ]);
    report([runOf("b", 30, 2000, 0)]);
    await textsOf(page, "#verify .left-out").toContain(
      "435 of 435 pairs fail. The chart has the 6 furthest apart. 315 are not listed: --json has them all.",
    );
  });
});
