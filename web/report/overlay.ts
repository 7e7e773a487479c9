/** Paints a board's error, status, faults, failures and limits. Each is a pixel wide at the least. */
import uPlot from "uplot";
import type { PageBoard, PageFault } from "../../sim/results/report/page-data.js";
import { formatAxisMs } from "../views/format.js";
import { themeColour } from "../views/theme.js";
import { faultEndMs } from "./faults.js";

const STATUS_COLOURS = { h: "warning", o: "muted", u: "muted", f: "bad" };
const STRIP_HEIGHT = 4;
const LABEL_HEIGHT = 12;
const BAND_ROWS_MAX = 4;
/** The expectations whose limit is a height on this chart. */
const ERROR_LIMITS = ["errorP99", "errorMax", "boundMax"];

interface Band {
  text: string;
  fromMs: number;
  toMs: number;
  colour: string;
}

/** These go behind the data, since a peak is just where one of them would fall. */
export function paintMarks(
  plot: uPlot,
  board: PageBoard,
  faults: PageFault[],
  warmupMs: number,
): void {
  const { ctx, bbox } = plot;
  const pixel = uPlot.pxRatio;
  const [bands, failures] = [bandsOf(faults, warmupMs), failuresOf(board)];
  withinAxes(plot, () => {
    ctx.globalAlpha = 0.12;
    for (const { fromMs, toMs, colour } of bands) {
      ctx.fillStyle = themeColour(colour);
      fillSpan(plot, fromMs, toMs);
    }
    ctx.globalAlpha = 1;
    ctx.fillStyle = themeColour("measured");
    for (const { atMs } of faults) fillSpan(plot, atMs, atMs);
    ctx.fillStyle = themeColour("bad");
    for (const { atMs } of failures) {
      const x = Math.round(plot.valToPos(atMs, "x", true));
      ctx.fillRect(x - 2 * pixel, bbox.top, 3 * pixel, bbox.height);
    }
    for (const { name, limit } of board.missed) {
      if (ERROR_LIMITS.includes(name)) paintLimit(plot, limit);
    }
  });
}

/** These go over the data, to stay legible. */
export function paintNames(
  plot: uPlot,
  board: PageBoard,
  faults: PageFault[],
  warmupMs: number,
): void {
  withinAxes(plot, () => {
    nameBands(plot, bandsOf(faults, warmupMs));
    nameFailures(plot, failuresOf(board));
  });
}

function bandsOf(faults: PageFault[], warmupMs: number): Band[] {
  return [
    ...(warmupMs > 0 ? [{ text: "warmup", fromMs: 0, toMs: warmupMs, colour: "muted" }] : []),
    ...faults.map((fault) => {
      return { text: fault.kind, fromMs: fault.atMs, toMs: faultEndMs(fault), colour: "measured" };
    }),
  ];
}

function failuresOf(board: PageBoard): { text: string; atMs: number }[] {
  return [
    ...board.broken.map(({ promise, atMs }) => ({ text: promise, atMs })),
    ...board.missed.flatMap(({ name, limit, atMs }) =>
      atMs === undefined ? [] : { text: describeLimit(name, limit), atMs },
    ),
  ].sort((a, b) => a.atMs - b.atMs);
}

function describeLimit(name: string, limit: number): string {
  if (name === "pinExclusive") return name;
  const isLeast = name === "syncedFraction" || name === "published";
  return isLeast ? `${name} under ${limit}` : `${name} over ${formatAxisMs(limit)}`;
}

function paintLimit(plot: uPlot, limitMs: number): void {
  const { ctx, bbox } = plot;
  const pixel = uPlot.pxRatio;
  ctx.fillStyle = themeColour("bad");
  for (const valueMs of [limitMs, -limitMs]) {
    const y = Math.round(plot.valToPos(valueMs, "y", true));
    for (let x = 0; x < bbox.width; x += 8 * pixel)
      ctx.fillRect(bbox.left + x, y, 5 * pixel, pixel);
  }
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

/** Each name sits under a bar as long as its band. Bands that overlap take different rows. */
function nameBands(plot: uPlot, bands: Band[]): void {
  const { ctx, bbox } = plot;
  const pixel = uPlot.pxRatio;
  const edge = bbox.left + bbox.width;
  const freeFrom: number[] = Array(BAND_ROWS_MAX).fill(-Infinity);
  for (const { text, fromMs, toMs, colour } of bands) {
    const [from, to] = [fromMs, toMs].map((atMs) => plot.valToPos(atMs, "x", true));
    if (to < bbox.left || from > edge + 1) continue;
    const label = labelAt(plot, text, Math.max(from, bbox.left), colour);
    const row = freeFrom.findIndex((x) => x <= Math.min(from, label.left));
    if (row < 0) continue;
    freeFrom[row] = Math.max(to, label.right);
    const top = bbox.top + row * (LABEL_HEIGHT + 3) * pixel;
    label.paint(top + 3 * pixel);
    ctx.fillStyle = themeColour(colour);
    fillSpan(plot, fromMs, toMs, top, 2 * pixel);
  }
}

/** Along the bottom, with a line more for each that would cover another. */
function nameFailures(plot: uPlot, failures: { text: string; atMs: number }[]): void {
  const { bbox } = plot;
  const freeFrom: number[] = failures.map(() => -Infinity);
  for (const { text, atMs } of failures) {
    const x = plot.valToPos(atMs, "x", true);
    if (x < bbox.left || x > bbox.left + bbox.width + 1) continue;
    const label = labelAt(plot, text, x, "bad");
    const row = freeFrom.findIndex((free) => free <= label.left);
    freeFrom[row] = label.right;
    const height = (STRIP_HEIGHT + 2 + (row + 1) * LABEL_HEIGHT) * uPlot.pxRatio;
    label.paint(bbox.top + bbox.height - height);
  }
}

/** Text just after `x`, or just before it where the chart ends too soon. */
function labelAt(
  { ctx, bbox }: uPlot,
  text: string,
  x: number,
  colour: string,
): { left: number; right: number; paint: (top: number) => void } {
  const pixel = uPlot.pxRatio;
  Object.assign(ctx, {
    font: `${11 * pixel}px system-ui, sans-serif`,
    textAlign: "left",
    textBaseline: "top",
    fillStyle: themeColour(colour),
    strokeStyle: themeColour("panel"),
    lineWidth: 3 * pixel,
    lineJoin: "round",
  });
  const [gap, { width }] = [4 * pixel, ctx.measureText(text)];
  const fitsAfter = x + gap + width <= bbox.left + bbox.width;
  const left = fitsAfter ? x + gap : Math.max(x - gap - width, bbox.left);
  const paint = (top: number): void => {
    ctx.strokeText(text, left, top);
    ctx.fillText(text, left, top);
  };
  return { left, right: left + width + gap, paint };
}
