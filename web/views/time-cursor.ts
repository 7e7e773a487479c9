/** One cursor across several charts of the same range, and a drag along any of them to zoom. */
import { element } from "./dom.js";
import type { TimeRange } from "./sync-history.js";

const KEY_STEP_FRACTION = 0.02;
/** A shorter drag is a click. */
const DRAG_PX_MIN = 6;

export class TimeCursor {
  /** From 0 to 1 across the range. Undefined while the charts show their newest figures. */
  private fraction: number | undefined;
  range: TimeRange = { fromMs: 0, toMs: 0 };

  /** The keys work inside `container`, wherever `hasKeys` allows. */
  constructor(
    private readonly container: HTMLElement,
    private readonly onMove: () => void,
    private readonly onZoom: (range: TimeRange) => void,
    hasKeys: (target: Element) => boolean = () => true,
  ) {
    container.addEventListener("keydown", (event) => {
      if (hasKeys(event.target as Element)) this.takeKey(event);
    });
    container.addEventListener("focusout", ({ relatedTarget }) => {
      if (!container.contains(relatedTarget as Node | null)) this.move(undefined);
    });
  }

  get timeMs(): number | undefined {
    return this.fraction === undefined ? undefined : this.timeMsAt(this.fraction);
  }

  /** A part of the range, between two fractions that may lie beyond 0 and 1. */
  rangeOf(from: number, to: number): TimeRange {
    return { fromMs: this.timeMsAt(from), toMs: this.timeMsAt(to) };
  }

  moveTo(timeMs: number): void {
    this.move((timeMs - this.range.fromMs) / (this.range.toMs - this.range.fromMs));
  }

  /** `area` spans the range exactly. */
  watch(area: HTMLElement): void {
    const selection = element("div", "selection");
    selection.hidden = true;
    area.append(element("div", "time-cursor"), selection);
    let pressed: number | undefined;
    const fractionOf = ({ clientX }: PointerEvent): number =>
      clamp((clientX - area.getBoundingClientRect().left) / area.clientWidth);
    const dragTo = (event: PointerEvent): number[] | undefined => {
      const ends = [pressed ?? NaN, fractionOf(event)].sort((a, b) => a - b);
      return (ends[1] - ends[0]) * area.clientWidth >= DRAG_PX_MIN ? ends : undefined;
    };

    area.addEventListener("pointerdown", (event) => {
      this.move(fractionOf(event));
      // A finger's drag reads the chart, since it cannot hover.
      if (event.button !== 0 || event.pointerType === "touch") return;
      pressed = this.fraction;
      area.setPointerCapture(event.pointerId);
    });
    area.addEventListener("pointermove", (event) => {
      this.move(fractionOf(event));
      const ends = dragTo(event);
      selection.hidden = ends === undefined;
      if (ends) selection.style.insetInline = `${ends[0] * 100}% ${(1 - ends[1]) * 100}%`;
    });
    area.addEventListener("pointerup", (event) => {
      const ends = dragTo(event);
      if (ends) this.onZoom(this.rangeOf(ends[0], ends[1]));
    });
    area.addEventListener("lostpointercapture", () => {
      pressed = undefined;
      selection.hidden = true;
    });
    area.addEventListener("pointerleave", () => this.move(undefined));
  }

  private timeMsAt(fraction: number): number {
    return this.range.fromMs + fraction * (this.range.toMs - this.range.fromMs);
  }

  private move(fraction: number | undefined): void {
    this.fraction = fraction === undefined ? undefined : clamp(fraction);
    this.container.classList.toggle("has-cursor", fraction !== undefined);
    this.container.style.setProperty("--cursor", `${(this.fraction ?? 0) * 100}%`);
    this.onMove();
  }

  private takeKey(event: KeyboardEvent): void {
    const fraction = this.fraction ?? 1;
    const targets = new Map([
      ["ArrowLeft", fraction - KEY_STEP_FRACTION],
      ["ArrowRight", fraction + KEY_STEP_FRACTION],
      ["Home", 0],
      ["End", 1],
      ["Escape", undefined],
    ]);
    if (!targets.has(event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.move(targets.get(event.key));
  }
}

function clamp(fraction: number): number {
  return Math.min(Math.max(fraction, 0), 1);
}
