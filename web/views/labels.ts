/** Small pieces of text that the style sheets colour. */
import { element, setText } from "./dom.js";

export type Tone = "good" | "warning" | "bad" | "neutral";

export function badge(tone: Tone, text: string): HTMLElement {
  const created = element("span", "badge", text);
  created.dataset.tone = tone;
  return created;
}

/** Changes a badge in place. */
export function setBadge(target: HTMLElement, tone: Tone, text: string): void {
  setText(target, text);
  if (target.dataset.tone !== tone) target.dataset.tone = tone;
}

/** A legend's entry. The style sheet draws the sample of each series. */
export function key(series: string, title: string, tag: "span" | "dt" = "span"): HTMLElement {
  const created = element(tag, "key", title);
  created.dataset.series = series;
  return created;
}
