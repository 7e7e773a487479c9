/** Labelled lanes on a time axis that lines up with the other charts. Colours name theme.css. */
import uPlot from "uplot";
import { element } from "./dom.js";
import { followSize, timeFrame, VALUE_AXIS_WIDTH } from "./plot.js";
import type { TimeRange } from "./sync-history.js";
import { themeColour } from "./theme.js";

export interface Span {
  fromMs: number;
  toMs: number;
  colour: string;
  /** Opacity, 1 unless given. */
  alpha?: number;
  /** Pixels left clear above and below it. */
  inset?: number;
  /** Written inside, where it fits. */
  text?: string;
}

export interface Mark {
  atMs: number;
  colour: string;
  /** Written beside it, where it fits. */
  text?: string;
}

/** Each value holds from its time until the next. Null is a gap. */
export interface Steps {
  timesMs: number[];
  values: (number | null)[];
  colour: string;
  filled?: boolean;
  isDense?: boolean;
}

/** A line from its own lane to the one at the place `toLane`. */
export interface Link {
  fromMs: number;
  toLane: number;
  toMs: number;
  colour: string;
  hasHead?: boolean;
}

export interface Lane {
  label: string;
  /** In pixels. */
  height?: number;
  /** Behind all else, over the lane's whole height. */
  bands?: Span[];
  spans?: Span[];
  marks?: Mark[];
  steps?: Steps[];
  links?: Link[];
  /** The values at the lane's foot and top, 0 and 1 unless given. With `format`, they are shown. */
  scale?: { low: number; high: number; format?: (value: number) => string };
  /** A dashed line across the steps. */
  limit?: { value: number; text: string };
}

const LANE_HEIGHT = 18;
const LINE_HEIGHT = 15;
const GAP = 6;
/** The time axis and the padding of `timeFrame`. */
const FRAME_HEIGHT = 32;
/** A longer label does not fit beside its lane, and goes above it. */
const SIDE_LABEL_LENGTH_MAX = 9;

export class Lanes {
  readonly element = element("div", "sync-chart lanes");
  private readonly plot: uPlot;
  private readonly resizes: ResizeObserver;
  private lanes: Lane[] = [];
  private bands: Span[] = [];
  private captions: Mark[][] = [];
  private range: TimeRange = { fromMs: 0, toMs: 1000 };

  constructor(formatTime: (timeMs: number, stepMs: number) => string) {
    const frame = timeFrame(String, formatTime);
    const [timeAxis, valueAxis] = frame.axes ?? [];
    const options: uPlot.Options = {
      ...frame,
      axes: [timeAxis, { ...valueAxis, splits: () => [] }],
      scales: {
        x: { time: false, range: () => [this.range.fromMs, this.range.toMs] },
        y: { range: () => [0, 1] },
      },
      series: [{}, {}],
      hooks: { draw: [() => this.paint()] },
    };
    this.plot = new uPlot(options, [[], []], this.element);
    this.resizes = followSize(this.plot, this.element);
  }

  /** The box within the axes. */
  get plotArea(): HTMLElement {
    return this.plot.over;
  }

  /** `bands` lie behind every lane, and rows of `captions` above. Picks up a change of theme. */
  draw(lanes: Lane[], range: TimeRange, bands: Span[] = [], captions: Mark[][] = []): void {
    this.captions = captions;
    this.lanes = lanes;
    this.range = range;
    this.bands = bands;
    const heights = lanes.map((lane) => this.headroom(lane) + (lane.height ?? LANE_HEIGHT) + GAP);
    const frameHeight = FRAME_HEIGHT + captions.length * LINE_HEIGHT;
    this.element.style.height = `${heights.reduce((sum, each) => sum + each, frameHeight)}px`;
    this.plot.setData([
      [range.fromMs, range.toMs],
      [null, null],
    ]);
  }

  destroy(): void {
    this.resizes.disconnect();
    this.plot.destroy();
  }

  private headroom({ scale }: Lane): number {
    const isCrowded = this.lanes.some(
      (lane) => !lane.scale?.format && lane.label.length > SIDE_LABEL_LENGTH_MAX,
    );
    return scale?.format || isCrowded ? LINE_HEIGHT : 0;
  }

  private paint(): void {
    const { ctx, bbox } = this.plot;
    const pixel = uPlot.pxRatio;
    ctx.save();
    ctx.setTransform(pixel, 0, 0, pixel, bbox.left, bbox.top);
    const painter = new Painter(ctx, this.range, bbox.width / pixel);
    painter.spans(this.bands, 0, bbox.height / pixel);
    this.captions.forEach((marks, row) => painter.marks(marks, row * LINE_HEIGHT, LINE_HEIGHT - 2));
    let top = this.captions.length * LINE_HEIGHT;
    const middles: number[] = [];
    for (const lane of this.lanes) {
      const [headroom, height] = [this.headroom(lane), lane.height ?? LANE_HEIGHT];
      painter.spans(lane.bands ?? [], top - GAP / 2, headroom + height + GAP);
      painter.lane(lane, top + headroom, height);
      if (headroom > 0) painter.text(lane.label, 2, top + headroom / 2, "text");
      else painter.text(lane.label, -6, top + height / 2, "text", "right");
      middles.push(top + headroom + height / 2);
      top += headroom + height + GAP;
    }
    this.lanes.forEach(({ links = [] }, index) => {
      for (const link of links) painter.link(link, middles[index], middles[link.toLane]);
    });
    ctx.restore();
  }
}

/** Paints in CSS pixels from the plot's corner. Each span and mark is a pixel wide at the least. */
class Painter {
  constructor(
    private readonly ctx: CanvasRenderingContext2D,
    private readonly range: TimeRange,
    private readonly width: number,
  ) {
    ctx.font = "11px system-ui, sans-serif";
    ctx.textBaseline = "middle";
    ctx.lineJoin = "round";
  }

  lane(lane: Lane, top: number, height: number): void {
    const { low = 0, high = 1, format } = lane.scale ?? {};
    const toY = (value: number): number =>
      top + height * (1 - Math.min(Math.max((value - low) / (high - low), 0), 1));
    this.fill("grid", 1, 0, top + height, this.width, 1);
    this.spans(lane.spans ?? [], top, height);
    for (const steps of lane.steps ?? []) this.steps(steps, toY, top + height);
    if (lane.limit) {
      const y = toY(lane.limit.value);
      for (let x = 0; x < this.width - 4; x += 8) this.fill("bad", 1, x, y - 0.5, 4, 1);
      this.text(lane.limit.text, this.width - 2, y - 7, "bad", "right");
    }
    this.marks(lane.marks ?? [], top, height);
    if (!format) return;
    this.text(format(high), -6, top + 4, "muted", "right");
    this.text(format(low), -6, top + height - 4, "muted", "right");
  }

  spans(spans: Span[], top: number, height: number): void {
    for (const { fromMs, toMs, colour, alpha = 1, inset = 0, text } of spans) {
      if (toMs < this.range.fromMs || fromMs > this.range.toMs) continue;
      const left = Math.min(Math.floor(this.toX(fromMs)), this.width - 1);
      const width = Math.max(Math.ceil(this.toX(toMs)) - left, 1);
      this.fill(colour, alpha, left, top + inset, width, height - 2 * inset);
      if (!text || this.ctx.measureText(text).width + 8 > width) continue;
      const y = top + Math.min(height, LANE_HEIGHT + GAP) / 2;
      this.text(text, left + 4, y, alpha > 0.6 ? "panel" : colour, "left", alpha <= 0.6);
    }
  }

  text(
    text: string,
    x: number,
    y: number,
    colour: string,
    textAlign: CanvasTextAlign = "left",
    hasHalo = true,
  ): void {
    const { ctx } = this;
    const widthMax = x < 0 ? VALUE_AXIS_WIDTH + x : this.width;
    Object.assign(ctx, { textAlign, fillStyle: themeColour(colour), lineWidth: 3 });
    ctx.strokeStyle = themeColour("panel");
    if (hasHalo) ctx.strokeText(text, x, y, widthMax);
    ctx.fillText(text, x, y, widthMax);
  }

  link({ fromMs, toMs, colour, hasHead }: Link, fromY: number, toY: number): void {
    const { ctx, range, width } = this;
    // Not `toX`, which would bend a line that leaves the range.
    const [fromX, toX] = [fromMs, toMs].map(
      (atMs) => (width * (atMs - range.fromMs)) / (range.toMs - range.fromMs),
    );
    const line = new Path2D(`M${fromX} ${fromY}L${toX} ${toY}`);
    const angle = Math.atan2(toY - fromY, toX - fromX);
    for (const barb of hasHead ? [angle - 0.4, angle + 0.4] : []) {
      line.moveTo(toX, toY);
      line.lineTo(toX - 7 * Math.cos(barb), toY - 7 * Math.sin(barb));
    }
    ctx.save();
    ctx.clip(new Path2D(`M0 0H${width}V${ctx.canvas.height}H0Z`));
    Object.assign(ctx, { strokeStyle: themeColour(colour), lineWidth: 1.25 });
    ctx.stroke(line);
    ctx.restore();
  }

  marks(marks: Mark[], top: number, height: number): void {
    let freeFrom = 0;
    const shown = marks
      .filter(({ atMs }) => atMs >= this.range.fromMs && atMs <= this.range.toMs)
      .map((mark) => ({ ...mark, x: Math.round(this.toX(mark.atMs)) }))
      .sort((a, b) => a.x - b.x);
    for (const { x, colour } of shown) this.fill(colour, 1, x - 1, top, 2, height);
    for (const { x, colour, text } of shown) {
      if (!text) continue;
      const { width } = this.ctx.measureText(text);
      const left = x + 4 + width > this.width ? Math.max(x - 4 - width, 0) : x + 4;
      if (left < freeFrom) continue;
      this.text(text, left, top + Math.min(height, LANE_HEIGHT) / 2, colour);
      freeFrom = left + width + 4;
    }
  }

  private steps(steps: Steps, toY: (value: number) => number, foot: number): void {
    const { ctx, range } = this;
    const { timesMs, values, colour, filled } = steps;
    const [line, area] = [new Path2D(), new Path2D()];
    let isJoined = false;
    values.forEach((value, index) => {
      const [fromMs, toMs = range.toMs] = [timesMs[index], timesMs[index + 1]];
      if (value === null || toMs < range.fromMs || fromMs > range.toMs) {
        isJoined = false;
        return;
      }
      const [left, right, y] = [this.toX(fromMs), this.toX(toMs), toY(value)];
      line[isJoined ? "lineTo" : "moveTo"](left, y);
      line.lineTo(right, y);
      area.rect(left, y, right - left, foot - y);
      isJoined = true;
    });
    ctx.fillStyle = ctx.strokeStyle = themeColour(colour);
    ctx.lineWidth = 1.25;
    // Edges closer than a pixel would make a wall that hides what lies behind.
    ctx.globalAlpha = steps.isDense ? 0.3 : 1;
    ctx.stroke(line);
    ctx.globalAlpha = 0.18;
    if (filled) ctx.fill(area);
    ctx.globalAlpha = 1;
  }

  private fill(colour: string, alpha: number, ...box: [number, number, number, number]): void {
    Object.assign(this.ctx, { fillStyle: themeColour(colour), globalAlpha: alpha });
    this.ctx.fillRect(...box);
    this.ctx.globalAlpha = 1;
  }

  private toX(atMs: number): number {
    const { fromMs, toMs } = this.range;
    return this.width * Math.min(Math.max((atMs - fromMs) / (toMs - fromMs), 0), 1);
  }
}
