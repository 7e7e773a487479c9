/** How long the dashboard's diagram takes to answer, in headless Chromium. */
import { chromium, type Page } from "playwright-core";
import { FLAGS, findChromium } from "../../test/support/browser.js";
import type { Rig } from "../rig/rig.js";
import { median } from "../rig/statistics.js";

const PRESSES = 21;

export async function measurePage(
  rig: Rig,
  url: string,
  eventCount: number,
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
  };
  await browser.close();
  return figures;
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
