import { once } from "node:events";
import { get } from "node:http";
import { chromium } from "playwright-core";
import { FLAGS, findChromium } from "../../test/support/browser.js";
import type { Rig } from "../rig/rig.js";

export interface Dashboard {
  /** False once the gateway has closed its feed. */
  isFed(): boolean;
  close(): Promise<void>;
}

/** Reads the dashboard's feed, and with `withPage` opens the page in Chromium too. */
export async function openDashboard(rig: Rig, url: string, withPage: boolean): Promise<Dashboard> {
  const request = get(new URL("api/feed", url)).on("error", () => {});
  const [feed] = await once(request, "response");
  if (feed.statusCode !== 200) throw new Error(`The feed gave status ${feed.statusCode}`);
  feed.on("error", () => {}).resume();
  const browser = withPage
    ? await chromium.launch({ executablePath: findChromium(), args: FLAGS })
    : undefined;
  async function close(): Promise<void> {
    request.destroy();
    await browser?.close();
  }
  rig.defer(close);
  await (await browser?.newPage())?.goto(url);
  return { isFed: () => !feed.destroyed, close };
}
