/** An operator's search for why a valve opened, on the built page and a real gateway. */
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { packagePath } from "../../../toolchain/package-path.js";
import { scratchFolder, startRig } from "../../gateway/rig.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { describeInBrowser } from "../../support/browser.js";
import { PATIENTLY } from "../../support/scratch.js";
import { at, stamp } from "../fixtures.js";
import { textsOf } from "./dashboard-page.js";

const START_MS = Date.UTC(2030, 0, 31, 19);
const DAY_MS = 86_400_000;
const STATUS = ".space-time-status";

const chatter = (count: number, timeMs: number) => [
  stamp("lamp", count, { lamp: count }, at(timeMs)),
  "tick",
  0,
  0,
];
const REPORTS = [
  [stamp("door", 1, { door: 1 }, at(START_MS)), "door/open", 1, 0],
  [stamp("relay", 2, { door: 1, relay: 1 }, at(START_MS + 900)), "door/open", ["door", 1, ""], 0],
  [stamp("relay", 1003, { relay: 1003 }, at(START_MS + DAY_MS)), "flow", 1, 1002],
  [
    stamp("valve", 1004, { relay: 1003, valve: 1 }, at(START_MS + DAY_MS + 900)),
    "flow",
    ["relay", 1003, ""],
    0,
  ],
  ...Array.from({ length: 1100 }, (_, index) =>
    chatter(index + 1, START_MS + 2 * DAY_MS + 1000 * index),
  ),
];

async function startSite() {
  withoutThreads();
  const options = {
    dataDir: scratchFolder(),
    httpPort: await lastingPort(),
    webRoot: packagePath("dist/web"),
  };
  const start = async (reports: unknown[][], eventCount: number) => {
    const rig = await startRig(options);
    for (const node of new Set(reports.map(([each]) => each.node))) {
      const { client } = await rig.login(node);
      for (const fields of reports.filter(([each]) => each.node === node)) {
        client.publish(`driftlock/event/${node}`, JSON.stringify([1, ...fields]));
      }
    }
    await expect.poll(() => rig.json("/api/status"), PATIENTLY).toMatchObject({ eventCount });
    return rig.gateway;
  };
  return { start, gateway: await start(REPORTS, REPORTS.length) };
}

async function find(page: Page, fields: Record<string, string>) {
  for (const [label, text] of Object.entries(fields))
    await page.getByLabel(label, { exact: true }).fill(text);
  await page.getByRole("button", { name: "Find" }).click();
}

const row = (page: Page, name: string) => textsOf(page, `[data-row=${name}] dd`);
const holding = (text: string) => [expect.stringContaining(text)];

describeInBrowser("stored events on the dashboard", (open) => {
  test("are found, related through a reboot, and still picked after a restart", async () => {
    const { start, gateway } = await startSite();
    const { page } = await open(gateway.dashboardUrl, { timezoneId: "Europe/Berlin" });
    await textsOf(page, STATUS).toEqual(holding("of 1,000 events"));
    await page.getByPlaceholder("Boards").fill("door, valve");
    await textsOf(page, STATUS).toEqual(["1 of 2 events in view"]);

    await find(page, {
      "Label or topic": "OPEN",
      "To date": "2030-01-31",
      "To time": "20:00",
      "On board": "door",
    });
    await textsOf(page, "#event-hits li").toEqual(["31 Jan 2030 20:00:00.000doorsent “door/open”"]);
    await page.locator("#event-hits button").click();
    await find(page, {
      "Label or topic": "",
      "From date": "2030-02-01",
      "To date": "2030-02-01",
      "To time": "",
      "On board": "valve",
    });
    await page.getByRole("button", { name: "received “flow”" }).click();
    await row(page, "b").toEqual(holding("1 Feb 2030 20:00:00.900"));
    // The relay, through which the chain runs, is not loaded.
    await row(page, "vectors").toEqual(holding("A happened before B"));
    await row(page, "vectors").toEqual(holding("rebooted"));
    const exported = await page
      .getByRole("link", { name: "Export as JSON Lines" })
      .getAttribute("href");
    expect(exported).toBe(
      `api/events.jsonl?board=valve&since=${Date.parse("2030-02-01T00:00+01:00")}&until=${Date.parse("2030-02-01T23:59:59.999+01:00")}`,
    );

    await page.getByPlaceholder("Boards").fill("relay, valve, lamp");
    await textsOf(page, STATUS).toEqual(holding("2 of 1,003 events in view"));
    await gateway.close();
    await textsOf(page, "#connection").toEqual(["Disconnected"]);
    const late = [
      stamp("valve", 1008, { relay: 1003, valve: 5 }, at(START_MS + DAY_MS + 2000)),
      21.5,
      0,
      0,
    ];
    await start([late], REPORTS.length + 1);
    await textsOf(page, STATUS).toEqual(holding("3 of 1,004 events in view"));
    await row(page, "a").toEqual(holding("door sent"));
    await row(page, "vectors").toEqual(holding("A happened before B"));
    await find(page, { "Label or topic": "21.5" });
    await page.getByRole("button", { name: "noted “21.5”" }).click();
    await row(page, "a").toEqual(holding("before it: 3 missing"));
  });

  test("say so when they cannot be loaded, and come once they can", async () => {
    const { gateway } = await startSite();
    const { page } = await open("about:blank");
    await page.route("**/api/events?*", (route) =>
      route.fulfill({ status: 503, body: "The history is busy" }),
    );
    await page.goto(`${gateway.dashboardUrl}#label=flow`);
    await textsOf(page, "#events-failure").toEqual(holding("The history is busy"));
    await textsOf(page, "#event-summary").toEqual(["The search failed. The history is busy."]);
    await textsOf(page, STATUS).toEqual(["Not loaded"]);
    await page.unrouteAll();
    await textsOf(page, STATUS).toEqual(holding("of 1,000 events"));
    await textsOf(page, "#events-failure").toEqual([]);
  });
});
