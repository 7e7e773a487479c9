/** Keeps the rows of a list where they are while the reader may be about to choose one. */
import { byId } from "../views/dom.js";

/** Whether the pointer or the keyboard's focus is in it. */
export function isInUse(list: Element): boolean {
  return list.matches(":hover, :focus-within");
}

export class HeldOrder<Item> {
  /** The order on show is not the one that was asked for. */
  isOutOfDate = false;
  private shown: Item[] = [];

  constructor(private readonly keyOf: (item: Item) => string) {}

  /**
   * While held, each item keeps its place and new ones go last. `renew` gives the present state of
   * an item on show, also of one that has left `sorted`, so that those after it need not move up.
   */
  arrange(sorted: Item[], isHeld: boolean, renew: (shown: Item) => Item | undefined): Item[] {
    this.isOutOfDate = false;
    if (!isHeld) return (this.shown = sorted);
    const { keyOf } = this;
    const kept: Item[] = this.shown.flatMap((item) => renew(item) ?? []);
    const keptKeys = new Set(kept.map(keyOf));
    this.shown = kept.concat(sorted.filter((item) => !keptKeys.has(keyOf(item))));
    this.isOutOfDate =
      this.shown.length > sorted.length ||
      this.shown.some((item, index) => keyOf(item) !== keyOf(sorted[index]));
    return this.shown;
  }

  release(): void {
    this.shown = [];
  }
}

const ROWS = ":is(#troubled > li, .diagnosis, #charts > *, #table tr, #group-cards > *)";

/** Draws, and then undoes any shift of the row in use by what has come or gone above it. */
export function drawInPlace(isPaused: boolean, draw: () => void): void {
  const page = byId("fleet-page");
  const row =
    page.querySelector(`${ROWS}:hover`) ??
    page.querySelector("#matches:hover") ??
    [page.querySelector(`${ROWS}:focus-within`), isPaused ? byId("matches") : null].find(isInView);
  if (!row) {
    page.style.paddingTop = "";
    return draw();
  }
  const topPx = row.getBoundingClientRect().top;
  const shiftPx = (): number => row.getBoundingClientRect().top - topPx;
  draw();
  if (row.getClientRects().length === 0 || Math.abs(shiftPx()) < 1) return;
  page.style.paddingTop = "";
  scrollBy(0, shiftPx());
  // At the top of the page there is nothing left to scroll.
  if (shiftPx() <= -1) page.style.paddingTop = `${-shiftPx()}px`;
}

function isInView(target: Element | null): boolean {
  const box = target?.getBoundingClientRect();
  return box !== undefined && box.bottom > 0 && box.top < innerHeight;
}
