/** Who held each lock, and who waited. */
import type { Topic } from "../../sim/results/report/chronicle.js";
import type { LockEpisode, LockTotals } from "../../sim/results/report/lock-recorder.js";
import { formatInstant, formatMs } from "../views/format.js";
import type { Mark, Span } from "../views/lanes.js";
import type { BoardLane } from "./lanes-panel.js";
import type { Section } from "./run-view.js";
import { boardsOf, during, type TopicKind, topicsSection, totalColumn } from "./topics.js";

type Lock = Topic<LockTotals, LockEpisode>;

const MARKS: Record<string, [colour: string, text: string]> = {
  failed: ["warning", "failed"],
  lost: ["warning", "lease lost"],
  off: ["text", "lost power"],
};

const LOCKS: TopicKind<LockTotals, LockEpisode> = {
  id: "locks",
  title: "Locks",
  noun: "Lock",
  keys: {
    held: "Holds",
    waited: "Waits",
    late: "Not yet told of a lost lease",
    overlap: "Two holders",
    setback: "Request failed, or lease lost",
    off: "Holder lost power",
  },
  help: "A board holds while held() is true. The queue's lane names the request that is first in the group's log.",
  columns: [
    {
      title: "When the run ended",
      cell: ({ episodes }) => atEnd(episodes.filter(({ isOpen }) => isOpen)),
      wraps: true,
    },
    totalColumn("Grants", (totals) => totals.grants),
    totalColumn("Longest hold", (totals) => totals.holdMsMax, formatMs),
    totalColumn("Longest wait", (totals) => totals.waitMsMax, formatMs),
    totalColumn("Requests failed", (totals) => totals.failedRequests),
    totalColumn("Leases lost", (totals) => totals.leasesLost),
    totalColumn("Power lost", (totals) => totals.holdersOff),
  ],
  lanes,
  read({ episodes }, atMs, reachMs) {
    const found = withoutLaterWaits(during(episodes, atMs, reachMs));
    const holds = found.filter(({ kind }) => kind === "held");
    // The queue is news only if its first does not hold.
    const isNews = ({ kind, board }: LockEpisode): boolean =>
      kind !== "held" && (kind !== "first" || !holds.some((hold) => hold.board === board));
    const holders = holds.length > 0 ? holds.map(describe) : ["Nobody holds it"];
    return [...holders, ...found.filter(isNews).map(describe)];
  },
};

export const locksSection: Section = (view) =>
  view.run.parts.locks && topicsSection(view, view.run.parts.locks, LOCKS).element;

function lanes(lock: Lock, shown: LockEpisode[]): BoardLane[] {
  const overlaps = overlapsOf(shown.filter(({ kind }) => kind === "held"));
  const boardLanes = boardsOf(lock).map((board) => {
    const own = shown.filter((each) => each.board === board);
    const spans = [
      ...spansOf(own, "waited", { colour: "bound", alpha: 0.35 }),
      ...spansOf(own, "unaware", { colour: "warning", inset: 6 }),
      ...spansOf(own, "held", { colour: "good" }),
      ...overlaps.filter(({ boards }) => boards.includes(board)),
    ];
    return { label: board, board, spans, marks: own.flatMap(markOf) };
  });
  if (!lock.episodes.some(({ kind }) => kind === "first")) return boardLanes;
  // No board has this name, so the lane takes nobody's faults.
  const spans = spansOf(shown, "first", { colour: "muted", alpha: 0.3 });
  return [{ label: "Queue", board: "(log)", spans }, ...boardLanes];
}

function spansOf(
  episodes: LockEpisode[],
  wanted: string,
  look: Omit<Span, "fromMs" | "toMs">,
): Span[] {
  return episodes
    .filter(({ kind }) => kind === wanted)
    .map(({ fromMs, toMs = fromMs, board }) => ({
      fromMs,
      toMs,
      text: wanted === "first" ? board : "",
      ...look,
    }));
}

function markOf({ kind, fromMs, text }: LockEpisode): Mark[] {
  if (!(kind in MARKS)) return [];
  const [colour, name] = MARKS[kind];
  return [{ atMs: fromMs, colour, text: kind === "failed" ? text : name }];
}

/** `holds` are in the order of their starts. */
function overlapsOf(holds: LockEpisode[]): (Span & { boards: unknown[] })[] {
  let open: LockEpisode[] = [];
  return holds.flatMap((hold) => {
    const { fromMs, toMs = fromMs } = hold;
    const earlier = open.filter((each) => Number(each.toMs) > fromMs);
    open = [...earlier, hold];
    return earlier.map((each) => ({
      fromMs,
      toMs: Math.min(toMs, Number(each.toMs)),
      colour: "bad",
      boards: [each.board, hold.board],
    }));
  });
}

/** A board that keeps asking is named once, for its oldest request. */
function withoutLaterWaits(episodes: LockEpisode[]): LockEpisode[] {
  const waits = episodes.filter(({ kind }) => kind === "waited");
  return episodes.filter(
    (each) => each.kind !== "waited" || each === waits.find(({ board }) => board === each.board),
  );
}

function atEnd(open: LockEpisode[]): string {
  const told = (wanted: string, verb: string): string[] =>
    withoutLaterWaits(open)
      .filter(({ kind }) => kind === wanted)
      .map(
        ({ board, fromMs, toMs = fromMs }) => `${board} ${verb}, after ${formatMs(toMs - fromMs)}`,
      );
  return [...told("held", "still held it"), ...told("waited", "still waited")].join("; ") || "Free";
}

function describe(episode: LockEpisode): string {
  const { kind, board, fromMs, toMs = fromMs, text, token, isOpen } = episode;
  const from = formatInstant(fromMs);
  const outcome = isOpen ? " to the end of the run" : ` for ${formatMs(toMs - fromMs)}`;
  const stretch = `from ${from}${outcome}${text ? ` (${text})` : ""}`;
  return {
    held: `${board} holds it with token ${token}, ${stretch}`,
    waited: `${board} waits ${stretch}`,
    first: `${board} is first in the queue ${stretch}`,
    unaware: `${board} has not heard that its lease is over, ${stretch}`,
    failed: `${board}'s request failed at ${from}: ${text}`,
    lost: `${board} heard that its lease was lost at ${from}`,
    off: `${board} lost power while holding it, at ${from}`,
    threw: `${board} threw while holding it, at ${from}: ${text}`,
  }[kind];
}
