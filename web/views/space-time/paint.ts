/** Draws a scene. Colours come from theme.css. */
import { themeColour } from "../theme.js";
import { FOLD_STEPS, type LamportAxis } from "./lamport-axis.js";
import type { Look, Mark } from "./marks.js";
import type { Scene } from "./scene.js";
import type { Scale } from "./time-scale.js";
import { nameBreak } from "./words.js";

/** With more events or arrows than this in view, only their density is drawn. */
const DETAILED_MAX = 1500;
const DOT_PX = 3.5;
const HEAD_PX = 7;
const SHAPE_PX = 6;
const PICK_PX = 8;
const BAR_PX = 10;
const BREAK_PX = 14;
const LABEL_WIDTH_PX_MAX = 140;
const FONT = "11px system-ui, sans-serif";

const TONES = { before: "accent", after: "measured", concurrent: "muted", equal: "text" };

/** Each corner, turned four times about the middle. */
const turned = (...corners: number[][]): number[][] =>
  [
    [1, 0],
    [0, 1],
    [-1, 0],
    [0, -1],
  ].flatMap(([cos, sin]) => corners.map(([x, y]) => [x * cos - y * sin, x * sin + y * cos]));
const OUTLINES = { diamond: turned([1.2, 0]), cross: turned([0.35, 0], [1, 0.65], [0.65, 1]) };

export interface Emphasis {
  picks: Mark[];
  cursor: Mark | undefined;
}

export function isDense({ marks, receipts }: Scene): boolean {
  return Math.max(marks.length, receipts.length) > DETAILED_MAX;
}

export class Painter {
  private readonly pen: CanvasRenderingContext2D;
  private picks: Mark[] = [];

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

  paint(
    { picks, cursor }: Emphasis,
    timeScale: Scale,
    lamportAxis: LamportAxis,
    hasTrueTime: boolean,
  ): void {
    const { pen, scene } = this;
    this.picks = picks;
    this.paintAxis(scene.axis === "time" ? timeScale : lamportAxis);
    this.paintLanes();
    pen.beginPath();
    pen.rect(scene.leftPx, 0, scene.plotWidthPx, scene.bottomPx);
    pen.clip();
    if (scene.axis === "lamport") this.paintFolds(lamportAxis.folds);
    this.paintBreaks();
    if (isDense(scene)) {
      this.paintDensity();
    } else {
      if (scene.axis === "time" && !hasTrueTime) this.paintBounds();
      if (picks[0]?.event.look?.colour) this.paintCone();
      this.paintBars();
      for (const receipt of scene.receipts) this.paintArrow(receipt);
      for (const mark of scene.marks) this.paintDot(mark);
      this.paintLabels();
      this.paintTexts();
    }
    if (cursor) this.paintRing(cursor, "");
    picks.forEach((pick, at) => this.paintRing(pick, "AB"[at]));
  }

  private use(name: string, alpha = 1): void {
    this.pen.fillStyle = this.pen.strokeStyle = themeColour(name);
    this.pen.globalAlpha = alpha;
  }

  private useToneOf({ relation, event: { look } }: Mark, plain: string): void {
    if (look?.colour) this.use(look.colour);
    else this.use(relation ? TONES[relation] : plain, relation === "concurrent" ? 0.45 : 1);
  }

  private paintAxis(scale: Scale): void {
    const { pen, scene } = this;
    const { from, to, span } = scene.viewport;
    const step = scale.stepFor((span * scale.spacingPx) / scene.plotWidthPx);
    const origin = scale.originNear(from);
    const first = Math.ceil((Math.max(from, scale.first) - origin) / step);
    pen.textAlign = "center";
    let lastDay = "";
    for (let count = 0; count <= span / step; count++) {
      const value = origin + (first + count) * step;
      if (value > to) break;
      const xPx = Math.round(scene.xAt(value));
      this.use("grid");
      pen.fillRect(xPx, 0, 1, scene.bottomPx);
      this.use("muted");
      const day = scale.dayOf?.(value, step) ?? "";
      const text = `${day === lastDay ? "" : `${day} `}${scale.tick(value, step)}`;
      lastDay = day;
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
      pen.fillText(lane.title, 14, scene.y(lane), scene.leftPx - 20);
    }
  }

  private paintFolds(places: number[]): void {
    const { pen, scene } = this;
    const widthPx = Math.min((scene.plotWidthPx * FOLD_STEPS) / scene.viewport.span / 2, 12);
    if (widthPx < 2) return;
    this.use("muted", 0.15);
    for (const place of places)
      pen.fillRect(scene.xAt(place) - widthPx / 2, 0, widthPx, scene.bottomPx);
  }

  /** Nothing says when a board rebooted, so the bar stands just before its next event. */
  private paintBreaks(): void {
    const { pen, scene } = this;
    const textEndsPx = new Map<number, number>();
    for (const mark of scene.breaks.slice(-DETAILED_MAX)) {
      if (mark.break === undefined) continue;
      const [toPx, yPx] = [scene.x(mark), scene.y(mark.lane)];
      const fromPx = mark.previous ? scene.x(mark.previous) : toPx - 2 * BREAK_PX;
      const atPx = Math.max(toPx - BREAK_PX, (fromPx + toPx) / 2);
      const { missing, reboot } = mark.break;
      this.use("warning");
      if (reboot !== "no") pen.fillRect(Math.round(atPx) - 1, yPx - 8, 2, 16);
      if (missing > 0) {
        this.use("bad");
        const endPx = Math.min(toPx, scene.widthPx);
        for (let xPx = Math.max(Math.min(fromPx, toPx - BREAK_PX), 0); xPx < endPx; xPx += 7) {
          pen.fillRect(xPx, yPx - 1, 4, 2);
        }
      }
      const text = nameBreak(mark.break);
      const endPx = missing > 0 ? Math.min(atPx, scene.widthPx) : atPx;
      const leftPx = endPx - pen.measureText(text).width - 4;
      if (scene.laneHeightPx < 24 || leftPx < (textEndsPx.get(yPx) ?? scene.leftPx)) continue;
      textEndsPx.set(yPx, endPx);
      pen.fillText(text, leftPx, yPx + 10);
    }
  }

  private paintBounds(): void {
    const { pen, scene } = this;
    this.use("bound", 0.4);
    for (const { event, lane, backMs } of scene.marks) {
      const { earliest, latest } = event.stamp;
      if (earliest === undefined || latest === undefined) continue;
      const fromPx = Math.max(scene.xAt(earliest - backMs), 0);
      const widthPx = Math.max(Math.min(scene.xAt(latest - backMs), scene.widthPx) - fromPx, 1);
      // Taller than a dot, so that even a narrow bound shows.
      pen.fillRect(fromPx, scene.y(lane) - 7, widthPx, 14);
    }
  }

  /** Shades the pick's past and future along each line, since a look keeps its own colours. */
  private paintCone(): void {
    const { pen, scene } = this;
    for (const lane of scene.lanes) {
      const shade = (colour: string, fromPx: number, toPx: number): void => {
        this.use(colour, 0.13);
        pen.fillRect(fromPx, scene.y(lane) - 9, toPx - fromPx, 18);
      };
      const past = lane.marks.findLast(
        ({ relation }) => relation === "before" || relation === "equal",
      );
      const future = lane.marks.find(
        ({ relation }) => relation === "after" || relation === "equal",
      );
      if (past) shade(TONES.before, 0, this.xWithin(past));
      if (future) shade(TONES.after, this.xWithin(future), scene.widthPx);
    }
  }

  private paintBars(): void {
    const { pen, scene } = this;
    for (const { from, until } of scene.bars) {
      const [fromPx, toPx] = [this.xWithin(from), until ? this.xWithin(until) : scene.widthPx];
      this.use(from.event.look?.bar?.colour ?? "text", 0.55);
      pen.fillRect(fromPx, scene.y(from.lane) - BAR_PX / 2, toPx - fromPx, BAR_PX);
    }
  }

  /** When A and B are the ends of one arrow, the rest of the looks do. */
  private standsBack(mark: Mark): boolean {
    const { picks } = this;
    return picks.length === 2 && picks[1].send === picks[0] && !picks.includes(mark);
  }

  private xWithin(mark: Mark): number {
    return Math.min(Math.max(this.scene.x(mark), 0), this.scene.widthPx);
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
    const stroke = receipt.event.look?.arrow;
    if (stroke) this.use(stroke.colour, this.standsBack(receipt) ? 0.2 : 1);
    else if (receipt.relation === undefined) this.use("muted");
    else if (isPast || isFuture) this.use(isPast ? TONES.before : TONES.after);
    else this.use("muted", 0.3);

    // A message to its own board arches over the line.
    const bendY = (fromY + toY) / 2 - (fromY === toY ? scene.laneHeightPx * 0.7 : 0);
    const bendX = (fromX + toX) / 2;
    pen.setLineDash(isWhole ? (stroke?.dashes ?? []) : [2, 2]);
    if (stroke?.widthPx) pen.lineWidth = stroke.widthPx;
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    if (fromY === toY) pen.quadraticCurveTo(bendX, bendY, toX, toY);
    else pen.lineTo(toX, toY);
    pen.stroke();
    pen.setLineDash([]);
    if (stroke?.widthPx) pen.lineWidth = 1;

    const angle = Math.atan2(toY - bendY, toX - bendX);
    // A pick's ring would hide the head.
    const gapPx = this.picks.includes(receipt) ? PICK_PX : DOT_PX;
    const headPx = HEAD_PX + 2 * ((stroke?.widthPx ?? 1) - 1);
    const [tipX, tipY] = [toX - gapPx * Math.cos(angle), toY - gapPx * Math.sin(angle)];
    pen.beginPath();
    pen.moveTo(tipX, tipY);
    for (const side of [angle - 0.42, angle + 0.42]) {
      pen.lineTo(tipX - headPx * Math.cos(side), tipY - headPx * Math.sin(side));
    }
    pen.fill();
  }

  private paintDot(mark: Mark): void {
    const { pen, scene } = this;
    const [xPx, yPx] = [scene.x(mark), scene.y(mark.lane)];
    const shape = mark.event.look?.shape;
    pen.beginPath();
    if (shape) this.traceShape(shape, xPx, yPx);
    else if (mark.event.kind === "local")
      pen.rect(xPx - DOT_PX, yPx - DOT_PX, 2 * DOT_PX, 2 * DOT_PX);
    else pen.arc(xPx, yPx, DOT_PX, 0, 2 * Math.PI);
    const hasTime = mark.event.stamp.era !== undefined;
    if (hasTime) this.useToneOf(mark, "text");
    else this.use("panel");
    pen.fill();
    if (hasTime) return;
    this.useToneOf(mark, "text");
    pen.stroke();
  }

  private traceShape(shape: NonNullable<Look["shape"]>, xPx: number, yPx: number): void {
    const { pen } = this;
    if (shape === "dot") return pen.arc(xPx, yPx, SHAPE_PX - 1, 0, 2 * Math.PI);
    for (const [right, down] of OUTLINES[shape]) {
      pen.lineTo(xPx + right * SHAPE_PX, yPx + down * SHAPE_PX);
    }
  }

  /** A label is drawn where it ends before the next event. A receipt's is its send's. */
  private paintLabels(): void {
    const { pen, scene } = this;
    if (scene.laneHeightPx < 24) return;
    scene.marks.forEach((mark, at) => {
      const { label, kind, look } = mark.event;
      if (label === null || kind === "receive" || look) return;
      const next = scene.marks[at + 1];
      const xPx = scene.x(mark) + 5;
      // A look's text is centred on its event.
      const gapPx = next?.event.look ? LABEL_WIDTH_PX_MAX / 2 : 3;
      const roomPx = (next?.lane === mark.lane ? scene.x(next) : scene.widthPx) - xPx - gapPx;
      if (roomPx < 8 || pen.measureText(label).width > Math.min(roomPx, LABEL_WIDTH_PX_MAX)) return;
      this.useToneOf(mark, "muted");
      pen.fillText(label, xPx, scene.y(mark.lane) - 10);
    });
  }

  /** The texts of looks, above their events or else below. Picks get room first, then shapes. */
  private paintTexts(): void {
    const { pen, scene, picks } = this;
    const rank = (mark: Mark): number =>
      picks.includes(mark) ? 0 : mark.event.look?.shape ? 1 : 2;
    const marks = scene.marks.filter((mark) => mark.event.look?.text && !this.standsBack(mark));
    const takenByY = new Map<number, [leftPx: number, rightPx: number][]>();
    for (const mark of marks.sort((a, b) => rank(a) - rank(b))) {
      const text = mark.event.look?.text ?? "";
      const { width } = pen.measureText(text);
      const leftPx = Math.max(
        Math.min(scene.x(mark) - width / 2, scene.widthPx - width - 2),
        scene.leftPx,
      );
      const yPx = [scene.y(mark.lane) - 16, scene.y(mark.lane) + 17].find((each) =>
        (takenByY.get(each) ?? []).every(([from, to]) => to < leftPx || from > leftPx + width),
      );
      if (yPx === undefined) continue;
      takenByY.set(yPx, [...(takenByY.get(yPx) ?? []), [leftPx - 4, leftPx + width + 4]]);
      this.use("panel");
      Object.assign(pen, { lineWidth: 4, lineJoin: "round" });
      pen.strokeText(text, leftPx, yPx);
      this.use(mark.event.look?.colour ?? "text");
      pen.fillText(text, leftPx, yPx);
    }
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
    pen.arc(xPx, yPx, letter === "" ? 10 : PICK_PX, 0, 2 * Math.PI);
    if (letter === "") return pen.stroke();
    pen.fill();
    this.use("panel");
    pen.font = `bold ${FONT}`;
    pen.textAlign = "center";
    pen.fillText(letter, xPx, yPx + 0.5);
  }
}
