/** Lanes on the run's time axis, over its warmup, faults and failures, with a readout. */
import type { PageFault, RunDetail } from "../../sim/results/report/page-data.js";
import { element, setText } from "../views/dom.js";
import { formatInstant } from "../views/format.js";
import { type Lane, Lanes, type Mark, type Span } from "../views/lanes.js";
import type { TimeRange } from "../views/sync-history.js";
import { faultEndMs, faultsOn } from "./faults.js";
import type { RunView } from "./run-view.js";

export interface BoardLane extends Lane {
  /** Its faults and failures are drawn on the lane. Without it, the whole run's are. */
  board?: string;
}

export interface LanesSource {
  title: string;
  /** A range of its own. The panel then has no cursor. */
  range?: TimeRange;
  /** Asked at each draw. */
  lanes(range: TimeRange): BoardLane[];
  /** The readout: at the cursor, or without one, of the range. */
  read(atMs: number | undefined, range: TimeRange): string;
}

/** Draws itself at once, and follows the view. Call `draw` when the source changes. */
export class LanesPanel {
  readonly element: HTMLElement;
  private readonly chart = new Lanes(formatInstant);
  private readonly readout = element("p", "readout");

  constructor(
    private readonly view: RunView,
    private readonly source: LanesSource,
  ) {
    const header = element("header", "", element("h3", "", source.title));
    const parts = [header, this.chart.element, this.readout];
    this.element = element("article", "panel board-panel lanes-panel", ...parts);
    if (!source.range) {
      this.element.tabIndex = 0;
      this.element.ariaLabel = `${source.title}. The arrow keys move the cursor.`;
      view.cursor.watch(this.chart.plotArea);
      view.on("range", () => this.draw());
      view.on("cursor", () => this.read());
    }
    view.on("theme", () => this.draw());
    view.on("close", () => this.chart.destroy());
    this.draw();
  }

  draw(): void {
    const { run } = this.view;
    const range = this.source.range ?? this.view.range;
    const lanes = this.source.lanes(range).map((lane) => withTroubles(lane, run));
    const warmup = { fromMs: 0, toMs: run.warmupMs, colour: "muted", alpha: 0.1 };
    this.chart.draw(lanes, range, run.warmupMs > 0 ? [warmup] : [], captionsOf(lanes, run, range));
    this.chart.element.role = "img";
    this.chart.element.ariaLabel = lanes.map(({ label }) => label).join(", ");
    this.read();
  }

  private read(): void {
    const { range, cursor } = this.view;
    const atMs = this.source.range ? undefined : cursor.timeMs;
    const when =
      atMs === undefined ? "In view" : formatInstant(atMs, (range.toMs - range.fromMs) / 1000);
    setText(this.readout, `${when}: ${this.source.read(atMs, range)}`);
  }
}

function withTroubles(lane: BoardLane, run: RunDetail): BoardLane {
  const { faults, failures } = troublesOf([lane], run);
  const bands = [
    ...faults.map((fault): Span => {
      const alpha = fault.forMs === 0 ? 0.6 : 0.16;
      return { fromMs: fault.atMs, toMs: faultEndMs(fault), colour: "measured", alpha };
    }),
    ...(lane.bands ?? []),
    ...failures.map(({ atMs }) => ({ fromMs: atMs, toMs: atMs, colour: "bad" })),
  ];
  return { ...lane, bands };
}

/** Names stand above the lanes, where they cover no data. */
function captionsOf(lanes: BoardLane[], run: RunDetail, { fromMs }: TimeRange): Mark[][] {
  const { faults, failures } = troublesOf(lanes, run);
  const warmup = { atMs: run.warmupMs, colour: "muted", text: "warmup ends" };
  // A fault that is already in force is named at the left edge.
  const kindsAt = new Map<number, Set<string>>();
  for (const fault of faults) {
    const atMs = Math.min(Math.max(fault.atMs, fromMs), faultEndMs(fault));
    kindsAt.set(atMs, (kindsAt.get(atMs) ?? new Set<string>()).add(fault.kind));
  }
  const causes = Array.from(kindsAt, ([atMs, kinds]) => ({
    atMs,
    colour: "measured",
    text: [...kinds].join(", "),
  }));
  const isOneBoard = run.boards.total === 1;
  return [
    run.warmupMs > 0 ? [warmup, ...causes] : causes,
    failures.map(({ atMs, name, nodes }) => {
      const text = `${name} failed${nodes.length === 1 && !isOneBoard ? ` on ${nodes[0]}` : ""}`;
      return { atMs, colour: "bad", text };
    }),
  ].filter((row) => row.length > 0);
}

function troublesOf(
  lanes: BoardLane[],
  run: RunDetail,
): { faults: PageFault[]; failures: RunDetail["failures"] } {
  const ids = lanes.flatMap(({ board }) => board ?? []);
  if (ids.length < lanes.length) return { faults: run.faults.items, failures: run.failures };
  return {
    faults: [...new Set(ids.flatMap((id) => faultsOn(id, run)))],
    failures: run.failures.filter(({ nodes }) => nodes.some((id) => ids.includes(id))),
  };
}
