import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Locator, Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { runInProcess } from "../../cli/command.js";
import { scratchFolder } from "../../sim/scenario/scratch.js";
import { describeInBrowser } from "../../support/browser.js";
import { PATIENTLY } from "../../support/scratch.js";

const LONG_ID = "x".repeat(32);
const write = scratchFolder();
write(
  "blink.js",
  `var clock = require("driftlock").connect();
  clock.every(1000, function () { digitalPulse(D4, 1, 100); });`,
);
write("broken.js", 'require("driftlock").connect().at(undefined, print);');
write("broken.yaml", "duration: 2s\nnodes: [{ id: n, count: 6, app: broken.js }]");
write(
  "shed.yaml",
  `duration: 2min
warmup: 15s
nodes: [{ id: lamp, count: 20, link: weak-signal }, { id: ${LONG_ID}, link: ideal, expect: { boundMax: 5ms } }]
faults:
  - { at: 40s, kind: outage, node: ${LONG_ID}, for: 70s }
  - { at: 41s, kind: duplicate, node: ${LONG_ID}, for: 20s }`,
);
const folder = dirname(
  write(
    "stalled.yaml",
    `duration: 1min
warmup: 10s
nodes: [{ id: lamp, count: 3, app: blink.js }]
faults:
  - { at: 15s, kind: outage, node: lamp1, for: 5s }
  - { at: 39900ms, kind: stall, node: lamp3, for: 400ms }
expect: { pinSkew: { pin: D4, max: 100ms } }`,
  ),
);

async function report(file: string, ...args: string[]) {
  const path = join(folder, file);
  const { stdout } = await runInProcess(["sim", "--jobs", "1", "--report", path, ...args], folder);
  return { stdout, url: pathToFileURL(path).href };
}

const textOf = (locator: Locator) =>
  expect.poll(async () => (await locator.innerText()).replaceAll("\u00a0", " "), PATIENTLY);

const isOnScreen = (locator: Locator) =>
  locator.evaluate((target) => {
    const { top, left, right } = target.getBoundingClientRect();
    return top >= 0 && top < innerHeight && left >= 0 && right <= innerWidth;
  });

/** Where each text was last painted on a canvas of the error charts. */
async function watchPaint(page: Page) {
  await page.evaluate(() => {
    const { prototype } = CanvasRenderingContext2D;
    const { fillText } = prototype;
    Object.assign(window, { painted: {} });
    prototype.fillText = function (text, x, y) {
      if (this.canvas.closest("#time")) Reflect.get(window, "painted")[text] = { x, y };
      fillText.call(this, text, x, y);
    };
  });
  return () => page.evaluate(() => Reflect.get(window, "painted"));
}

describeInBrowser("blame in the report", (open) => {
  let all: { stdout: string; url: string };
  beforeAll(async () => {
    all = await report("all.html", "stalled.yaml", "shed.yaml", "broken.yaml");
  }, 60_000);

  test("the verdict names the board, the time and the fewest faults, and links to the moment", async () => {
    const { page, errors } = await open(all.url);
    const verdict = page.locator(".verdict");
    await textOf(verdict).toMatch(/^Failed: expect.pinSkew on lamp3 at 40.1\d*s, during the stall/);
    await textOf(verdict).toMatch(/only 1 of the 2 faults[^]*kind: stall[^]*--seed 1 --faults 2/);
    await page.locator("#expectations .link").click();
    const range = page.locator(".range");
    await textOf(range).toMatch(/^38.* to 42/);
    expect(await isOnScreen(page.locator("#pins"))).toBe(true);
    const moment = page.url();
    expect(moment).toMatch(/#run=1&board=lamp3&at=40.1\d*$/);
    await page.goBack();
    await textOf(range).toMatch(/^0s to 1min/);
    await textOf((await open(moment)).page.locator(".range")).toMatch(/^38.* to 42/);
    expect(errors).toEqual([]);
  });

  test("--json keeps the fewest faults in the report, and --no-shrink does not", async () => {
    const fewest = async (option: string) => {
      const { page } = await open((await report("one.html", "stalled.yaml", option)).url);
      await textOf(page.locator(".verdict")).toContain("lamp3");
      return page.locator(".fewest").count();
    };
    expect([await fewest("--json"), await fewest("--no-shrink")]).toEqual([1, 0]);
  });

  test("picking a run scrolls to it, marks it and has an address", async () => {
    const { page } = await open(all.url, { viewport: { width: 375, height: 300 } });
    await page.getByRole("button", { name: "broken.yaml" }).click();
    await textOf(page.locator("#runs [aria-current=true]")).toBe("broken.yaml");
    expect(await isOnScreen(page.locator(".verdict h2"))).toBe(true);
    expect(page.url()).toMatch(/#run=3$/);
    await page.goBack();
    await textOf(page.locator("#runs [aria-current=true]")).toBe("stalled.yaml");
  });

  test("one mistake on six boards is told once, and fits a phone", async () => {
    expect(all.stdout.match(/FAIL app.*/g)).toEqual([
      expect.stringMatching(/on n\d, n\d, n\d and 3 more .*broken.js:1:\d+: driftlock: bad time/),
    ]);
    const { page } = await open(`${all.url}#run=3`, { viewport: { width: 375, height: 800 } });
    await page.locator("#violations summary").click();
    expect((await page.locator("#violations tbody tr").innerText()).match(/n\d/g)).toHaveLength(6);
    expect(await isOnScreen(page.locator("#violations td.wraps"))).toBe(true);
  });

  test("the blamed board leads, under the names of its faults and its limit", async () => {
    expect(all.stdout).toMatch(new RegExp(`21 boards.*\nboard .*\n${LONG_ID} `));
    const { page } = await open(`${all.url}#run=2`, { viewport: { width: 375, height: 800 } });
    await textOf(page.locator("#time h3").first()).toBe(LONG_ID);
    const painted = await watchPaint(page);
    await page.locator("#time").getByLabel("Filter by id").fill("x");
    await expect.poll(painted, PATIENTLY).toHaveProperty(["boundMax over 5\u00a0ms"]);
    const { warmup, outage, duplicate } = await painted();
    expect(warmup.x).toBeLessThan(outage.x);
    expect(duplicate.y).toBeGreaterThan(outage.y);

    const second = page.locator("#boards tbody td").nth(1);
    await page.locator("#boards").evaluate((section) => section.scrollIntoView());
    expect(await isOnScreen(second)).toBe(true);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  });
});
