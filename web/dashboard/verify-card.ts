/** One run of `driftlock verify`: its verdict, and its pairs' skew against the limit. */
import uPlot from "uplot";
import type { HeldReport } from "../../gateway/site/verify-reports.js";
import { element, setText } from "../views/dom.js";
import {
  formatAge,
  formatAxisMs,
  formatCount,
  formatElapsed,
  formatSignedMs,
} from "../views/format.js";
import { AXIS, colour, followSize, TIME_STEPS_MS } from "../views/plot.js";
import { currentTheme } from "../views/theme.js";

/** One for each pair that a report may hold. verify.css has their colours. */
const SLOTS = [0, 1, 2, 3, 4, 5];
/** A command that runs would have reported, or given up, by then. */
const SILENCE_MS_MAX = 30_000;
const HEADROOM = 1.15;

const BADGES = {
  running: ["Running", "warning"],
  silent: ["No result", "bad"],
  passed: ["Passed", "good"],
  failed: ["Failed", "bad"],
};

export class VerifyCard {
  private readonly title = element("h3", "");
  private readonly summary = element("span", "muted");
  private readonly badge = element("span", "badge");
  private readonly pairs = element("ul", "legend");
  private readonly failures = element("div", "");
  private readonly card: HTMLElement;
  private readonly plot: uPlot;
  private readonly resizes: ResizeObserver;
  private report: HeldReport | undefined;
  private drawnTheme = "";

  constructor(parent: HTMLElement) {
    const box = element("div", "verify-chart");
    const header = element("header", "", this.title, this.summary, this.badge);
    this.card = element("article", "panel board-panel", header, box, this.pairs, this.failures);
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

  show(report: HeldReport, nowMs: number): void {
    const { state, sender, matched, pulses, maxSkewMs, receivedMs } = report;
    const ageMs = nowMs - receivedMs;
    const [text, tone] = BADGES[state === "running" && ageMs > SILENCE_MS_MAX ? "silent" : state];
    setText(this.badge, text);
    this.badge.dataset.tone = tone;
    setText(this.title, `Bench of ${sender}`);
    setText(
      this.summary,
      `${formatCount(matched)} of ${formatCount(pulses)} pulses matched · limit ±${formatAxisMs(maxSkewMs)} · ${formatAge(ageMs)}`,
    );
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

  private draw({ atMs, pairs, failures, maxSkewMs, durationMs }: HeldReport): void {
    // The two added ends carry the limit across the whole run.
    const times = [0, ...atMs, durationMs];
    this.plot.setData([
      times,
      times.map(() => maxSkewMs),
      times.map(() => -maxSkewMs),
      ...SLOTS.map((slot) => [null, ...(pairs[slot]?.skewMs ?? atMs.map(() => null)), null]),
    ]);
    this.pairs.replaceChildren(
      ...pairs.map(({ a, b, meanMs, worstMs }, slot) => {
        const tone = Math.abs(worstMs) > maxSkewMs ? "alarming" : "";
        const worst = element("span", tone, `worst ${formatSignedMs(worstMs)}`);
        const key = element("li", "key", `${a} − ${b}: mean ${formatSignedMs(meanMs)}, `, worst);
        key.style.setProperty("--pair", `var(--pair-${slot})`);
        return key;
      }),
    );
    this.failures.replaceChildren(...failures.map((text) => element("p", "notice", text)));
  }
}
