import { text } from "node:stream/consumers";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test, vi } from "vitest";
import { makeHistory } from "../../bench/events/history.js";
import { packagePath } from "../../firmware/toolchain/package-path.js";
import { EventHistory } from "../../web/dashboard/event-history.js";
import { Marks } from "../../web/views/space-time/marks.js";
import { relationByTime } from "../../web/views/space-time/words.js";
import { startBench } from "../gateway/bench.js";
import { describeInBrowser } from "../support/browser.js";
import { PATIENTLY, runDemo } from "./demo-process.js";

const at = (timeMs: number, era = 1) => ({ earliest: timeMs - 5, latest: timeMs + 5, era });
const stamp = (node: string, lamport: number, vector: object, time = {}) => ({
  node,
  lamport,
  vector,
  ...time,
});
const textOf = (page: Page, selector: string) =>
  expect.poll(() => page.locator(selector).textContent(), PATIENTLY);
const rowOf = (page: Page, name: string) => textOf(page, `[data-row=${name}] dd`);
const STATUS = ".space-time-status";

test.each([
  [at(0), at(30), "A certainly came first: their bounds are 20.0\u00a0ms apart."],
  [at(30), at(0), "B certainly came first: their bounds are 20.0\u00a0ms apart."],
  [at(0), at(10), "Unknown: their bounds overlap."],
  [at(0), at(99, 2), "Unknown: their times are from different eras."],
  [at(0), {}, "Unknown: B has no time."],
  [{}, {}, "Unknown: neither has time."],
])("%j and %j by time: %s", (a, b, words) => {
  expect(relationByTime(a, b)).toBe(words);
});

test("events with no time are placed between their causes and their effects", () => {
  const marks = new Marks();
  marks.replace([
    { stamp: stamp("a", 1, { a: 1 }) },
    { stamp: stamp("a", 2, { a: 2 }, at(1000)) },
    { stamp: stamp("b", 3, { a: 2, b: 1 }), send: { node: "a", lamport: 2 } },
    { stamp: stamp("b", 4, { a: 2, b: 2 }, at(2000)) },
  ]);
  expect(marks.all.map(({ time }) => time)).toEqual([980, 1000, 1020, 2000]);
});

test("marks keep their arrows as older events load and the oldest go", () => {
  const send = { stamp: stamp("a", 1, { a: 1 }) };
  const receipt = { stamp: stamp("b", 2, { a: 1, b: 1 }), send: { node: "a", lamport: 1 } };
  const marks = new Marks();
  marks.replace([receipt]);
  const mark = marks.of(receipt);
  for (const events of [[send, receipt], [{ ...send }, receipt], [receipt]]) {
    marks.replace(events);
    expect(marks.of(receipt)).toBe(mark);
    expect(mark.send?.event).toBe(events.at(-2));
    expect(marks.lanes).toHaveLength(events.length);
  }
});

test("the page's history follows eviction, and never joins across a gap", async () => {
  const held = { oldest: 0, end: 3000 };
  vi.stubGlobal("fetch", async (url: string) => {
    const [wanted, limit] = url.match(/\d+/g).map(Number);
    const from = Math.max(wanted, held.oldest);
    const events = Array.from({ length: Math.min(limit, held.end - from) }, (_, i) => from + i);
    return Response.json({ ...held, from, events });
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  const history = new EventHistory(() => {});
  const holds = (from: number, to: number) =>
    expect
      .poll(() => history.events)
      .toEqual(Array.from({ length: to - from }, (_, i) => from + i));

  history.loadNewer(held.end);
  await holds(2000, 3000);
  held.oldest = 500;
  history.loadOlder();
  await holds(500, 3000);
  history.loadNewer(Object.assign(held, { oldest: 700, end: 3200 }).end);
  await holds(700, 3200);
  history.loadNewer(Object.assign(held, { oldest: 9000, end: 9100 }).end);
  await holds(9000, 9100);
});

/** The built page on a real gateway, which has been sent these reports. */
async function gatewayWith(reports: [node: string, payload: string][]) {
  const bench = await startBench({ webRoot: packagePath("dist/web") });
  for (const node of new Set(reports.map(([sender]) => sender))) {
    const { client } = await bench.login(node);
    for (const [, payload] of reports.filter(([sender]) => sender === node)) {
      client.publish(`driftlock/event/${node}`, payload);
    }
  }
  await expect
    .poll(async () => (await bench.get("/api/status")).json(), PATIENTLY)
    .toMatchObject({ eventCount: reports.length });
  return bench.gateway.dashboardUrl;
}

describeInBrowser("the space-time diagram", (open) => {
  test("is live in the demo, pauses, and exports", async () => {
    const demo = runDemo();
    const { page, errors } = await open(await demo.url());
    await textOf(page, STATUS).toMatch(/^\d\d+ of/);
    const pause = page.getByRole("button", { name: "Pause the diagram" });
    await pause.click();
    await expect.poll(() => pause.getAttribute("aria-pressed"), PATIENTLY).toBe("true");
    const hiddenCount = async () => {
      const [shown, all] = (await page.locator(STATUS).textContent()).match(/\d+/g).map(Number);
      return all - shown;
    };
    await expect.poll(hiddenCount, PATIENTLY).toBeGreaterThan(3);
    await page.getByRole("button", { name: "Show all events" }).click();
    await expect.poll(hiddenCount, PATIENTLY).toBe(0);

    const download = page.waitForEvent("download");
    await page.getByRole("link", { name: "Export as ShiViz" }).click();
    expect(await text(await (await download).createReadStream())).toMatch(
      /^receive "job\/\d" from/m,
    );
    expect(errors).toEqual([]);
    expect(demo.output.stderr).not.toContain("Uncaught");
  });

  test("relates picked events by keyboard and pointer, and keeps labels as text", async () => {
    const label = "<img src=x>";
    const reports = [
      [stamp("i", 1, { i: 1 }, at(1000)), label, 1],
      [stamp("i", 2, { i: 2 }, at(3000)), "d", 0],
      [stamp("j", 2, { i: 1, j: 1 }, at(2000)), label, ["i", 1]],
      [stamp("j", 3, { i: 1, j: 2, k: 1 }, at(4000)), "b", ["k", 1]],
      [stamp("k", 1, { k: 1 }), "b", 1],
    ];
    const url = await gatewayWith(
      reports.map((each) => [each[0].node, JSON.stringify([1, ...each])]),
    );
    const { page, errors } = await open(url, { viewport: { width: 360, height: 740 } });
    const canvas = page.getByRole("application");
    const press = async (keys: string) => {
      for (const key of keys.split(" ")) await canvas.press(key);
    };

    await textOf(page, STATUS).toBe("5 of 5 events in view");
    await press("ArrowLeft ArrowLeft Enter");
    await rowOf(page, "a").toContain(`j received “${label}” from i · Lamport 2`);
    for (const [name, count] of Object.entries({ before: "1", after: "1", concurrent: "2" })) {
      await rowOf(page, name).toBe(count);
    }
    await press("ArrowDown Enter");
    await rowOf(page, "b").toBe("k sent “b” · Lamport 1 · no time");
    await rowOf(page, "vectors").toContain("concurrent");
    await rowOf(page, "time").toBe("Unknown: B has no time.");

    await page.getByLabel("Layout").selectOption("lamport");
    await press("Escape End ArrowLeft Enter ArrowUp ArrowLeft Enter");
    await rowOf(page, "vectors").toContain("B happened before A");
    await rowOf(page, "time").toContain("B certainly came first");

    // The newest event is near the right edge, on the middle line.
    await press("Escape End");
    await rowOf(page, "a").toBe("");
    await canvas.click({ position: { x: (await canvas.boundingBox()).width - 10, y: 62 } });
    await rowOf(page, "a").toContain("j received “b” from k");

    await page.getByPlaceholder("Boards").fill("i, k");
    await textOf(page, STATUS).toBe("3 of 5 events in view · 2 of 3 boards");
    expect(await page.locator("main img").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(errors).toEqual([]);
  });

  test("loads a window first, and the rest when the view reaches back", async () => {
    const history = [...makeHistory({ nodes: ["a"], count: 7000 })];
    const { page, errors } = await open(
      await gatewayWith(history.map(({ payload }) => ["a", payload])),
    );
    await textOf(page, STATUS).toBe("116 of 1,000 events in view");
    const canvas = page.getByRole("application");
    await canvas.press("0");
    await textOf(page, STATUS).toBe("7,000 of 7,000 events in view · zoom in for the messages");
    await canvas.press("Home");
    await canvas.press("ArrowRight");
    await textOf(page, ".space-time-pointed").toContain("“e0”");
    expect(errors).toEqual([]);
  });
});
