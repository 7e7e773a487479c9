/** How far each board is through a replicated state's commands. */
import type { Topic } from "../../sim/results/report/chronicle.js";
import type { ReplicaEpisode, ReplicaTotals } from "../../sim/results/report/replica-recorder.js";
import { formatCount, formatInstant, formatMs } from "../views/format.js";
import type { Mark, Span, Steps } from "../views/lanes.js";
import type { TimeRange } from "../views/sync-history.js";
import type { BoardLane } from "./lanes-panel.js";
import type { Section } from "./run-view.js";
import { boardsOf, during, type TopicKind, topicsSection, totalColumn } from "./topics.js";

type Machine = Topic<ReplicaTotals, ReplicaEpisode>;

const LANE_HEIGHT = 34;
const MARK_COLOURS: Record<string, string> = {
  restored: "good",
  refused: "warning",
  told: "warning",
  threw: "muted",
};
const SPANS: Record<string, Omit<Span, "fromMs" | "toMs">> = {
  behind: { colour: "warning", alpha: 0.6, inset: 11 },
  waited: { colour: "bound", inset: 15 },
};

const REPLICAS: TopicKind<ReplicaTotals, ReplicaEpisode> = {
  id: "replicas",
  title: "Replicas",
  noun: "State",
  keys: {
    truth: "Commands applied",
    logged: "In the log",
    late: "Behind",
    pending: "A command waits",
    restored: "Loaded a stored state",
    setback: "Command failed, or an error",
    threw: "Reducer threw",
  },
  help: "A lag or a wait is drawn once it lasts a second. The line has a gap while the board has no running replica.",
  columns: [
    { title: "When the run ended", cell: atEnd, wraps: true },
    totalColumn("Commands", (totals) => totals.commands),
    {
      title: "Longest lag",
      cell: ({ totals }) => formatMs(totals.lagMsMax) + (totals.laggard && ` on ${totals.laggard}`),
      figure: ({ totals }) => totals.lagMsMax,
    },
    totalColumn("States loaded", (totals) => totals.restores),
    totalColumn("Commands failed", (totals) => totals.refusals),
    totalColumn("Errors", (totals) => totals.errors),
  ],
  lanes,
  read(machine, atMs, reachMs) {
    const logged = movesOf(machine).findLast(({ fromMs }) => fromMs <= atMs)?.count ?? 0;
    const lines = boardsOf(machine).map((board) => {
      const last = movesOf(machine, board).findLast(({ fromMs }) => fromMs <= atMs);
      const nearby = during(machine.episodes, atMs, reachMs).filter((each) => each.board === board);
      const facts = new Set([placeOf(last), ...nearby.flatMap((each) => describe(each) ?? [])]);
      return `${board} ${[...facts].join("; ")}`;
    });
    return [`Commands in the log: ${formatCount(logged)}`, ...lines];
  },
};

export const replicasSection: Section = (view) =>
  view.run.parts.replicas && topicsSection(view, view.run.parts.replicas, REPLICAS).element;

/** The board's changes of place, or the log's. */
function movesOf({ episodes }: Machine, board?: string): ReplicaEpisode[] {
  return episodes.filter(
    (each) => each.board === board && ["logged", "at", "stopped"].includes(each.kind),
  );
}

function lanes(machine: Machine, shown: ReplicaEpisode[], range: TimeRange): BoardLane[] {
  const stepsOf = (moves: ReplicaEpisode[], colour: string): Steps => {
    const first = Math.max(
      moves.findLastIndex(({ fromMs }) => fromMs <= range.fromMs),
      0,
    );
    const inView = moves.slice(first).filter(({ fromMs }) => fromMs <= range.toMs);
    const values = inView.map(({ count }) => count ?? null);
    return { timesMs: inView.map(({ fromMs }) => fromMs), values, colour };
  };
  const log = stepsOf([{ kind: "logged", fromMs: 0, count: 0 }, ...movesOf(machine)], "vague");
  const boards = boardsOf(machine);
  const applied = boards.map((board) => stepsOf(movesOf(machine, board), "truth"));
  const counts = [log, ...applied].flatMap(({ values }) => values.filter((each) => each !== null));
  const low = Math.min(...counts);
  const scale = { low, high: Math.max(...counts, low + 1), format: formatCount };
  return boards.map((board, index) => {
    const own = shown.filter((each) => each.board === board);
    const spans = Object.entries(SPANS).flatMap(([wanted, look]) =>
      own
        .filter(({ kind }) => kind === wanted)
        .map(({ fromMs, toMs = fromMs }) => ({ fromMs, toMs, ...look })),
    );
    const steps = [log, applied[index]];
    return {
      label: board,
      board,
      height: LANE_HEIGHT,
      scale,
      steps,
      spans,
      marks: own.flatMap(markOf),
    };
  });
}

function markOf({ kind, fromMs, text }: ReplicaEpisode): Mark[] {
  const label = { restored: "loaded", refused: text, told: text?.split(":")[0] }[kind as string];
  return kind in MARK_COLOURS ? [{ atMs: fromMs, colour: MARK_COLOURS[kind], text: label }] : [];
}

function atEnd({ episodes }: Machine): string {
  const open = episodes.filter(({ isOpen }) => isOpen);
  const facts = open.map(({ kind, board }) =>
    kind === "behind" ? `${board} was behind` : `a command of ${board} still waited`,
  );
  return [...new Set(facts)].join("; ") || "No running board was behind";
}

function placeOf(last: ReplicaEpisode | undefined): string {
  if (last?.count === undefined) return "has no running replica";
  const { count, command, text } = last;
  return `is at command ${formatCount(count)}${command ? `, last applying ${command},` : ""} with the state ${text}`;
}

function describe({
  kind,
  fromMs,
  toMs = fromMs,
  count,
  text,
  isOpen,
}: ReplicaEpisode): string | undefined {
  const length = isOpen ? "to the end of the run" : `for ${formatMs(toMs - fromMs)}`;
  return {
    restored: `loaded the state at command ${count}`,
    refused: `a command failed: ${text}`,
    told: `its app was told "${text}"`,
    threw: `the reducer threw ${text ?? "an error"}`,
    behind: `behind from ${formatInstant(fromMs)} ${length}`,
    waited: `its commands wait from ${formatInstant(fromMs)} ${length}`,
  }[kind as string];
}
