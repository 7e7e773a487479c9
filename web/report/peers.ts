/** Peers' skew against ε, each clock's distance from the leader, and the theorem's figures. */
import "./paper.css";
import type { PeerFact } from "../../sim/checks/peer/describe.js";
import type { PeerSeries, ReportPeers } from "../../sim/results/report/peer-recorder.js";
import {
  formatAxisMs,
  formatElapsed,
  formatInstant,
  formatMs,
  formatSignedMs,
} from "../views/format.js";
import type { TimeRange } from "../views/sync-history.js";
import { type BoardLane, LanesPanel, type LanesSource } from "./lanes-panel.js";
import { leftOut, note, section } from "./parts.js";
import type { Section } from "./run-view.js";
import { type Column, tableSection } from "./table.js";

const COLUMNS: Column<PeerFact>[] = [
  { title: "Figure", cell: ([name]) => name },
  { title: "Value", cell: ([, value]) => value },
  { title: "Meaning", cell: ([, , meaning]) => meaning, wraps: true },
];

const HELP =
  "Peers agree with each other and not with true time, so they have no error or bound. A clock " +
  "falls behind as it runs (IR1′), and jumps forward when a stamp shows that it is late (IR2′). " +
  "Zoom in for a mark at each jump.";
/** What a link to one moment shows around it. */
const FOCUS_SLOTS = 40;
const LINEAR_RATIO_MAX = 10;
/** A stamp is in whole microseconds. */
const SKEW_MS_MIN = 0.001;
/** With less of the window for each jump, marks would hide the curve, and sizes would collide. */
const MARK_ROOM_PX = 30;
const SIZE_ROOM_PX = 90;

export const peersSection: Section = (view) => {
  const { peers } = view.run.parts;
  if (!peers) return undefined;
  const missed = view.run.expectations.items.find(({ name, ok }) => name === "skewMax" && !ok);
  const sources = [
    skewSource(peers, missed?.limit),
    behindSource(peers, peers.judgedFromMs ?? view.run.warmupMs),
  ];
  const panels = sources.map((source) => new LanesPanel(view, source).element);
  const slots = `Each slot of ${formatElapsed(peers.slotMs)} keeps its extremes, and a board's largest jump.`;
  const notes = [note(`${HELP} ${slots}`), leftOut(peers.boards, "furthest behind")];
  // Peers have no chart of error for a link to lead to.
  view.on("focus", (_id, atMs) => {
    if (atMs !== undefined) view.showMoment(atMs, FOCUS_SLOTS * peers.slotMs);
    panels[0].scrollIntoView({ block: "center" });
  });
  return section("skew", "Skew between peers", "", ...panels, ...notes);
};

export const theoremSection: Section = ({ run: { peers } }) =>
  peers && tableSection("peers", "Lamport's theorem", COLUMNS, peers);

function skewSource(
  { skew, epsilonMs, judgedFromMs }: ReportPeers,
  missedMs?: number,
): LanesSource {
  const limit =
    epsilonMs === null
      ? "ε is unknown"
      : `ε = ${formatMs(epsilonMs)}${judgedFromMs === null ? ", not judged" : ""}`;
  const from = judgedFromMs === null ? "" : ` from ${formatInstant(judgedFromMs, 100)}`;
  return {
    title: "Skew against ε",
    lanes(range) {
      const { toHeight, label, scale } = skewAxis(valuesIn(skew, range), epsilonMs);
      const values = skew.values.map((valueMs) => (valueMs === null ? null : toHeight(valueMs)));
      const lane: BoardLane = {
        label,
        height: 130,
        scale,
        steps: [{ timesMs: skew.timesMs, values, colour: "truth" }],
        limit: epsilonMs === null ? undefined : { value: toHeight(epsilonMs), text: limit },
        marks:
          judgedFromMs === null
            ? []
            : [{ atMs: judgedFromMs, colour: "good", text: "ε applies from here" }],
      };
      if (missedMs === undefined) return [lane];
      const axis = skewAxis(valuesIn(skew, range), missedMs);
      const heights = skew.values.map((ms) => (ms === null ? null : axis.toHeight(ms)));
      const expected: BoardLane = {
        label: "Against skewMax",
        height: 90,
        scale: axis.scale,
        steps: [{ timesMs: skew.timesMs, values: heights, colour: "truth" }],
        limit: { value: axis.toHeight(missedMs), text: `limit ${formatMs(missedMs)}` },
      };
      return [expected, lane];
    },
    read(atMs, range) {
      if (atMs !== undefined) return `skew ${formatMs(valueAt(skew, atMs))} · ${limit}${from}`;
      const judged = after(range, judgedFromMs ?? 0);
      const since = judged === range ? "" : " once ε applies";
      return `skew up to ${formatMs(largestIn(skew, judged))}${since} · ${limit}${from}`;
    },
  };
}

/** Logarithmic only where either the skew or ε would otherwise lie flat on the floor. */
function skewAxis(
  skewsMs: number[],
  epsilonMs: number | null,
): Pick<BoardLane, "label" | "scale"> & { toHeight: (valueMs: number) => number } {
  const label = "Leading clock minus last";
  const largestMs = Math.max(...skewsMs, SKEW_MS_MIN);
  const [lowMs, highMs] = [largestMs, epsilonMs ?? largestMs].sort((a, b) => a - b);
  if (highMs <= LINEAR_RATIO_MAX * lowMs) {
    const high = Number((1.25 * highMs).toPrecision(2));
    return { label, scale: { low: 0, high, format: formatAxisMs }, toHeight: (valueMs) => valueMs };
  }
  const toHeight = (valueMs: number): number => Math.log10(Math.max(valueMs, SKEW_MS_MIN));
  const scale = {
    low: Math.floor(toHeight(Math.min(...skewsMs, lowMs))),
    high: Math.ceil(toHeight(highMs) + 0.3),
    format: (height: number) => formatAxisMs(10 ** height),
  };
  return { label: `${label}, log scale`, scale, toHeight };
}

/** The first stamps close gaps that would dwarf the rest, so the scale is that from `settledMs`. */
function behindSource({ boards: { items } }: ReportPeers, settledMs: number): LanesSource {
  return {
    title: "Behind the leading clock",
    lanes(range) {
      const largestMs = items.map(({ behind }) => largestIn(behind, after(range, settledMs)) ?? 0);
      const high = Number((1.1 * Math.max(...largestMs, SKEW_MS_MIN)).toPrecision(2));
      return items.map(({ id, behind, jumps }) => {
        const places = placesIn(jumps, range);
        const roomPx = innerWidth / places.length;
        return {
          label: id,
          board: id,
          height: 40,
          scale: { low: 0, high, format: formatAxisMs },
          steps: [{ ...behind, colour: "truth", filled: true }],
          marks: (roomPx < MARK_ROOM_PX ? [] : places).map((at) => ({
            atMs: jumps.timesMs[at],
            colour: "accent",
            text: roomPx < SIZE_ROOM_PX ? undefined : formatSignedMs(jumps.values[at]),
          })),
        };
      });
    },
    read(atMs, range) {
      const describe = ({ id, behind, jumps }: (typeof items)[number]): string => {
        if (atMs === undefined) {
          const sizesMs = placesIn(jumps, range).map((at) => jumps.values[at] ?? 0);
          if (sizesMs.length === 0) return `${id} never jumps`;
          return `${id} jumps by up to ${formatMs(Math.max(...sizesMs))}`;
        }
        const behindMs = valueAt(behind, atMs);
        if (behindMs === null) return `${id} has no time`;
        return behindMs === 0 ? `${id} leads` : `${id} ${formatMs(behindMs)}`;
      };
      return items.map(describe).join(" · ");
    },
  };
}

/** The part of the range from a moment on, unless it ends before that. */
function after(range: TimeRange, fromMs: number): TimeRange {
  return fromMs > range.fromMs && fromMs < range.toMs ? { ...range, fromMs } : range;
}

function placesIn({ timesMs }: PeerSeries, { fromMs, toMs }: TimeRange): number[] {
  return timesMs.flatMap((atMs, at) => (atMs >= fromMs && atMs <= toMs ? at : []));
}

function valueAt({ timesMs, values }: PeerSeries, atMs: number): number | null {
  return values[timesMs.findLastIndex((each) => each <= atMs)] ?? null;
}

function valuesIn(series: PeerSeries, range: TimeRange): number[] {
  const values = placesIn(series, range).map((at) => series.values[at]);
  return (values.length > 0 ? values : [valueAt(series, range.fromMs)]).filter(
    (value) => value !== null,
  );
}

function largestIn(series: PeerSeries, range: TimeRange): number | null {
  const values = valuesIn(series, range);
  return values.length > 0 ? Math.max(...values) : null;
}
