/** One run of `driftlock verify`: its verdict, and its pairs' skew against the limit. */
import uPlot from "uplot";
import type { ListedPair } from "../../firmware/core/verify-wire.js";
import type { HeldReport } from "../../gateway/site/verify-reports.js";
import { element, setText } from "../views/dom.js";
import {
  formatAge,
  formatAxisMs,
  formatCount,
  formatElapsed,
  formatSignedMs,
} from "../views/format.js";
import { setBadge, type Tone } from "../views/labels.js";
import { AXIS, colour, followSize, TIME_STEPS_MS } from "../views/plot.js";
import { currentTheme } from "../views/theme.js";

/** One for each pair that a report may hold. verify.css has their colours. */
const SLOTS = [0, 1, 2, 3, 4, 5];
/** A command that runs reports every second. */
const SILENCE_MS_MAX = 10_000;
/** An older pass says little of the bench as it is now. */
const FRESH_MS_MAX = 5 * 60_000;
const HEADROOM = 1.15;

export class VerifyCard {
  private readonly title = element("h3", "");
  private readonly summary = element("span", "muted");
  private readonly badge = element("span", "badge");
  private readonly pairs = element("ul", "legend");
  private readonly box = element("div", "verify-chart");
  private readonly extent = element("p", "muted left-out");
  private readonly failures = element("div", "");
  private readonly card: HTMLElement;
  private readonly plot: uPlot;
  private readonly resizes: ResizeObserver;
  private report: HeldReport | undefined;
  private drawnTheme = "";

  constructor(parent: HTMLElement) {
    const { box } = this;
    const header = element("header", "", this.title, this.summary, this.badge);
    this.card = element(
      "article",
      "panel board-panel",
      header,
      box,
      this.extent,
      this.pairs,
      this.failures,
    );
    parent.append(this.card);
    const limit = { stroke: colour("bad"), dash: [6, 4], points: { show: false } };
    const lines = SLOTS.map((slot): uPlot.Series => {
      const stroke = colour(`pair-${slot}`);
      return { stroke, width: 1.75, points: { size: 5, fill: stroke } };
    });
    const options: uPlot.Options = {
      width: 400,
      height: 220,
      padding: [10, 30, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { time: false },
        y: { range: (_, min, max) => [min * HEADROOM, max * HEADROOM] },
      },
      axes: [
        {
          ...AXIS,
          size: 26,
          space: 90,
          incrs: TIME_STEPS_MS,
          values: (_, splits) => splits.map(formatElapsed),
        },
        { ...AXIS, size: 68, values: (_, splits) => splits.map(formatAxisMs) },
      ],
      series: [{}, limit, { ...limit }, ...lines],
    };
    this.plot = new uPlot(options, undefined, box);
    this.resizes = followSize(this.plot, box);
  }

  /** `isInDoubt` if a later run has not passed, or may not have. */
  show(report: HeldReport, nowMs: number, isInDoubt: boolean): void {
    const { sender, matched, pulses, maxSkewMs, receivedMs } = report;
    const ageMs = nowMs - receivedMs;
    setBadge(this.badge, ...verdictOf(report, ageMs, isInDoubt));
    setText(this.title, `Bench of ${sender}`);
    const count =
      pulses === 0
        ? "No pulses"
        : `${formatCount(matched)} of ${formatCount(pulses)} pulses matched`;
    setText(this.summary, `${count} · limit ±${formatAxisMs(maxSkewMs)} · ${formatAge(ageMs)}`);
    // A canvas does not follow the theme by itself.
    if (report === this.report && currentTheme() === this.drawnTheme) return;
    this.report = report;
    this.drawnTheme = currentTheme();
    this.draw(report);
  }

  destroy(): void {
    this.resizes.disconnect();
    this.plot.destroy();
    this.card.remove();
  }

  private draw(report: HeldReport): void {
    const { atMs, pairs, otherPairs = [], failures, totals, maxSkewMs, durationMs } = report;
    this.box.hidden = this.pairs.hidden = pairs.length === 0;
    // The two added ends carry the limit across the whole run.
    const times = [0, ...atMs, durationMs];
    this.plot.setData([
      times,
      times.map(() => maxSkewMs),
      times.map(() => -maxSkewMs),
      ...SLOTS.map((slot) => [null, ...(pairs[slot]?.skewMs ?? atMs.map(() => null)), null]),
    ]);
    this.pairs.replaceChildren(
      ...[...pairs, ...otherPairs].map((pair, slot) => pairKey(pair, slot, maxSkewMs)),
    );
    setText(this.extent, describeExtent(report));
    this.extent.hidden = this.extent.textContent === "";
    this.failures.replaceChildren(...failures.map((text) => element("p", "notice", text)));
    const moreCount = (totals?.failures ?? 0) - failures.length;
    if (moreCount <= 0) return;
    const more = `${formatCount(moreCount)} more ${moreCount === 1 ? "failure" : "failures"}`;
    this.failures.append(element("p", "muted left-out", `And ${more}, which the command gives.`));
  }
}

function verdictOf({ state }: HeldReport, ageMs: number, isInDoubt: boolean): [Tone, string] {
  if (state === "failed") return ["bad", "Failed"];
  if (state === "running")
    return ageMs > SILENCE_MS_MAX ? ["bad", "No result"] : ["warning", "Running"];
  // The gateway's clock has been set back since.
  if (ageMs < -SILENCE_MS_MAX) return ["neutral", "Passed earlier"];
  return isInDoubt || ageMs > FRESH_MS_MAX
    ? ["neutral", `Passed ${formatAge(ageMs)}`]
    : ["good", "Passed"];
}

function pairKey(
  { a, b, meanMs, worstMs, isDisjoint }: ListedPair,
  slot: number,
  maxSkewMs: number,
): HTMLElement {
  const tone = Math.abs(worstMs) > maxSkewMs ? "alarming" : "";
  const worst = element("span", tone, `worst ${formatSignedMs(worstMs)}`);
  const key = element("li", "key", `${a} − ${b}: mean ${formatSignedMs(meanMs)}, `, worst);
  if (isDisjoint) key.append(element("span", "alarming", "disjoint bounds"));
  key.style.setProperty("--pair", `var(--pair-${slot}, transparent)`);
  return key;
}

/** Empty while the chart has every pair. */
function describeExtent({ pairs, otherPairs = [], totals }: HeldReport): string {
  if (totals === undefined) {
    return pairs.length < SLOTS.length
      ? ""
      : "An earlier release ran this, and sent at most six pairs.";
  }
  if (totals.pairs <= pairs.length) return "";
  const unlisted = totals.pairs - pairs.length - otherPairs.length;
  return [
    `${formatCount(totals.failingPairs)} of ${formatCount(totals.pairs)} pairs ${totals.failingPairs === 1 ? "fails" : "fail"}.`,
    `The chart has the ${pairs.length} furthest apart.`,
    ...(unlisted > 0 ? [`${formatCount(unlisted)} are not listed: --json has them all.`] : []),
  ].join(" ");
}
