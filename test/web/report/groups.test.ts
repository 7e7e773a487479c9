import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { writeReport } from "../../../sim/results/report/index.js";
import { buildSabotaged } from "../../sim/checks/group/sabotage.js";
import { BANK, cutsLosingMessages, group } from "../../sim/results/report/groups.js";
import { recorded } from "../../sim/results/report/recorded.js";
import { describeInBrowser } from "../../support/browser.js";
import { scratchFolder } from "../../support/scratch.js";
import { textOf, topOf } from "./shown.js";

describeInBrowser("the report of a group", (open) => {
  let modules;
  beforeAll(async () => void (modules = await buildSabotaged()));

  async function reportOf(scenario, options?) {
    const path = join(scratchFolder(), "report.html");
    writeReport(path, [await recorded(scenario, options)]);
    return open(pathToFileURL(path).href);
  }

  /** a asks once and b twice. Each calls `onGrant`, which may use `fail`. */
  const failingHolders = (onGrant: string) => `
    var fail = () => { throw new Error("<b>no answer</b>"); };
    var ask = () => group.lock("bus", ${onGrant});
    (clock.id === "a" ? [5000] : [20000, 40000]).forEach((afterMs) => setTimeout(ask, afterMs));`;

  test("shows a lock pass on from each holder whose callback throws", async () => {
    const { page, errors } = await reportOf(group(failingHolders("fail"), { duration: "1min" }));
    const locks = page.locator("#locks");
    await textOf(locks.locator("tbody")).toMatch(/bus in g\s+Free\s+3\s/);
    await textOf(locks.locator(".breach").first()).toMatch(
      /^app 5\.\d+s on a: .*<b>no answer<\/b>/,
    );
    expect(errors).toEqual([]);
  });

  test("says who keeps a lock by never releasing it, and who waits for ever", async () => {
    const code = failingHolders("() => {}");
    const { page, errors } = await reportOf(group(code, { duration: "5min" }));
    const locks = page.locator("#locks");
    await textOf(locks.locator("tbody")).toMatch(
      /bus in g\s+a still held it, after 4.9\d min; b still waited, after 4.6\d min\s+1\s/,
    );
    await textOf(locks.locator(".readout")).toMatch(/a holds it .*\nb waits from 20.* to the end/);
    await topOf(locks, "good").toBeGreaterThan(0);
    expect(await page.locator("#replicas, #cuts").count()).toBe(0);
    expect(errors).toEqual([]);
  });

  test("leads from a breach of exclusion to its two holders", async () => {
    const code = `setTimeout(() => group.lock("pump", () => {}), clock.id === "a" ? 0 : 2000);`;
    const faults = [{ at: "5s", kind: "half-open", node: "a", for: "30s" }];
    const config = { sabotage: "no wait for the lease" };
    const { page, errors } = await reportOf(group(code, { duration: "3min", faults }, config), {
      modules,
    });
    await page.locator("#violations tbody .link").first().click();
    const panel = page.locator("#locks article");
    await textOf(panel.locator(".breach")).toMatch(/exclusion .* on b: pump was granted while/);
    await textOf(panel.locator(".readout")).toMatch(/at the breach. a holds it .*\nb holds it/);
    for (const key of ["Home", "ArrowRight", "ArrowRight"]) await panel.press(key);
    await textOf(panel.locator(".readout")).toMatch(/^1\.\d+s: a holds it[^\n]*$/);
    expect(errors).toEqual([]);
  });

  test("shows a wait that breaks progress behind a request that was never released", async () => {
    const code = `setTimeout(() => group.lock("pump", (grant) => grant.release()), clock.id === "a" ? 0 : 2000);`;
    const { page } = await reportOf(group(code, { duration: "80s" }, { sabotage: "no release" }), {
      modules,
    });
    await textOf(page.locator("#locks .breach")).toMatch(/progress .* on b: a request for pump/);
    await textOf(page.locator("#locks .readout")).toMatch(
      /Nobody holds it\na is first in the queue .*\nb waits/,
    );
  });

  test("shows each replica's state where they disagree", async () => {
    const code = `var n = group.replicate("n", 0, (state, by) => state + (clock.id === "a" ? by : -by));
      if (clock.id === "a") setTimeout(() => n.submit(7), 5000);`;
    const { page, errors } = await reportOf(group(code));
    const panel = page.locator("#replicas article");
    const breaches = panel.locator(".breach");
    await textOf(breaches.first()).toMatch(/agreement 5\..* on b: .* another state for command 1/);
    // The submitter reads the log again after a lease, and still differs.
    await textOf(breaches.last()).toMatch(/agreement 1\d\..* on a: .* another state for command 1/);
    expect(await breaches.count()).toBe(2);
    await breaches.first().locator(".link").click();
    await textOf(panel.locator(".readout")).toMatch(
      /in the log: 1\na is at command 1, last applying 7, with the state 7\nb .* the state -7/,
    );
    await topOf(panel, "bad").toBeGreaterThan(0);
    expect(errors).toEqual([]);
  });

  test("sets a wrong cut beside the messages that crossed it", async () => {
    const { page, errors } = await reportOf(BANK, cutsLosingMessages());
    await textOf(page.locator("#cuts .breach").first()).toMatch(/^cut .* a cut left it out/);
    const row = page.locator("#collections tbody tr").first();
    await textOf(row).toMatch(/Wrong\s+branch1 = \d+.*; 0 in flight.*\s+.*; [1-9] across the cut/);
    await row.locator(".link").click();
    await page.locator("#cuts .u-over").hover();
    await textOf(page.locator("#cuts .readout")).toMatch(
      /branch\d collects from .*\nSeen: branch1 = .*: branch\d → /,
    );
    await topOf(page.locator("#cuts article"), "good").toBeGreaterThan(0);
    expect(errors).toEqual([]);
  });
});
