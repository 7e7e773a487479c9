/** Pins as a logic analyser draws them, and their skew between boards. */
import type { PinSkewHistory } from "../../sim/results/report/skew-recorder.js";
import type { Failure } from "../../sim/results/report/part.js";
import { formatAxisMs, formatCount, formatInstant, formatMs } from "../views/format.js";
import type { Span } from "../views/lanes.js";
import type { TimeRange } from "../views/sync-history.js";
import { type BoardLane, LanesPanel } from "./lanes-panel.js";
import { button, leftOut, note, section } from "./parts.js";
import type { RunView, Section } from "./run-view.js";
import { rangeAround } from "./slots.js";
import { boardPages, worstFirst } from "./board-pages.js";
import { describeStretches, highest, isWhole, stepsOf } from "./series.js";
import { decode, type Lag, lagOf, nearestEdge, nearestOf, placeAt, type Trace } from "./traces.js";

const TRACES_PER_PAGE = 12;
const CLOSE_UP_TRACES_MAX = 8;
/** A close-up is this many times as long as what went wrong. */
const CLOSE_UP_FACTOR = 8;
const DENSE_EDGES = 300;
const SKEW_HEIGHT = 90;
const HEADROOM = 1.25;

export const pinsSection: Section = (view) => {
  const { pins, skews = [] } = view.run.parts;
  if (!pins) return undefined;
  const traces = worstFirst(pins.traces.items.map(decode), view);
  const failures = view.run.failures.filter(({ name }) => name.startsWith("pin"));
  const limited = skews.filter(({ limitMs }) => limitMs !== undefined).map(({ pin }) => pin);
  const lags = failures.flatMap((failure) => lagBehind(failure, traces, limited) ?? []);

  let shown: Trace[] = [];
  const analyser = new LanesPanel(view, {
    title: "Edges",
    lanes: (range) => shown.map((trace) => laneOf(trace, range, lags)),
    read: (atMs, range) => readTraces(shown, traces, atMs, range),
  });
  const paging = { size: TRACES_PER_PAGE, label: "Pins of board" };
  const controls = boardPages(view, traces, paging, (page) => {
    shown = page;
    analyser.draw();
  });
  const thinned =
    `Every edge is kept ${describeStretches(pins.complete)}. ` +
    "Elsewhere a grey block stands for edges that were left out.";
  return section(
    "pins",
    "Pins",
    controls,
    failures.length > 0 ? closeUp(view, failures[0], traces, limited) : "",
    ...skews.map((history) => skewPanel(view, history)),
    analyser.element,
    isWhole(pins.complete, view.range) ? "" : note(thinned),
    leftOut(pins.traces, "first traces, failures leading,"),
  );
};

/** The edge that a missed `pinSkew` blames. */
function lagBehind(failure: Failure, traces: Trace[], pins: string[]): Lag | undefined {
  if (failure.name !== "pinSkew") return undefined;
  const own = traces.filter(({ node }) => node === failure.nodes[0]);
  // A scenario may name a pin by an alias, which no trace bears.
  const named = own.filter(({ pin }) => pins.includes(pin));
  const lags = (named.length > 0 ? named : own).flatMap((trace) =>
    [true, false].flatMap((isRising) => {
      const edge = nearestEdge(trace, failure.atMs, isRising);
      return (edge && lagOf(edge, traces)) ?? [];
    }),
  );
  const isAtFailure = ({ atMs, othersMs }: Lag): boolean =>
    Math.abs(failure.atMs - atMs) <= Math.abs(othersMs - atMs) + 1;
  return nearestOf(lags.filter(isAtFailure), failure.atMs) as Lag | undefined;
}

function describeLag({ atMs, othersMs }: Lag): string {
  return `${formatMs(Math.abs(atMs - othersMs))} ${atMs < othersMs ? "early" : "late"}`;
}

/** Its range is its own, so the failure stays in sight while the other charts show the whole run. */
function closeUp(view: RunView, failure: Failure, traces: Trace[], pins: string[]): HTMLElement {
  const lag = lagBehind(failure, traces, pins);
  const isBlamed = ({ node }: Trace): boolean => failure.nodes.includes(node);
  const shown = traces
    .filter(({ pin }) => pin === (lag?.trace.pin ?? pin))
    .sort((a, b) => Number(isBlamed(b)) - Number(isBlamed(a)))
    .slice(0, CLOSE_UP_TRACES_MAX);
  const lengthMs = lag ? Math.abs(lag.atMs - lag.othersMs) : holdMs(shown[0], failure.atMs);
  const range = rangeAround(failure.atMs, CLOSE_UP_FACTOR * lengthMs, view.run.durationMs);
  const when = formatInstant(failure.atMs);
  const panel = new LanesPanel(view, {
    title: lag
      ? `${lag.trace.node} was ${describeLag(lag)} on ${lag.trace.pin} at ${when}`
      : `${failure.name} failed on ${failure.nodes[0] ?? "the boards"} at ${when}`,
    range,
    lanes: () => shown.map((trace) => laneOf(trace, range, lag ? [lag] : [])),
    read: () => `a close-up of where ${failure.name} was missed`,
  });
  const zoom = button("Zoom every chart here", () => view.zoomTo(range), "link");
  panel.element.querySelector("header")?.append(zoom);
  panel.element.dataset.tone = "bad";
  return panel.element;
}

function holdMs(trace: Trace | undefined, atMs: number): number {
  const place = trace ? placeAt(trace, atMs) : 0;
  return (trace && trace.timesMs[place + 1] - trace.timesMs[place]) || 1000;
}

function skewPanel(view: RunView, { pin, limitMs, skewMs }: PinSkewHistory): HTMLElement {
  // A skew holds until the next edges.
  let last: number | null = null;
  const held = { ...skewMs, values: skewMs.values.map((value) => (last = value ?? last)) };
  const limit =
    limitMs === undefined ? undefined : { value: limitMs, text: `limit ${formatAxisMs(limitMs)}` };
  const panel = new LanesPanel(view, {
    title: `Skew on ${pin}`,
    lanes: (range) => {
      const topMs = Math.max(highest(held, undefined, range) ?? 0, limitMs ?? 0) || 1;
      const scale = {
        low: 0,
        high: Number((topMs * HEADROOM).toPrecision(2)),
        format: formatAxisMs,
      };
      const label = `The worst between boards, in slots of ${formatAxisMs(skewMs.slotMs)}`;
      return [{ label, height: SKEW_HEIGHT, steps: [stepsOf(held, "truth")], scale, limit }];
    },
    read: (atMs, range) =>
      `${atMs === undefined ? "up to " : ""}${formatMs(highest(held, atMs, range))}` +
      (limit ? `, ${limit.text}` : ""),
  });
  return panel.element;
}

function laneOf(trace: Trace, range: TimeRange, lags: Lag[]): BoardLane {
  const [first, last] = [placeAt(trace, range.fromMs), placeAt(trace, range.toMs)];
  const timesMs = trace.timesMs.slice(first, last + 1);
  const values = trace.levels.slice(first, last + 1);
  const leftOutSpans = values.flatMap((level, at): Span[] => {
    const [fromMs, toMs = range.toMs] = [timesMs[at], timesMs[at + 1]];
    return level === null
      ? [{ fromMs, toMs, colour: "muted", alpha: 0.2, text: "edges left out" }]
      : [];
  });
  const own = lags.filter((lag) => lag.trace === trace);
  const lagSpans = own.map((lag): Span => {
    const [fromMs, toMs] = [lag.atMs, lag.othersMs].sort((a, b) => a - b);
    return { fromMs, toMs, colour: "bad", alpha: 0.2, text: describeLag(lag) };
  });
  return {
    label: `${trace.node} ${trace.pin}`,
    board: trace.node,
    spans: [...leftOutSpans, ...lagSpans],
    steps: [
      { timesMs, values, colour: "truth", filled: true, isDense: last - first > DENSE_EDGES },
    ],
  };
}

function readTraces(
  shown: Trace[],
  all: Trace[],
  atMs: number | undefined,
  range: TimeRange,
): string {
  if (shown.length === 0) return "no board has such an id";
  if (atMs === undefined) {
    const parts = shown.map((trace) =>
      trace.levels.slice(placeAt(trace, range.fromMs), placeAt(trace, range.toMs) + 1),
    );
    if (parts.some((levels) => levels.includes(null))) return "some edges are left out";
    const count = parts.reduce((sum, levels) => sum + levels.length - 1, 0);
    return `${formatCount(count)} ${count === 1 ? "edge" : "edges"}`;
  }
  if (shown.some((trace) => trace.levels[placeAt(trace, atMs)] === null)) {
    return "edges are left out here";
  }
  const edge = nearestOf(
    shown.flatMap((trace) => nearestEdge(trace, atMs) ?? []),
    atMs,
  );
  if (!edge) return "no edge is near";
  const { trace, isRising } = edge;
  const lag = lagOf(edge, all);
  return (
    `${trace.node} ${trace.pin} ${isRising ? "rises" : "falls"} at ` +
    formatInstant(edge.atMs, 0.001) +
    (lag ? `, ${describeLag(lag)} against the other boards' median` : "")
  );
}
