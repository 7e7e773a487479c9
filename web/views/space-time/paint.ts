/** Draws a scene. Colours come from theme.css. */
import { formatCount } from "../format.js";
import { themeColour } from "../theme.js";
import type { Mark } from "./marks.js";
import type { Scene } from "./scene.js";

/** With more events or arrows than this in view, only their density is drawn. */
const DETAILED_MAX = 1500;
const DOT_PX = 3.5;
const HEAD_PX = 7;
const TICK_SPACING_PX = 120;
const LABEL_WIDTH_PX_MAX = 140;
const FONT = "11px system-ui, sans-serif";

const TONES = { before: "accent", after: "measured", concurrent: "muted", equal: "text" };

export interface Emphasis {
  picks: Mark[];
  cursor: Mark | undefined;
}

export function isDense({ marks, receipts }: Scene): boolean {
  return Math.max(marks.length, receipts.length) > DETAILED_MAX;
}

export class Painter {
  private readonly pen: CanvasRenderingContext2D;

  /** Sizes and clears the canvas. */
  constructor(
    canvas: HTMLCanvasElement,
    private readonly scene: Scene,
  ) {
    canvas.width = Math.round(scene.widthPx * devicePixelRatio);
    canvas.height = Math.round(scene.heightPx * devicePixelRatio);
    canvas.style.height = `${scene.heightPx}px`;
    this.pen = canvas.getContext("2d") as CanvasRenderingContext2D;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = FONT;
    this.pen.textBaseline = "middle";
  }

  paint({ picks, cursor }: Emphasis, formatTime: (timeMs: number) => string): void {
    const { pen, scene } = this;
    this.paintAxis(scene.axis === "time" ? formatTime : formatCount);
    this.paintLanes();
    pen.beginPath();
    pen.rect(scene.leftPx, 0, scene.plotWidthPx, scene.bottomPx);
    pen.clip();
    if (isDense(scene)) {
      this.paintDensity();
    } else {
      if (scene.axis === "time") this.paintBounds();
      for (const receipt of scene.receipts) this.paintArrow(receipt);
      for (const mark of scene.marks) this.paintDot(mark);
      this.paintLabels();
    }
    if (cursor) this.paintRing(cursor, "");
    picks.forEach((pick, at) => this.paintRing(pick, "AB"[at]));
  }

  private use(name: string, alpha = 1): void {
    this.pen.fillStyle = this.pen.strokeStyle = themeColour(name);
    this.pen.globalAlpha = alpha;
  }

  private useToneOf({ relation }: Mark, plain: string): void {
    this.use(relation ? TONES[relation] : plain, relation === "concurrent" ? 0.45 : 1);
  }

  private paintAxis(format: (value: number) => string): void {
    const { pen, scene } = this;
    const { from, to, span } = scene.viewport;
    const least = Math.max((span * TICK_SPACING_PX) / scene.plotWidthPx, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const first = Math.ceil((scene.axis === "lamport" ? Math.max(from, 1) : from) / step);
    pen.textAlign = "center";
    for (let count = 0; count <= span / step && (first + count) * step <= to; count++) {
      const value = (first + count) * step;
      const xPx = Math.round(scene.xAt(value));
      this.use("grid");
      pen.fillRect(xPx, 0, 1, scene.bottomPx);
      this.use("muted");
      const text = format(value);
      const fits = xPx + pen.measureText(text).width / 2 <= scene.widthPx;
      if (fits) pen.fillText(text, xPx, scene.bottomPx + 11);
    }
    pen.textAlign = "left";
  }

  private paintLanes(): void {
    const { pen, scene } = this;
    for (const lane of scene.lanes) {
      this.use("muted", 0.45);
      pen.fillRect(scene.leftPx, scene.y(lane) - 0.5, scene.plotWidthPx, 1);
      this.use("text");
      pen.fillText(lane.node, 14, scene.y(lane), scene.leftPx - 20);
    }
  }

  private paintBounds(): void {
    const { pen, scene } = this;
    this.use("bound", 0.4);
    for (const { event, lane } of scene.marks) {
      const { earliest, latest } = event.stamp;
      if (earliest === undefined || latest === undefined) continue;
      const fromPx = Math.max(scene.xAt(earliest), 0);
      const widthPx = Math.max(Math.min(scene.xAt(latest), scene.widthPx) - fromPx, 1);
      // Taller than a dot, so that even a narrow bound shows.
      pen.fillRect(fromPx, scene.y(lane) - 7, widthPx, 14);
    }
  }

  private paintArrow(receipt: Mark): void {
    const { pen, scene } = this;
    const { send } = receipt;
    const [toX, toY] = [scene.x(receipt), scene.y(receipt.lane)];
    const isWhole = send?.lane.row !== undefined;
    const [fromX, fromY] = isWhole ? [scene.x(send), scene.y(send.lane)] : [toX - 12, toY - 16];
    // A message is in the past if its receipt is, and in the future if its send is.
    const isPast = receipt.relation === "before" || receipt.relation === "equal";
    const isFuture = send?.relation === "after" || send?.relation === "equal";
    if (receipt.relation === undefined) this.use("muted");
    else if (isPast || isFuture) this.use(isPast ? TONES.before : TONES.after);
    else this.use("muted", 0.3);

    // A message to its own board arches over the line.
    const bendY = (fromY + toY) / 2 - (fromY === toY ? scene.laneHeightPx * 0.7 : 0);
    const bendX = (fromX + toX) / 2;
    pen.setLineDash(isWhole ? [] : [2, 2]);
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    if (fromY === toY) pen.quadraticCurveTo(bendX, bendY, toX, toY);
    else pen.lineTo(toX, toY);
    pen.stroke();
    pen.setLineDash([]);

    const angle = Math.atan2(toY - bendY, toX - bendX);
    const [tipX, tipY] = [toX - DOT_PX * Math.cos(angle), toY - DOT_PX * Math.sin(angle)];
    pen.beginPath();
    pen.moveTo(tipX, tipY);
    for (const side of [angle - 0.42, angle + 0.42]) {
      pen.lineTo(tipX - HEAD_PX * Math.cos(side), tipY - HEAD_PX * Math.sin(side));
    }
    pen.fill();
  }

  private paintDot(mark: Mark): void {
    const { pen, scene } = this;
    const [xPx, yPx] = [scene.x(mark), scene.y(mark.lane)];
    pen.beginPath();
    if (mark.event.kind === "local") pen.rect(xPx - DOT_PX, yPx - DOT_PX, 2 * DOT_PX, 2 * DOT_PX);
    else pen.arc(xPx, yPx, DOT_PX, 0, 2 * Math.PI);
    const hasTime = mark.event.stamp.era !== undefined;
    if (hasTime) this.useToneOf(mark, "text");
    else this.use("panel");
    pen.fill();
    if (hasTime) return;
    this.useToneOf(mark, "text");
    pen.stroke();
  }

  /** A label is drawn where it ends before the next event. A receipt's is its send's. */
  private paintLabels(): void {
    const { pen, scene } = this;
    if (scene.laneHeightPx < 24) return;
    scene.marks.forEach((mark, at) => {
      const { label, kind } = mark.event;
      if (label === null || kind === "receive") return;
      const next = scene.marks[at + 1];
      const xPx = scene.x(mark) + 5;
      const roomPx = (next?.lane === mark.lane ? scene.x(next) : scene.widthPx) - xPx - 3;
      if (roomPx < 8 || pen.measureText(label).width > Math.min(roomPx, LABEL_WIDTH_PX_MAX)) return;
      this.useToneOf(mark, "muted");
      pen.fillText(label, xPx, scene.y(mark.lane) - 10);
    });
  }

  /** A bar for each two pixels of a lane, as tall as its share of the busiest. */
  private paintDensity(): void {
    const { pen, scene } = this;
    const bars: { mark: Mark; xPx: number; count: number }[] = [];
    const barByPlace = new Map<number, (typeof bars)[number]>();
    for (const mark of scene.marks) {
      const xPx = 2 * Math.floor(scene.x(mark) / 2);
      const place = xPx * scene.lanes.length + (mark.lane.row ?? 0);
      const bar = barByPlace.get(place) ?? { mark, xPx, count: 0 };
      if (bar.count++ > 0) continue;
      barByPlace.set(place, bar);
      bars.push(bar);
    }
    const countMax = bars.reduce((most, { count }) => Math.max(most, count), 1);
    for (const { mark, xPx, count } of bars) {
      const heightPx = 3 + (scene.laneHeightPx - 7) * (count / countMax);
      this.useToneOf(mark, "muted");
      pen.fillRect(xPx, scene.y(mark.lane) - heightPx / 2, 2, heightPx);
    }
  }

  private paintRing(mark: Mark, letter: string): void {
    const { pen, scene } = this;
    if (mark.lane.row === undefined) return;
    const [xPx, yPx] = [scene.x(mark), scene.y(mark.lane)];
    this.use("text");
    pen.lineWidth = 1.5;
    pen.beginPath();
    pen.arc(xPx, yPx, letter === "" ? 10 : 8, 0, 2 * Math.PI);
    if (letter === "") return pen.stroke();
    pen.fill();
    this.use("panel");
    pen.font = `bold ${FONT}`;
    pen.textAlign = "center";
    pen.fillText(letter, xPx, yPx + 0.5);
  }
}
