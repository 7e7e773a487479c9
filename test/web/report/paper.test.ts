/** What a lecturer sees of Lamport's paper, in runs that passed and in runs that failed. */
import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { recorded } from "../../sim/results/report/recorded.js";
import { describeInBrowser } from "../../support/browser.js";
import { sabotagedBuild } from "../../support/sabotage.js";
import { PATIENTLY } from "../../support/scratch.js";
import { fileOf, textOf, topOf } from "./shown.js";

function bundled(name: string, changes: object) {
  const written = parse(readFileSync(`sim/bundled/${name}.yaml`, "utf8"));
  for (const node of written.nodes) node.app = `sim/bundled/${node.app}`;
  return { ...written, ...changes };
}

/** The texts of the next draw of a section's canvas, from left to right. */
async function paintedAfter(page: Page, id: string, act: () => Promise<unknown>) {
  await page.locator(`#${id} canvas`).evaluate((canvas: HTMLCanvasElement) => {
    const pen = canvas.getContext("2d");
    const texts: [string, number][] = [];
    pen.scale = (...values) => {
      texts.length = 0;
      CanvasRenderingContext2D.prototype.scale.apply(pen, values);
    };
    pen.fillText = (text, x) => void texts.push([text.replaceAll("\u00a0", " "), x]);
    Object.assign(window, { texts });
  });
  await act();
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
  const texts = await page.evaluate<[string, number][]>("texts");
  return texts.sort((a, b) => a[1] - b[1]).map(([text]) => text);
}

describeInBrowser("the report of Lamport's paper", (open) => {
  test("a mutex opens where members contend, and its queues follow each step", async () => {
    const run = await recorded(bundled("paper-mutex", { duration: "30s", chaos: false }));
    const { page, errors } = await open(fileOf(run));
    const section = page.locator("#mutex");
    const members = section.locator(".members");
    await textOf(members).toMatch(/Holds “bus”/);
    await textOf(members).toMatch(/Waits for arm\d's release/);
    for (const colour of ["request", "good", "warning"]) await topOf(section, colour).not.toBe(-1);
    const first = await members.locator(".held").innerText();
    const queues = await members.locator(".queue").allInnerTexts();
    expect(queues.map((queue) => queue.split(/\s/)[0])).toEqual([first, first, first]);

    const texts = await paintedAfter(page, "mutex", () => page.getByLabel("Next step").click());
    const [stamp, holder] = first.split(":");
    expect(texts).toEqual(expect.arrayContaining([`request ${stamp}`, "enter"]));
    await textOf(section).toMatch(new RegExp(`${holder} releases “bus” with stamp \\d+.*rule 3`));
    await textOf(members.locator(".acting .queue")).not.toContain(first);
    expect(await members.getByText(first, { exact: true }).count()).toBe(2);
    expect(errors).toEqual([]);
  });

  test("a mutex that broke exclusion opens at the second entry", async () => {
    const modules = await sabotagedBuild("driftlock-mutex", [
      "mutex/rules.ts",
      "grantIfFirst",
      "port, member, request",
      "const all = member.queue; member.queue = [request]; sound(port, member, request); member.queue = all",
    ]);
    const written = bundled("paper-mutex", { duration: "30s", chaos: false });
    const run = await recorded(written, { modules });
    const { node } = run.result.violations.find(({ promise }) => promise === "exclusion");
    const { page } = await open(fileOf(run), { viewport: { width: 375, height: 700 } });
    await textOf(page.locator('#mutex [data-row="a"]')).toMatch(new RegExp(`${node} enters “bus”`));
    await textOf(page.locator('#mutex [data-row="a"]')).toContain("against rule 5");
    expect(await page.locator("#mutex .held").count()).toBe(2);
    expect(await page.locator("#mutex").evaluate((each) => each.scrollWidth)).toBeLessThan(376);
  });

  test("peers that missed their skew show it against ε, and their jumps", async () => {
    const changes = { duration: "2min", expect: { skewMax: "1ms" } };
    const run = await recorded(bundled("peers", changes));
    const { skewMs, epsilonMs, fromMs } = run.result.peers;
    expect(run.result.ok).toBe(false);
    const { page, errors } = await open(fileOf(run));
    await page.getByText("Whole run").click();
    const [skew, behind] = await page.locator("#skew article").all();
    await textOf(skew.locator(".readout")).toBe(
      `In view: skew up to ${skewMs.toPrecision(3)} ms once ε applies · ` +
        `ε = ${epsilonMs.toPrecision(3)} ms from ${(fromMs / 1000).toFixed(1)}s`,
    );
    for (const colour of ["good", "bad"]) await topOf(skew, colour).toBeGreaterThan(0);
    await textOf(behind.locator(".readout")).toMatch(/lamp\d jumps by up to \d\.\d\d ms/);
    await topOf(behind, "accent").toBeGreaterThan(0);
    await behind.press("End");
    await textOf(behind.locator(".readout")).toMatch(/lamp\d leads/);
    expect(errors).toEqual([]);
  });

  test("anomalies open in the Lamport layout, one at a time", async () => {
    const run = await recorded(
      bundled("anomaly", { duration: "18s", expect: { errorMax: "1us" } }),
    );
    expect(run.result.ok).toBe(false);
    const { page, errors } = await open(fileOf(run));
    const caption = page.locator("#order .caption");
    await textOf(caption).toMatch(
      /press stamped “part done” with Lamport time 6, .* gate stamped “gate opened” with Lamport time 1\. Lamport order puts the effect before its cause/,
    );
    const labelsAfter = async (act: () => Promise<unknown>) =>
      (await paintedAfter(page, "order", act)).filter((text) => text.includes("·"));
    // The cause is the last event before the pulse. Both alarms are due at once, so it may be either.
    const cause = expect.stringMatching(/^↯ (stroke|part done) · 12$/);
    expect(await labelsAfter(() => page.getByLabel("Next anomaly").click())).toEqual([
      "gate opened · 2",
      cause,
    ]);
    await textOf(page.locator("#order nav")).toMatch(/Anomaly 2 of 3/);
    expect(await labelsAfter(() => page.locator("#order select").selectOption("time"))).toEqual([
      cause,
      "gate opened · 2",
    ]);
    expect(errors).toEqual([]);
  });

  test("a long run's ticks are round times, at every scale", async () => {
    const run = await recorded(bundled("anomaly", { duration: "12s" }));
    const { items } = run.recording.order.events;
    const { stamp } = items.at(-1).event;
    stamp.earliest = stamp.latest = run.recording.startMs + 86_400_000;
    const { page } = await open(fileOf(run));
    const canvas = page.locator("#order canvas");
    const ticksAfter = async (key: string) =>
      (await paintedAfter(page, "order", () => canvas.press(key))).filter((text) =>
        /^\d/.test(text),
      );
    await page.locator("#order select").selectOption("time");
    expect(await ticksAfter("0")).toEqual(["0s", "6h", "12h", "18h", "1d"]);
    await canvas.press("Escape");
    for (let count = 0; count < 14; count++) await canvas.press("+");
    await expect.poll(() => ticksAfter("Escape"), PATIENTLY).toContain("12h 1s");
    for (let count = 0; count < 3; count++) await canvas.press("+");
    for (const tick of await ticksAfter("Escape"))
      expect(tick).toMatch(/^1\dh (\d+min )?\d+\.\ds$/);
  });
});
