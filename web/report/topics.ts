/** What the sections of locks, replicas and cuts share: a table, and a panel for each of its rows. */
import "./topics.css";
import type { Episode, Topic, Topics } from "../../sim/results/report/chronicle.js";
import { element } from "../views/dom.js";
import { compareNames, formatCount, formatElapsed, formatInstant } from "../views/format.js";
import { badge, key } from "../views/labels.js";
import type { Span } from "../views/lanes.js";
import type { TimeRange } from "../views/sync-history.js";
import { type BoardLane, LanesPanel } from "./lanes-panel.js";
import { Pager } from "./pager.js";
import { button, type Content, leftOut, note } from "./parts.js";
import type { RunView } from "./run-view.js";
import { type Column, tableSection } from "./table.js";

export interface TopicKind<Totals, Item extends Episode> {
  id: string;
  title: string;
  /** The heading of the first column. */
  noun: string;
  /** The legend, by the series of topics.css. */
  keys: Record<string, string>;
  help: string;
  columns: Column<Topic<Totals, Item>>[];
  /** `shown` are the episodes in the range. */
  lanes(topic: Topic<Totals, Item>, shown: Item[], range: TimeRange): BoardLane[];
  /** An instant counts as being at `atMs` within `reachMs`. */
  read(topic: Topic<Totals, Item>, atMs: number, reachMs: number): string[];
}

const PANELS_PER_PAGE = 4;
/** About three pixels. */
const REACH_FRACTION = 0.004;
const ROUNDING_MS = 0.01;
/** What shows a breach and its cause. */
const BREACH_RANGES_MS: Record<string, number> = {
  progress: 180_000,
  exclusion: 30_000,
  app: 60_000,
};
const BREACH_RANGE_MS_DEFAULT = 4000;

export function topicsSection<Totals, Item extends Episode>(
  view: RunView,
  topics: Topics<Totals, Item>,
  kind: TopicKind<Totals, Item>,
): { element: HTMLElement; pick: (topic: Topic<Totals, Item>) => void } {
  type Row = Topic<Totals, Item>;
  const { items, thinning } = topics;
  const panels = new Map<Row, HTMLElement>();
  const panelOf = (topic: Row): HTMLElement => {
    if (!panels.has(topic)) panels.set(topic, topicPanel(view, topic, kind, thinning?.slotMs));
    return panels.get(topic) as HTMLElement;
  };
  const page = element("div", "topic-panels");
  const pager = new Pager<Row>(PANELS_PER_PAGE, (rows) =>
    page.replaceChildren(...rows.map(panelOf)),
  );
  const pick = (topic: Row): void => {
    pager.show(items, items.indexOf(topic));
    panelOf(topic).scrollIntoView({ block: "center" });
  };
  pager.show(items);

  view.on("focus", (id, atMs) => {
    for (const topic of items) {
      const breach = topic.breaches.find(({ node, atS }) => node === id && atS * 1000 === atMs);
      if (!breach) continue;
      // After the error's chart has taken the same link, since this explains it better.
      return queueMicrotask(() => {
        showBreach(view, breach);
        pick(topic);
      });
    }
  });

  const name: Column<Row> = {
    title: kind.noun,
    cell: (topic) => button(titleOf(topic), () => pick(topic), "link"),
  };
  const keys = Object.entries(kind.keys).map((entry) => key(...entry));
  const whole = tableSection(
    kind.id,
    kind.title,
    [name, ...kind.columns],
    items,
    leftOut(topics, "first, breaches leading,"),
    element("div", "toolbar topic-keys", element("div", "legend", ...keys), pager.element),
    page,
    note(kind.help),
    thinningNote(thinning, view.run.durationMs),
  );
  whole.classList.add("topics");
  return { element: whole, pick };
}

function topicPanel<Totals, Item extends Episode>(
  view: RunView,
  topic: Topic<Totals, Item>,
  kind: TopicKind<Totals, Item>,
  slotMs = 0,
): HTMLElement {
  const panel = new LanesPanel(view, {
    title: titleOf(topic),
    lanes(range) {
      const { fromMs, toMs } = range;
      const shown = during(topic.episodes, (fromMs + toMs) / 2, (toMs - fromMs) / 2);
      return kind.lanes(topic, shown, range).map((lane) => ({
        ...lane,
        bands: [
          ...thinnedSlots(
            topic.episodes,
            topic.boards.find((id) => id === lane.board),
            slotMs,
          ),
          ...(lane.bands ?? []),
        ],
      }));
    },
    read(cursorMs, { fromMs, toMs }) {
      const isZoomed = toMs - fromMs < view.run.durationMs;
      const breachMs = topic.breaches
        .map(({ atS }) => atS * 1000)
        .find((each) => isZoomed && fromMs <= each && each <= toMs);
      const atMs = cursorMs ?? breachMs ?? toMs;
      const isThinned = thinnedSlots(topic.episodes, undefined, slotMs).some(
        (slot) => slot.fromMs <= atMs && atMs <= slot.toMs,
      );
      const when =
        cursorMs === undefined ? `at ${breachMs === undefined ? "its end" : "the breach"}. ` : "";
      // Episodes' times are rounded, and a breach's is not.
      const facts = kind.read(
        topic,
        Math.min(atMs + ROUNDING_MS, toMs),
        (toMs - fromMs) * REACH_FRACTION,
      );
      return when + (isThinned ? "Thinned here. " : "") + facts.join("\n");
    },
  });
  const lines = topic.breaches.map((breach) => {
    const { promise, node, atS, message } = breach;
    const moment = button(formatInstant(atS * 1000), () => showBreach(view, breach), "link");
    return element("p", "breach", badge("bad", promise), " ", moment, ` on ${node}: ${message}`);
  });
  panel.element.querySelector("header")?.after(...lines);
  return panel.element;
}

function showBreach(view: RunView, { promise, atS }: { promise: string; atS: number }): void {
  view.showMoment(atS * 1000, BREACH_RANGES_MS[promise] ?? BREACH_RANGE_MS_DEFAULT);
}

/** Where episodes were left out: the board's, or anyone's. */
function thinnedSlots(episodes: Episode[], board: string | undefined, slotMs: number): Span[] {
  const slots = episodes
    .filter((each) => each.others && (board === undefined || each.board === board))
    .map(({ fromMs, toMs = fromMs }) => Math.floor(toMs / slotMs));
  return [...new Set(slots)].map((slot) => {
    return { fromMs: slot * slotMs, toMs: (slot + 1) * slotMs, colour: "vague", alpha: 0.25 };
  });
}

function thinningNote(thinning: Topics<unknown, Episode>["thinning"], durationMs: number): Content {
  if (!thinning) return "";
  const { slotMs, whole } = thinning;
  const stretches = whole.map(
    ({ fromMs, toMs }) => `${formatElapsed(fromMs)} to ${formatElapsed(toMs)}`,
  );
  const near = whole.length > 0 ? ` Nothing is left out from ${stretches.join(", or from ")}.` : "";
  const far =
    slotMs > durationMs
      ? "Too many boards took part to keep an episode of each, so an empty lane may not have been idle."
      : `Grey stretches are thinned: of each kind, a board keeps its longest or last in every ${formatElapsed(slotMs)}.`;
  return note(`${far}${near} The totals count everything.`);
}

function titleOf({ group, name }: { group: string; name: string }): string {
  return group === name ? name : `${name} in ${group}`;
}

export function during<Item extends Episode>(episodes: Item[], atMs: number, reachMs = 0): Item[] {
  return episodes.filter(
    ({ fromMs, toMs = fromMs }) => fromMs <= atMs + reachMs && toMs >= atMs - reachMs,
  );
}

export function boardsOf({ boards }: { boards: string[] }): string[] {
  return boards.toSorted(compareNames);
}

export function totalColumn<Totals>(
  title: string,
  figure: (totals: Totals) => number,
  format: (value: number) => string = formatCount,
): Column<{ totals: Totals }> {
  return {
    title,
    cell: ({ totals }) => format(figure(totals)),
    figure: (row) => figure(row.totals),
  };
}
