/** What the boards printed and published within the time range, among its faults and failures. */
import type { Line, LineKind } from "../../sim/results/report/console-recorder.js";
import type { RunDetail } from "../../sim/results/report/page-data.js";
import { element, setText } from "../views/dom.js";
import { formatCount, formatInstant } from "../views/format.js";
import type { TimeRange } from "../views/sync-history.js";
import { faultsOn } from "./faults.js";
import { LanesPanel } from "./lanes-panel.js";
import { Pager } from "./pager.js";
import { button, note, section } from "./parts.js";
import type { Section } from "./run-view.js";
import { boardFilter } from "./board-pages.js";
import "./console.css";
import { describeStretches, isWhole } from "./series.js";

const ROWS_PER_PAGE = 15;
/** The rows above the one that the list opens at. */
const LEAD_ROWS = 8;
/** What a jump to one line shows around it, at the most. */
const MOMENT_MS = 10_000;
const KINDS: Record<LineKind, { title: string; colour: string }> = {
  print: { title: "Printed", colour: "muted" },
  warning: { title: "Warnings", colour: "warning" },
  publish: { title: "Published", colour: "bound" },
  lost: { title: "Lost", colour: "bad" },
};

type Row = [atMs: number, node: string, kind: LineKind | "fault" | "failure", text: string];

export const consoleSection: Section = (view) => {
  const { run } = view;
  if (!run.parts.console) return undefined;
  const { lines, totals, complete } = run.parts.console;
  const kinds = (Object.keys(KINDS) as LineKind[]).filter((kind) => totals[kind] > 0);
  const wantedKinds = new Set(kinds);
  const ids = run.boards.items.map(({ id }) => id);
  let picked: Row | undefined;
  let matches: Line[] = [];

  const rowOf = (row: Row): HTMLElement => {
    const [atMs, node, kind, text] = row;
    const jump = (): void => {
      picked = row;
      view.showMoment(atMs, Math.min(view.range.toMs - view.range.fromMs, MOMENT_MS));
      list.querySelector<HTMLElement>("[aria-current] button")?.focus();
      view.cursor.moveTo(atMs);
    };
    const cells = [node, kind, text].map((cell) => element("span", "", cell));
    const item = element("li", "", button(formatInstant(atMs), jump, "link"), ...cells);
    item.dataset.kind = kind;
    if (picked?.every((value, at) => value === row[at])) item.ariaCurrent = "true";
    return item;
  };
  const list = element("ol", "panel console-lines");
  const pager = new Pager<Row>(ROWS_PER_PAGE, (page) => list.replaceChildren(...page.map(rowOf)));
  const extent = note("");
  const filter = boardFilter("Lines of board", refresh);
  filter.hidden = ids.length < 2;
  const overview = new LanesPanel(view, {
    title: "Lines over time",
    lanes: () =>
      kinds.map((kind) => ({
        label: KINDS[kind].title,
        marks: matches.flatMap(([atMs, , its]) =>
          its === kind ? { atMs, colour: KINDS[kind].colour } : [],
        ),
      })),
    read: (atMs) => {
      if (atMs !== undefined) return nearestLine(matches, atMs);
      return `${isWhole(complete, view.range) ? "" : "thinned to "}${countByKind(matches, kinds)}`;
    },
  });

  function refresh(): void {
    const wanted = filter.value.trim().toLowerCase();
    // A whole id means that board alone, or lamp1 could never be parted from lamp10.
    const only = ids.find((id) => id.toLowerCase() === wanted);
    const isWanted = (id: string): boolean =>
      only ? id === only : id.toLowerCase().includes(wanted);
    matches = lines.filter(
      ([atMs, node, kind]) => isIn(view.range, atMs) && wantedKinds.has(kind) && isWanted(node),
    );
    const landmarks = landmarksOf(run, only).filter(([atMs]) => isIn(view.range, atMs));
    const rows: Row[] = [...matches, ...landmarks].sort((a, b) => a[0] - b[0]);
    pager.showFrom(rows, openingPlace(rows, picked) - LEAD_ROWS);
    overview.draw();
    setText(
      extent,
      isWhole(complete, view.range)
        ? "Every line in this range is here."
        : `This range is thinned. Every line is kept ${describeStretches(complete)}; ` +
            "--log has them all.",
    );
  }

  const toggles = kinds.map((kind) => {
    const toggle = button(`${KINDS[kind].title} ${formatCount(totals[kind])}`, () => {
      if (!wantedKinds.delete(kind)) wantedKinds.add(kind);
      toggle.ariaPressed = String(wantedKinds.has(kind));
      refresh();
    });
    toggle.ariaPressed = "true";
    return toggle;
  });
  view.on("range", refresh);
  refresh();
  const controls = element("div", "toolbar", filter, ...toggles, pager.element);
  return section("console", "Console and publishes", "", overview.element, controls, list, extent);
};

function isIn({ fromMs, toMs }: TimeRange, atMs: number): boolean {
  return atMs >= fromMs && atMs <= toMs;
}

/** The faults and failures of one board, or of the run. */
function landmarksOf(run: RunDetail, id: string | undefined): Row[] {
  const name = (ids: string[]): string =>
    ids.length > 1 ? `${ids.length} boards` : (ids[0] ?? "");
  const faults = id === undefined ? run.faults.items : faultsOn(id, run);
  return [
    ...faults.map(({ atMs, target, kind }): Row => {
      return [atMs, typeof target === "string" ? target : name(run.targets[target]), "fault", kind];
    }),
    ...run.failures
      .filter(({ nodes }) => id === undefined || nodes.includes(id))
      .map(
        (failure): Row => [failure.atMs, name(failure.nodes), "failure", `${failure.name} failed`],
      ),
  ];
}

/** The picked row, or else the first that went wrong. */
function openingPlace(rows: Row[], picked: Row | undefined): number {
  const places = [
    rows.findIndex((row) => picked?.every((value, at) => value === row[at])),
    rows.findIndex(([, , kind]) => kind === "failure" || kind === "lost"),
    rows.findIndex(([, , kind]) => kind === "warning"),
  ];
  return places.find((place) => place >= 0) ?? 0;
}

function countByKind(lines: Line[], kinds: LineKind[]): string {
  const counts = kinds.map((kind) => {
    const count = lines.filter((line) => line[2] === kind).length;
    return `${KINDS[kind].title.toLowerCase()} ${formatCount(count)}`;
  });
  return counts.join(", ");
}

function nearestLine(lines: Line[], atMs: number): string {
  if (lines.length === 0) return "no line";
  const [, node, kind, text] = lines.reduce((best, line) =>
    Math.abs(line[0] - atMs) < Math.abs(best[0] - atMs) ? line : best,
  );
  return `the nearest is ${node}, ${kind}: ${text}`;
}
