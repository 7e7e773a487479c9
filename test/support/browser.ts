import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { beforeAll, describe, onTestFinished, test } from "vitest";

const MISSING = "Chromium is neither on PATH nor in CHROMIUM_BIN";
const BROWSER_NAMES = ["chromium", "chromium-browser"];
/** The same engine, for a third less CPU. Benchmarks use the whole browser, as users do. */
const SHELL_NAME = "chromium-headless-shell";
/** Chromium would otherwise call home. */
export const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export interface WatchedPage {
  page: Page;
  /** Console errors, which include breaches of the content security policy, and exceptions. */
  errors: string[];
  origins: Set<string>;
}

export type OpenPage = (url: string, options?: BrowserContextOptions) => Promise<WatchedPage>;

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findChromium(names = BROWSER_NAMES): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = folders.flatMap((folder) => names.map((name) => join(folder, name)));
  return process.env.CHROMIUM_BIN || candidates.find(isExecutable);
}

/** A worker's files share one browser, which ends when its pipe to the worker closes. */
const worker = globalThis as { browser?: Promise<Browser> };

/** A suite whose every page has a context of its own. Without Chromium it is skipped, except in CI, where it fails. */
export function describeInBrowser(name: string, define: (open: OpenPage) => void): void {
  const executablePath = findChromium([SHELL_NAME, ...BROWSER_NAMES]);
  if (executablePath === undefined) {
    test(name, ({ skip }) => {
      if (process.env.CI) throw new Error(MISSING);
      console.warn(`Skipped "${name}": ${MISSING}`);
      skip(MISSING);
    });
    return;
  }

  describe(name, () => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await (worker.browser ??= chromium.launch({ executablePath, args: FLAGS }));
    });

    define(async (url, options) => {
      const context = await browser.newContext(options);
      onTestFinished(() => context.close());
      const page = await context.newPage();
      const watched: WatchedPage = { page, errors: [], origins: new Set() };
      page.on("console", (message) => {
        if (message.type() === "error") watched.errors.push(message.text());
      });
      page.on("pageerror", (error) => watched.errors.push(String(error)));
      page.on("request", (request) => watched.origins.add(new URL(request.url()).origin));
      await page.goto(url);
      return watched;
    });
  });
}
