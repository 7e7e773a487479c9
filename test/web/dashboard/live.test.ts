/** The built page on a real gateway. */
import { text } from "node:stream/consumers";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { makeHistory } from "../../../benchmarks/events/history.js";
import { packagePath } from "../../../toolchain/package-path.js";
import { startRig } from "../../gateway/rig.js";
import { PATIENTLY } from "../../support/scratch.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { request } from "../../gateway/wire-samples.js";
import { describeInBrowser } from "../../support/browser.js";
import { chartsShowing, textsOf } from "./dashboard-page.js";
import { runDemo } from "./demo-process.js";
import { at, stamp } from "../fixtures.js";

const textOf = (page: Page, selector: string) =>
  expect.poll(() => page.locator(selector).textContent(), PATIENTLY);
const rowOf = (page: Page, name: string) => textOf(page, `[data-row=${name}] dd`);
const STATUS = ".space-time-status";

/** The address of a gateway that has been sent these reports. */
async function gatewayWith(reports: [node: string, payload: string][]) {
  withoutThreads();
  const rig = await startRig({ webRoot: packagePath("dist/web") });
  for (const node of new Set(reports.map(([sender]) => sender))) {
    const { client } = await rig.login(node);
    for (const [, payload] of reports.filter(([sender]) => sender === node)) {
      client.publish(`driftlock/event/${node}`, payload);
    }
  }
  await expect
    .poll(async () => (await rig.get("/api/status")).json(), PATIENTLY)
    .toMatchObject({ eventCount: reports.length });
  return rig.gateway.dashboardUrl;
}

async function seeHealthyFleet(page: Page) {
  await textsOf(page, "#table .badge").toEqual(Array(6).fill("synced"));
  for (const series of ["bound-fill", "measured", "truth"]) {
    await expect.poll(() => chartsShowing(page, series), PATIENTLY).toEqual(Array(6).fill(true));
  }
  await textsOf(page, ".tile .value").toContain("6 of 6");
  await textsOf(page, ".tile .value").toContainEqual(expect.stringMatching(/^≤\s\d/));
  await textsOf(page, ".troubled li, #notices p").toEqual([]);
  await textsOf(page, ".group tbody th").toEqual([
    "crystal-power-save",
    "fork-weak-signal",
    "rc-quiet",
    "tcxo-wired",
  ]);
  await textsOf(page, ".value-text").toEqual([expect.stringMatching(/^[1-9]/)]);
  await textsOf(page, ".holder .badge").toHaveLength(1);
}

/** A cut lasts 20 s, so it is looked for at once. A diagnosis and a boot stay on show. */
async function strikeBoards(page: Page, url: URL) {
  const press = (name: string) => page.getByRole("button", { name }).press("Enter");
  const post = async (id: string) => {
    const options = { method: "POST", headers: { origin: url.origin } };
    return (await fetch(`${url}api/demo/fault?id=${id}&kind=cut`, options)).status;
  };
  await press("Cut link: rc-quiet");
  await textsOf(page, ".troubled li").toContainEqual(
    expect.stringMatching(/^rc-quietofflinefor .* since .*Check its power/),
  );
  expect([await post("rc-quiet"), await post("ghost")]).toEqual([204, 404]);
  const { demoFaults } = await (await fetch(`${url}api/status`)).json();
  expect(demoFaults).toMatchObject([{ id: "rc-quiet", kind: "cut" }]);

  await press("Heat: tcxo-wired");
  await press("Reboot: fork-weak-signal");
  await textsOf(page, ".diagnosis .subject").toContain(
    "The oscillator is outside its ratingtcxo-wired",
  );
}

async function followEvents(page: Page) {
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
  expect(await text(await (await download).createReadStream())).toMatch(/^receive "job\/\d" from/m);
}

async function readBoardPage(page: Page, url: URL) {
  await page.locator("#table").getByRole("link", { name: "fork-weak-signal" }).click();
  await textsOf(page, "#timeline .what:has-text('booted')").toEqual([
    "Rebooted, unasked",
    "Booted",
  ]);
  await textsOf(page, "#round-trips li").not.toEqual([]);
  const exported = await page.locator("#export-csv").getAttribute("href");
  const download = await fetch(new URL(exported, url));
  expect(download.headers.get("content-disposition")).toContain("fork-weak-signal.csv");
  await page.goBack();
}

describeInBrowser("the dashboard on a gateway", (open) => {
  test("shows the demo's boards, events and faults, its stop, then the next gateway", async () => {
    const httpPort = await lastingPort();
    const demo = runDemo("--http", String(httpPort));
    const url = new URL(await demo.url());
    const { page, errors, origins } = await open(url.href);
    await seeHealthyFleet(page);
    await strikeBoards(page, url);
    await followEvents(page);
    await readBoardPage(page, url);
    expect(errors).toEqual([]);

    await demo.interrupt();
    expect(demo.output.stderr).not.toContain("Uncaught");
    await textsOf(page, "#connection").toEqual(["Disconnected"]);
    await textsOf(page, "[role=alert]").toEqual([
      expect.stringContaining("figures below are from"),
    ]);

    withoutThreads();
    await (await (await startRig({ httpPort })).login("lamp")).ask(request());
    await textsOf(page, "#table tbody th").toEqual(["lamp"]);
    await textsOf(page, "#connection").toEqual(["Live"]);
    expect([...origins]).toEqual([url.origin]);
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
    await textOf(page, STATUS).toBe("3 of 4 events in view · 2 of 3 boards");
    expect(await page.locator("main img").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(errors).toEqual([]);
  });

  test("loads a window first, and the rest when the view reaches back", async () => {
    const history = [...makeHistory({ nodes: ["a"], count: 7000 })];
    const { page, errors } = await open(
      await gatewayWith(history.map(({ payload }) => ["a", payload])),
    );
    await textOf(page, STATUS).toBe("116 of 1,000 events in view · more are stored");
    const canvas = page.getByRole("application");
    await canvas.press("0");
    await textOf(page, STATUS).toBe("7,000 of 7,000 events in view · zoom in for the messages");
    await canvas.press("Home");
    await canvas.press("ArrowRight");
    await textOf(page, ".space-time-pointed").toContain("“e0”");
    expect(errors).toEqual([]);
  });
});
