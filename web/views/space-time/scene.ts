/** What is in view, and where on the canvas. Nothing outside the window is drawn or hit. */
import type { Axis, Lane, Mark } from "./marks.js";
import type { Viewport } from "./viewport.js";

const AXIS_HEIGHT_PX = 22;
const TOP_PX = 8;
const REACH_PX = 14;
const NAME_MARGIN_PX = 26;
const LETTER_PX = 7;

export class Scene {
  readonly leftPx: number;
  readonly plotWidthPx: number;
  readonly laneHeightPx: number;
  readonly bottomPx: number;
  readonly heightPx: number;
  readonly marks: Mark[] = [];
  /** Those whose arrow crosses the window, even if neither end is in it. */
  readonly receipts: Mark[] = [];
  /** Those with a break before them that reaches into the window. */
  readonly breaks: Mark[] = [];
  readonly bars: { from: Mark; until: Mark | undefined }[] = [];

  constructor(
    readonly lanes: Lane[],
    readonly axis: Axis,
    readonly viewport: Viewport,
    readonly widthPx: number,
    laneHeightPxMax = 36,
  ) {
    const namePx =
      NAME_MARGIN_PX + LETTER_PX * Math.max(...lanes.map(({ title }) => title.length), 0);
    this.leftPx = Math.min(190, Math.round(widthPx * 0.3), namePx);
    this.plotWidthPx = Math.max(widthPx - this.leftPx, 1);
    this.laneHeightPx = Math.round(Math.min(Math.max(480 / lanes.length, 16), laneHeightPxMax));
    this.bottomPx = TOP_PX + lanes.length * this.laneHeightPx;
    this.heightPx = this.bottomPx + AXIS_HEIGHT_PX;

    const { from, to } = viewport;
    for (const lane of lanes) {
      for (const mark of lane.marks) {
        const at = this.valueOf(mark);
        if (at >= from && at <= to) this.marks.push(mark);
        if (mark.break && at >= from && this.valueOf(mark.previous ?? mark) <= to)
          this.breaks.push(mark);
        if (mark.bar && at <= to) this.bars.push({ from: mark, ...mark.bar });
        if (mark.event.kind !== "receive") continue;
        const sentAt = this.valueOf(mark.send ?? mark);
        if (Math.max(at, sentAt) >= from && Math.min(at, sentAt) <= to) this.receipts.push(mark);
      }
    }
  }

  valueOf(mark: Mark): number {
    return this.axis === "time" ? mark.time : mark.lamport;
  }

  xAt(value: number): number {
    return this.leftPx + this.viewport.fractionOf(value) * this.plotWidthPx;
  }

  x(mark: Mark): number {
    return this.xAt(this.valueOf(mark));
  }

  y({ row = 0 }: Lane): number {
    return TOP_PX + (row + 0.5) * this.laneHeightPx + 0.5;
  }

  fractionAt(xPx: number): number {
    return (xPx - this.leftPx) / this.plotWidthPx;
  }

  markAt(xPx: number, yPx: number): Mark | undefined {
    const distancePx = (mark: Mark): number =>
      Math.abs(this.x(mark) - xPx) + Math.abs(this.y(mark.lane) - yPx);
    const found = nearest(this.marks, distancePx);
    return found && distancePx(found) <= REACH_PX ? found : undefined;
  }
}

export function nearest(marks: Mark[], distanceOf: (mark: Mark) => number): Mark | undefined {
  let found: Mark | undefined;
  let least = Infinity;
  for (const mark of marks) {
    const distance = distanceOf(mark);
    if (distance < least) [found, least] = [mark, distance];
  }
  return found;
}
