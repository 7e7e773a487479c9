/** Each snapshot's cut, drawn through the moments at which the members recorded their states. */
import type { Topic } from "../../sim/results/report/chronicle.js";
import type { Collection, CutTotals } from "../../sim/results/report/cut-recorder.js";
import { formatCount, formatInstant, formatMs } from "../views/format.js";
import { badge, type Tone } from "../views/labels.js";
import type { Link } from "../views/lanes.js";
import type { TimeRange } from "../views/sync-history.js";
import type { BoardLane } from "./lanes-panel.js";
import { button } from "./parts.js";
import type { Section } from "./run-view.js";
import { type Column, tableSection } from "./table.js";
import { boardsOf, during, type TopicKind, topicsSection, totalColumn } from "./topics.js";

type Group = Topic<CutTotals, Collection>;

const LANE_HEIGHT = 30;
/** With more in view, the messages of none are drawn, unless it fills the range. */
const CROWD_COUNT = 8;
const CLOSE_UP_MARGIN_MS = 50;
const OUTCOMES: Record<Collection["kind"], [Tone, string]> = {
  cut: ["neutral", "Given"],
  wrong: ["bad", "Wrong"],
  failed: ["warning", "Failed"],
  unanswered: ["neutral", "None"],
};

const CUTS: TopicKind<CutTotals, Collection> = {
  id: "cuts",
  title: "Snapshots",
  noun: "Group",
  keys: {
    waited: "Collects",
    failed: "A collection that failed",
    wrong: "A wrong cut",
    cut: "The cut",
    message: "A message across it",
  },
  help: "The cut joins the moments at which the members recorded their states. Zoom in, or pick a collection below, to see its messages.",
  columns: [
    { title: "Members", cell: (group) => boardsOf(group).join(", "), wraps: true },
    totalColumn("Cuts", (totals) => totals.cuts),
    totalColumn("Failed", (totals) => totals.failures),
    totalColumn("Messages in flight", (totals) => totals.inFlight),
    totalColumn("Longest collection", (totals) => totals.collectMsMax, formatMs),
  ],
  lanes,
  read({ episodes }, atMs, reachMs) {
    const found = during(episodes, atMs, reachMs);
    const lines = found.flatMap((each) => [
      `${each.board} collects from ${formatInstant(each.fromMs)}: ${resultOf(each)}`,
      `Seen: ${seenOf(each)}${listOf(each)}`,
    ]);
    return found.length > 0 ? lines : ["Nobody is collecting"];
  },
};

export const cutsSection: Section = (view) => {
  const { cuts } = view.run.parts;
  if (!cuts) return undefined;
  const { element: whole, pick } = topicsSection(view, cuts, CUTS);
  const rows = cuts.items.flatMap((group) =>
    group.episodes.map((collection) => ({ group, collection })),
  );
  rows.sort(
    (a, b) => Number(b.collection.kind === "wrong") - Number(a.collection.kind === "wrong"),
  );
  const show = (group: Group, collection: Collection): void => {
    view.zoomTo(closeUpOf(collection));
    pick(group);
  };
  const columns: Column<(typeof rows)[number]>[] = [
    {
      title: "Began",
      cell: ({ group, collection }) =>
        button(formatInstant(collection.fromMs), () => show(group, collection), "link"),
    },
    { title: "Collector", cell: ({ collection }) => String(collection.board) },
    { title: "Outcome", cell: ({ collection }) => badge(...OUTCOMES[collection.kind]) },
    { title: "The app was given", cell: ({ collection }) => resultOf(collection), wraps: true },
    { title: "The simulator saw", cell: ({ collection }) => seenOf(collection), wraps: true },
  ];
  if (rows.length > 0) whole.append(tableSection("collections", "Collections", columns, rows));
  return whole;
};

function closeUpOf({ fromMs, toMs = fromMs, messages }: Collection): TimeRange {
  const endMs = Math.max(toMs, ...messages.map(({ receivedMs = toMs }) => receivedMs));
  const marginMs = (endMs - fromMs) / 4 + CLOSE_UP_MARGIN_MS;
  return { fromMs: fromMs - marginMs, toMs: endMs + marginMs };
}

/** The collection that the range fits best. The messages of several would hide each other. */
function subjectOf(shown: Collection[], range: TimeRange): Collection | undefined {
  const misfit = (collection: Collection): number => {
    const { fromMs, toMs } = closeUpOf(collection);
    return (
      (Math.abs(fromMs - range.fromMs) + Math.abs(toMs - range.toMs)) / (range.toMs - range.fromMs)
    );
  };
  const [best] = shown.toSorted((a, b) => misfit(a) - misfit(b));
  return shown.length <= CROWD_COUNT || misfit(best) < 0.2 ? best : undefined;
}

function resultOf({ text }: Collection): string {
  return text ?? "nothing by the end of the run";
}

function seenOf({ states, messageCount }: Collection): string {
  if (states.length === 0) return "the collector had not recorded its own state";
  const recorded = states.map(({ id, state }) => `${id} = ${state}`).join(", ");
  return `${recorded}; ${formatCount(messageCount)} across the cut`;
}

function listOf({ messages, messageCount }: Collection): string {
  const listed = messages.map(({ from, to, data, receivedMs }) => {
    return `${from} → ${to} (${data})${receivedMs === undefined ? " not received" : ""}`;
  });
  if (messageCount > listed.length) listed.unshift("…");
  return listed.length > 0 ? `: ${listed.join(", ")}` : "";
}

function lanes(group: Group, shown: Collection[], range: TimeRange): BoardLane[] {
  const boards = boardsOf(group);
  const subject = subjectOf(shown, range);
  const colourOf = (each: Collection): string => (subject && each !== subject ? "vague" : "good");
  return boards.map((board, index) => {
    const spans = shown
      .filter((each) => each.board === board)
      .map(({ kind, fromMs, toMs = fromMs, text }) =>
        kind === "failed"
          ? { fromMs, toMs, colour: "warning", alpha: 0.35, text }
          : { fromMs, toMs, colour: kind === "wrong" ? "bad" : "bound", alpha: 0.25 },
      );
    const marks = shown.flatMap((each) =>
      each.states
        .filter(({ id }) => id === board)
        .map(({ atMs, state }) => ({
          atMs,
          colour: colourOf(each),
          text: each === subject ? state : "",
        })),
    );
    const cutLinks = shown.flatMap((each): Link[] => {
      const [own, next] = each.states
        .map(({ id, atMs }) => ({ lane: boards.indexOf(id), atMs }))
        .filter(({ lane }) => lane >= index)
        .sort((a, b) => a.lane - b.lane);
      if (own?.lane !== index || !next) return [];
      return [{ fromMs: own.atMs, toLane: next.lane, toMs: next.atMs, colour: colourOf(each) }];
    });
    const messageLinks = (subject?.messages ?? []).flatMap(
      ({ from, to, sentMs, receivedMs }): Link[] => {
        if (from !== board || receivedMs === undefined) return [];
        const toLane = boards.indexOf(to);
        return [{ fromMs: sentMs, toLane, toMs: receivedMs, colour: "truth", hasHead: true }];
      },
    );
    const links = [...cutLinks, ...messageLinks];
    return { label: board, board, height: LANE_HEIGHT, spans, marks, links };
  });
}
