/** How long the dashboard's diagram takes to answer, in headless Chromium. */
import { chromium, type Page } from "playwright-core";
import { FLAGS, findChromium } from "../../test/support/browser.js";
import type { Rig } from "../rig/rig.js";
import { median } from "../rig/statistics.js";

const PRESSES = 21;
const ARRIVALS = 12;

export async function measurePage(
  rig: Rig,
  url: string,
  eventCount: number,
  reportEvent: () => Promise<unknown>,
): Promise<Record<string, number>> {
  const browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS });
  rig.defer(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  const canvas = page.locator(".space-time canvas");

  const openedMs = performance.now();
  await page.goto(url);
  await page.getByText("events in view").waitFor();
  const shownMs = performance.now();
  await canvas.press("0");
  await page.getByText(`of ${eventCount.toLocaleString("en-US")} events in view`).waitFor();
  const loadedMs = performance.now();

  const wholeMs = await timeKeys(page, "0");
  await canvas.press("End");
  while (await page.getByText("zoom in").isVisible()) await timeKeys(page, "+", 1);
  await timeKeys(page, "+", 3);
  const figures = {
    "open the page, ms": shownMs - openedMs,
    "load every event, ms": loadedMs - shownMs,
    "draw them all, ms": wholeMs,
    "pan a window, ms": await timeKeys(page, "PageUp"),
    "move and pick, ms": await timeKeys(page, "ArrowRight Enter"),
    "take in a new event, ms": await timeArrivals(page, reportEvent),
  };
  await browser.close();
  return figures;
}

/** The page's busy time for each, which includes the rest of the dashboard. */
async function timeArrivals(page: Page, reportEvent: () => Promise<unknown>): Promise<number> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  async function busyMs(): Promise<number> {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * Number(metrics.find(({ name }) => name === "TaskDuration")?.value);
  }
  const beforeMs = await busyMs();
  for (let count = 0; count < ARRIVALS; count++) {
    await reportEvent();
    await page.waitForResponse(/api\/events/);
  }
  await page.waitForTimeout(100);
  return ((await busyMs()) - beforeMs) / ARRIVALS;
}

/** The median time in the handlers of these keys and in the draw that follows, pixels included. */
async function timeKeys(page: Page, keys: string, times = PRESSES): Promise<number> {
  const script = `new Promise((resolve) => requestAnimationFrame(() => {
    const canvas = document.querySelector(".space-time canvas");
    let startMs;
    requestAnimationFrame(() => (startMs = performance.now()));
    const pressedMs = performance.now();
    for (const key of ${JSON.stringify(keys.split(" "))}) {
      canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
    }
    const handlersMs = performance.now() - pressedMs;
    requestAnimationFrame(() => {
      canvas.getContext("2d").getImageData(0, 0, 1, 1);
      resolve(handlersMs + performance.now() - startMs);
    });
  }))`;
  const timesMs: number[] = [];
  while (timesMs.length < times) timesMs.push(await page.evaluate<number>(script));
  return median(timesMs);
}
