/** Paints a board's error, status, faults and violations. Each is a pixel wide at the least. */
import uPlot from "uplot";
import type { PageBoard, PageFault } from "../../sim/report/page-data.js";
import { colour } from "../views/plot.js";
import { faultEndMs } from "./faults.js";

const STATUS_COLOURS = { h: "warning", o: "muted", u: "muted", f: "bad" };
const STRIP_HEIGHT = 4;
const LABEL_HEIGHT = 12;

export function paintOverlay(
  plot: uPlot,
  board: PageBoard,
  faults: PageFault[],
  slots: number[],
): void {
  const { ctx, bbox } = plot;
  const { slotMs, errorLowMs, errorHighMs, status } = board.timeline;
  const pixel = uPlot.pxRatio;
  const right = bbox.left + bbox.width;
  const toX = (atMs: number): number => plot.valToPos(atMs, "x", true);
  const toY = (valueMs: number): number => plot.valToPos(valueMs, "y", true);
  const fillSpan = (fromMs: number, toMs: number, top: number, height: number): void => {
    if (toX(toMs) < bbox.left || toX(fromMs) > right + 1) return;
    const left = Math.min(Math.max(Math.floor(toX(fromMs)), bbox.left), right - pixel);
    ctx.fillRect(left, top, Math.max(Math.ceil(Math.min(toX(toMs), right)) - left, pixel), height);
  };
  /** The text beside a mark, where the one before it in that line has left room. */
  const labeller = (line: number): ((text: string, atMs: number) => void) => {
    let freeFrom = bbox.left;
    return (text, atMs) => {
      const { width } = ctx.measureText(text);
      const x = toX(atMs);
      const left = x + width + 4 * pixel > right ? x - width - 4 * pixel : x + 4 * pixel;
      if (left < freeFrom || x < bbox.left || x > right + 1) return;
      const top = bbox.top + line * LABEL_HEIGHT * pixel;
      ctx.strokeText(text, left, top);
      ctx.fillText(text, left, top);
      freeFrom = left + width + 4 * pixel;
    };
  };

  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.font = `${11 * pixel}px system-ui, sans-serif`;
  ctx.textAlign = "left";
  ctx.textBaseline = "top";

  // Marks go behind all else, since a peak is just where one would fall.
  ctx.globalCompositeOperation = "destination-over";
  ctx.fillStyle = colour("bad")();
  for (const { atMs } of board.broken) {
    ctx.fillRect(Math.round(toX(atMs)) - 1.5 * pixel, bbox.top, 3 * pixel, bbox.height);
  }
  ctx.fillStyle = colour("measured")();
  for (const { atMs } of faults) fillSpan(atMs, atMs, bbox.top, bbox.height);
  ctx.globalAlpha = 0.12;
  for (const fault of faults) fillSpan(fault.atMs, faultEndMs(fault), bbox.top, bbox.height);
  ctx.globalAlpha = 1;
  ctx.globalCompositeOperation = "source-over";

  ctx.strokeStyle = colour("panel")();
  ctx.lineWidth = 3 * pixel;
  ctx.lineJoin = "round";
  const labelFault = labeller(0);
  for (const { kind, atMs } of faults) labelFault(kind, atMs);
  ctx.fillStyle = colour("bad")();
  const labelViolation = labeller(1);
  for (const { promise, atMs } of board.broken) labelViolation(promise, atMs);

  // The gravest status is painted last, so that it wins a shared pixel.
  for (const [letter, name] of Object.entries(STATUS_COLOURS)) {
    ctx.fillStyle = colour(name)();
    const height = STRIP_HEIGHT * pixel;
    for (const slot of slots.filter((each) => status[each] === letter)) {
      fillSpan(slot * slotMs, (slot + 1) * slotMs, bbox.top + bbox.height - height, height);
    }
  }

  ctx.fillStyle = colour("truth")();
  for (const slot of slots) {
    const [lowMs, highMs] = [errorLowMs[slot], errorHighMs[slot]];
    if (lowMs === null || highMs === null) continue;
    const height = toY(lowMs) - toY(highMs) + 2 * pixel;
    fillSpan(slot * slotMs, (slot + 1) * slotMs, toY(highMs) - pixel, height);
  }
  ctx.restore();
}
