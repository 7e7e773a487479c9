/** A board's conditions as a strip above its charts, and all that happened to it as a list. */
import type { BoardHistory } from "../../gateway/history/types.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import type { PastCondition, TimelineEvent } from "../../gateway/services/fleet/timeline.js";
import { element, setText, showContent, showEach } from "../views/dom.js";
import { formatCount, formatDuration, formatMoment, formatSignedMs } from "../views/format.js";
import type { Tone } from "../views/labels.js";
import { type TimeRange, within } from "../views/sync-history.js";
import { CONDITION_TONES } from "./condition.js";
import { isOfEarlierPass, type Stretch, storedStretchesOf } from "./joined-history.js";

const MARKS = { boot: "↻", wake: "↑", step: "±", "wrong-bound": "!", era: "◆" };

const TONES: Record<PastCondition, Tone> = { ...CONDITION_TONES, "not recorded": "neutral" };

/** The store lags a little, so the row adds a change that is newer than all of the store's. */
export function stretchesOf(
  stored: BoardHistory | undefined,
  row: NodeRow | undefined,
  nowMs: number,
): Stretch[] {
  const shownPass = stored?.passes.find(({ pass }) => pass === stored.pass);
  const endMs = isOfEarlierPass(stored) ? (shownPass?.toMs ?? nowMs) : nowMs;
  const past = stored ? storedStretchesOf(stored, endMs) : [];
  if (row === undefined) return past;

  // A condition that outlasted a step back may have begun at a time that is yet to come again.
  const sinceMs =
    row.conditionSinceMs > nowMs ? (shownPass?.fromMs ?? nowMs) : row.conditionSinceMs;
  const last = past.pop();
  const present = { condition: row.condition, fromMs: sinceMs, toMs: nowMs };
  if (last === undefined) return [present];
  // A gap that began before the range has no time, and may still be newer than the row's change.
  const isStoredNewer =
    last.fromMs >= sinceMs ||
    (last.condition === "not recorded" && sinceMs <= (stored?.fromMs ?? 0));
  if (isStoredNewer) return [...past, { ...last, toMs: nowMs }];
  return [...past, { ...last, toMs: Math.min(last.toMs, sinceMs) }, present];
}

/** How long the board spent in each condition within the range, longest first. */
export function describeTotals(stretches: Stretch[], range: TimeRange): string {
  const totalsMs = new Map<PastCondition, number>();
  for (const { condition, fromMs, toMs } of stretches) {
    const forMs = Math.min(toMs, range.toMs) - Math.max(fromMs, range.fromMs);
    if (forMs > 0) totalsMs.set(condition, (totalsMs.get(condition) ?? 0) + forMs);
  }
  return [...totalsMs]
    .filter(([, forMs]) => forMs >= 1000)
    .sort(([, a], [, b]) => b - a)
    .map(([condition, forMs]) => `${condition} ${formatDuration(forMs)}`)
    .join(" · ");
}

/** Where the board's own past begins. The gateway's eras reach back to before it was first heard. */
export function firstEventMs(stored: BoardHistory | undefined): number {
  if (stored?.conditionAtStart) return -Infinity;
  return stored?.timeline.find(({ kind }) => kind !== "era")?.atMs ?? Infinity;
}

function percentAt(atMs: number, { fromMs, toMs }: TimeRange): number {
  return 100 * Math.min(Math.max((atMs - fromMs) / (toMs - fromMs), 0), 1);
}

/** The `inset-inline` that lays a part of the range over a box as wide as the whole. */
export function insetOf(part: TimeRange, range: TimeRange): string {
  return `${percentAt(part.fromMs, range)}% ${100 - percentAt(part.toMs, range)}%`;
}

export function showStrip(
  strip: HTMLElement,
  stretches: Stretch[],
  events: TimelineEvent[],
  range: TimeRange,
): void {
  const parts = [
    ...stretches
      .filter(({ fromMs, toMs }) => toMs > range.fromMs && fromMs < range.toMs)
      .map(({ condition, fromMs, toMs }) => ({
        className: condition === "not recorded" ? "stretch unrecorded" : "stretch",
        text: condition,
        title: condition,
        tone: TONES[condition],
        inset: insetOf({ fromMs, toMs }, range),
      })),
    ...within(events, range)
      .filter((event) => event.kind !== "condition")
      .map((event) => ({
        className: "mark",
        text: MARKS[event.kind],
        title: describe(event),
        tone: toneOf(event),
        inset: `${percentAt(event.atMs, range)}% auto`,
      })),
  ];
  const create = (): HTMLElement => element("span", "");
  showEach(strip, parts, create, (part, { className, text, title, tone, inset }) => {
    setText(Object.assign(part, { className, title }), text);
    part.dataset.tone = tone;
    part.style.insetInline = inset;
  });
}

export function showEventList(
  list: HTMLElement,
  stored: BoardHistory | undefined,
  range: TimeRange,
  nowMs: number,
): void {
  const events = within(stored?.timeline ?? [], range);
  const changesMs = events.filter(({ kind }) => kind === "condition").map(({ atMs }) => atMs);
  showContent(list, { events, omitted: stored?.omittedEvents ?? 0 }, ({ omitted }) => {
    const lines = events.map((event) => {
      const endMs = event.kind === "condition" && changesMs.find((atMs) => atMs > event.atMs);
      const mark = element("span", "mark", event.kind === "condition" ? "●" : MARKS[event.kind]);
      mark.dataset.tone = toneOf(event);
      mark.ariaHidden = "true";
      return element(
        "li",
        "",
        element("time", "muted", formatMoment(event.atMs, nowMs)),
        mark,
        element("span", "what", describe(event)),
        element("span", "muted", endMs ? `for ${formatDuration(endMs - event.atMs)}` : ""),
      );
    });
    const rest = element("li", "muted", `and ${formatCount(omitted)} earlier: zoom in for them`);
    return [...lines.reverse(), ...(omitted > 0 ? [rest] : [])];
  });
}

function describe(event: TimelineEvent): string {
  switch (event.kind) {
    case "condition":
      return event.condition[0].toUpperCase() + event.condition.slice(1);
    case "boot":
      return event.isUnasked ? "Rebooted, unasked" : "Booted";
    case "wake":
      return "Woke from sleep";
    case "step":
      return `Stepped its clock by a measured ${formatSignedMs(event.byMs)}`;
    case "wrong-bound":
      return "The audit caught a wrong bound";
    case "era":
      return `The gateway began era ${event.era}`;
  }
}

function toneOf(event: TimelineEvent): Tone {
  if (event.kind === "condition") return TONES[event.condition];
  if (event.kind === "boot" && event.isUnasked) return "warning";
  return event.kind === "wrong-bound" ? "bad" : event.kind === "step" ? "warning" : "neutral";
}
