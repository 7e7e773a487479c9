/** Paints a board's error, status, faults and violations. Each is a pixel wide at the least. */
import uPlot from "uplot";
import type { PageBoard, PageFault } from "../../sim/results/report/page-data.js";
import { themeColour } from "../views/theme.js";
import { faultEndMs } from "./faults.js";

const STATUS_COLOURS = { h: "warning", o: "muted", u: "muted", f: "bad" };
const STRIP_HEIGHT = 4;
const LABEL_HEIGHT = 12;

/** These go behind the data, since a peak is just where one of them would fall. */
export function paintMarks(plot: uPlot, board: PageBoard, faults: PageFault[]): void {
  const { ctx, bbox } = plot;
  const pixel = uPlot.pxRatio;
  withinAxes(plot, () => {
    ctx.fillStyle = themeColour("measured");
    ctx.globalAlpha = 0.12;
    for (const fault of faults) fillSpan(plot, fault.atMs, faultEndMs(fault));
    ctx.globalAlpha = 1;
    for (const { atMs } of faults) fillSpan(plot, atMs, atMs);
    ctx.fillStyle = themeColour("bad");
    for (const { atMs } of board.broken) {
      const x = Math.round(plot.valToPos(atMs, "x", true));
      ctx.fillRect(x - 2 * pixel, bbox.top, 3 * pixel, bbox.height);
    }
    paintLabels(
      plot,
      0,
      "measured",
      faults.map(({ kind, atMs }) => [kind, atMs]),
    );
    paintLabels(
      plot,
      1,
      "bad",
      board.broken.map(({ promise, atMs }) => [promise, atMs]),
    );
  });
}

export function paintSlots(plot: uPlot, board: PageBoard, slots: number[]): void {
  const { ctx, bbox } = plot;
  const { slotMs, errorLowMs, errorHighMs, status } = board.timeline;
  const pixel = uPlot.pxRatio;
  const fillSlot = (slot: number, top: number, bottom: number): void =>
    fillSpan(plot, slot * slotMs, (slot + 1) * slotMs, top, bottom - top);
  const toY = (valueMs: number): number => plot.valToPos(valueMs, "y", true);
  const floor = bbox.top + bbox.height;
  withinAxes(plot, () => {
    // The gravest status is painted last, so that it wins a shared pixel.
    for (const [letter, name] of Object.entries(STATUS_COLOURS)) {
      ctx.fillStyle = themeColour(name);
      for (const slot of slots) {
        if (status[slot] === letter) fillSlot(slot, floor - STRIP_HEIGHT * pixel, floor);
      }
    }
    ctx.fillStyle = themeColour("truth");
    for (const slot of slots) {
      const [lowMs, highMs] = [errorLowMs[slot], errorHighMs[slot]];
      if (lowMs === null || highMs === null) continue;
      fillSlot(slot, toY(highMs) - pixel, toY(lowMs) + pixel);
    }
  });
}

function withinAxes({ ctx, bbox }: uPlot, paint: () => void): void {
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  paint();
  ctx.restore();
}

function fillSpan(
  plot: uPlot,
  fromMs: number,
  toMs: number,
  top = plot.bbox.top,
  height = plot.bbox.height,
): void {
  const { ctx, bbox } = plot;
  const pixel = uPlot.pxRatio;
  const edge = bbox.left + bbox.width;
  const [from, to] = [fromMs, toMs].map((atMs) => plot.valToPos(atMs, "x", true));
  if (to < bbox.left || from > edge + 1) return;
  const left = Math.min(Math.max(Math.floor(from), bbox.left), edge - pixel);
  ctx.fillRect(left, top, Math.max(Math.ceil(Math.min(to, edge)) - left, pixel), height);
}

/** One line of text beside the marks, wherever the label before has left room. */
function paintLabels(
  plot: uPlot,
  line: number,
  name: string,
  labels: [text: string, atMs: number][],
): void {
  const { ctx, bbox } = plot;
  const pixel = uPlot.pxRatio;
  const [edge, top, gap] = [
    bbox.left + bbox.width,
    bbox.top + line * LABEL_HEIGHT * pixel,
    4 * pixel,
  ];
  Object.assign(ctx, {
    font: `${11 * pixel}px system-ui, sans-serif`,
    textAlign: "left",
    textBaseline: "top",
    fillStyle: themeColour(name),
    strokeStyle: themeColour("panel"),
    lineWidth: 3 * pixel,
    lineJoin: "round",
  });
  let freeFrom = bbox.left;
  for (const [text, atMs] of labels) {
    const x = plot.valToPos(atMs, "x", true);
    const { width } = ctx.measureText(text);
    const left = x + gap + width > edge ? x - gap - width : x + gap;
    if (left < freeFrom || x < bbox.left || x > edge + 1) continue;
    ctx.strokeText(text, left, top);
    ctx.fillText(text, left, top);
    freeFrom = left + width + gap;
  }
}
