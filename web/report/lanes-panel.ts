/** Lanes on the run's time axis, over its warmup, faults and failures, with a readout. */
import type { PageFault, RunDetail } from "../../sim/results/report/page-data.js";
import { element, setText } from "../views/dom.js";
import { formatInstant } from "../views/format.js";
import { type Lane, Lanes, type Span } from "../views/lanes.js";
import type { TimeRange } from "../views/sync-history.js";
import { faultEndMs, faultsOn } from "./faults.js";
import type { RunView } from "./run-view.js";

export interface BoardLane extends Lane {
  /** Its faults and failures are drawn on the lane. Without it, the whole run's are. */
  board?: string;
}

export interface LanesSource {
  title: string;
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
    this.element.tabIndex = 0;
    this.element.ariaLabel = `${source.title}. The arrow keys move the cursor.`;
    view.cursor.watch(this.chart.plotArea);
    view.on("range", () => this.draw());
    view.on("theme", () => this.draw());
    view.on("cursor", () => this.read());
    view.on("close", () => this.chart.destroy());
    this.draw();
  }

  draw(): void {
    const { run, range } = this.view;
    const lanes = this.source.lanes(range).map((lane) => withTroubles(lane, run));
    const warmup = { fromMs: 0, toMs: run.warmupMs, colour: "muted", alpha: 0.1 };
    this.chart.draw(lanes, range, run.warmupMs > 0 ? [warmup] : []);
    this.chart.element.role = "img";
    this.chart.element.ariaLabel = lanes.map(({ label }) => label).join(", ");
    this.read();
  }

  private read(): void {
    const { range, cursor } = this.view;
    const atMs = cursor.timeMs;
    const when =
      atMs === undefined ? "In view" : formatInstant(atMs, (range.toMs - range.fromMs) / 1000);
    setText(this.readout, `${when}: ${this.source.read(atMs, range)}`);
  }
}

function withTroubles(lane: BoardLane, run: RunDetail): Lane {
  const { board, bands = [], marks = [] } = lane;
  const faults = board === undefined ? run.faults.items : faultsOn(board, run);
  const failures = run.failures
    .filter(({ nodes }) => board === undefined || nodes.includes(board))
    .map(({ name, atMs }) => ({ atMs, colour: "bad", text: name }));
  return { ...lane, bands: [...faults.map(bandOf), ...bands], marks: [...marks, ...failures] };
}

/** Where faults overlap, a name could be taken for another's, so only a lone one is named. */
function bandOf(fault: PageFault, index: number, faults: PageFault[]): Span {
  const [fromMs, toMs] = [fault.atMs, faultEndMs(fault)];
  const isAlone = faults.every(
    (other, at) => at === index || other.atMs >= toMs || faultEndMs(other) <= fromMs,
  );
  const alpha = fault.forMs === 0 ? 0.6 : 0.14;
  return { fromMs, toMs, colour: "measured", alpha, text: isAlone ? fault.kind : undefined };
}
