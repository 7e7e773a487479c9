import type { TimeRange } from "./sync-history.js";

type Column = readonly unknown[];

/** What a chart last drew. Painting is most of a page's cost, so an equal drawing is left out. */
export class LastDrawing {
  private columns: Column[] = [];
  private range: TimeRange = { fromMs: NaN, toMs: NaN };

  /** False if the values are the same and the time axis has slid by less than a pixel. */
  replace(columns: Column[], range: TimeRange, widthPx: number): boolean {
    const pixelMs = (range.toMs - range.fromMs) / Math.max(widthPx, 1);
    const isSame =
      Math.abs(range.fromMs - this.range.fromMs) < pixelMs &&
      Math.abs(range.toMs - this.range.toMs) < pixelMs &&
      columns.every((column, index) => isEqual(column, this.columns[index]));
    if (!isSame) [this.columns, this.range] = [columns, range];
    return !isSame;
  }
}

function isEqual(one: Column, other: Column): boolean {
  return one.length === other.length && one.every((value, index) => value === other[index]);
}
