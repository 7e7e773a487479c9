import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type ReportRun, writeReport } from "../../../sim/results/report/index.js";
/** Assertions on what a page shows, which wait for it. */
import type { Locator } from "playwright-core";
import { expect } from "vitest";
import { PATIENTLY, scratchFolder } from "../../support/scratch.js";

export const textOf = (locator: Locator) =>
  expect.poll(async () => (await locator.innerText()).replaceAll("\u00a0", " "), PATIENTLY);

/** How far down its canvas the highest pixel of a theme colour is, from 0 to 1. -1 for none. */
export function topOf(panel: Locator, name: string) {
  const find = (canvas: HTMLCanvasElement, variable: string) => {
    const { width, height } = canvas;
    const pixels = new Uint32Array(
      canvas.getContext("2d").getImageData(0, 0, width, height).data.buffer,
    );
    const hex = getComputedStyle(canvas).getPropertyValue(variable).slice(1);
    const at = pixels.indexOf(Number.parseInt(`ff${hex.match(/../g).reverse().join("")}`, 16));
    return at < 0 ? -1 : at / pixels.length;
  };
  return expect.poll(() => panel.locator("canvas").evaluate(find, `--${name}`), PATIENTLY);
}

export function fileOf(...runs: ReportRun[]): string {
  const folder = scratchFolder();
  writeReport(join(folder, "out/report.html"), runs);
  return pathToFileURL(join(folder, "out/report.html")).href;
}
