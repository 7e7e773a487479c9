/** A board's conditions as a strip above its charts, and all that happened to it as a list. */
import type { BoardHistory } from "../../gateway/history/types.js";
import type { Condition, NodeRow } from "../../gateway/services/fleet/node-row.js";
import type { TimelineEvent } from "../../gateway/services/fleet/timeline.js";
import { element, setText, showContent, showEach } from "../views/dom.js";
import { formatCount, formatDuration, formatMoment, formatSignedMs } from "../views/format.js";
import type { Tone } from "../views/labels.js";
import { type TimeRange, within } from "../views/sync-history.js";
import { CONDITION_TONES } from "./condition.js";
import { isOfEarlierPass } from "./joined-history.js";

export interface Stretch extends TimeRange {
  condition: Condition;
}

const MARKS = { boot: "↻", wake: "↑", step: "±", "wrong-bound": "!", era: "◆" };

/** The store lags a little, so the row has the last word on the present. */
export function stretchesOf(
  stored: BoardHistory | undefined,
  present: NodeRow | undefined,
  nowMs: number,
): Stretch[] {
  const shownPass = stored?.passes.find(({ pass }) => pass === stored.pass);
  // A condition that outlasted a step back may have begun at a time that is yet to come again.
  const row = present && {
    condition: present.condition,
    conditionSinceMs:
      present.conditionSinceMs > nowMs ? (shownPass?.fromMs ?? nowMs) : present.conditionSinceMs,
  };
  const changes = [
    ...(stored?.conditionAtStart ? [{ atMs: -Infinity, condition: stored.conditionAtStart }] : []),
    ...(stored?.timeline.filter((event) => event.kind === "condition") ?? []),
  ].filter(({ atMs }) => atMs < (row?.conditionSinceMs ?? Infinity));
  // Past the end of what was loaded, only the row's own stretch is known.
  const endMs = isOfEarlierPass(stored) ? (shownPass?.toMs ?? nowMs) : nowMs;
  const knownUntilMs = Math.min(row?.conditionSinceMs ?? endMs, stored?.toMs ?? nowMs);
  const past = changes.map(({ atMs, condition }, index) => ({
    condition,
    fromMs: atMs,
    toMs: changes[index + 1]?.atMs ?? knownUntilMs,
  }));
  return row
    ? [...past, { condition: row.condition, fromMs: row.conditionSinceMs, toMs: nowMs }]
    : past;
}

export function showStrip(
  strip: HTMLElement,
  stretches: Stretch[],
  events: TimelineEvent[],
  range: TimeRange,
): void {
  const percentAt = (atMs: number): number =>
    100 * Math.min(Math.max((atMs - range.fromMs) / (range.toMs - range.fromMs), 0), 1);
  const parts = [
    ...stretches
      .filter(({ fromMs, toMs }) => toMs > range.fromMs && fromMs < range.toMs)
      .map(({ condition, fromMs, toMs }) => ({
        className: "stretch",
        text: condition,
        title: condition,
        tone: CONDITION_TONES[condition],
        inset: `${percentAt(fromMs)}% ${100 - percentAt(toMs)}%`,
      })),
    ...within(events, range)
      .filter((event) => event.kind !== "condition")
      .map((event) => ({
        className: "mark",
        text: MARKS[event.kind],
        title: describe(event),
        tone: toneOf(event),
        inset: `${percentAt(event.atMs)}% auto`,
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
      return "Booted";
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
  if (event.kind === "condition") return CONDITION_TONES[event.condition];
  return event.kind === "wrong-bound" ? "bad" : event.kind === "step" ? "warning" : "neutral";
}
