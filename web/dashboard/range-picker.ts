/** The time range that every chart shares, and its controls. */
import type { BoardHistory } from "../../gateway/history/types.js";
import { byId, setText } from "../views/dom.js";
import { formatRange } from "../views/format.js";
import type { TimeRange } from "../views/sync-history.js";
import { PassPicker } from "./pass-picker.js";
import type { Router } from "./router.js";
import { fixedRangeOf, nameRange, SPANS, spanMsOf } from "./view.js";

/** Until there is this much history, it grows from the left. */
const DRAWN_MS_MIN = 10_000;

export class RangePicker {
  private readonly select = byId<HTMLSelectElement>("range");
  private readonly fixedOption = new Option("", "fixed");
  private drawn: TimeRange = { fromMs: 0, toMs: 0 };
  private readonly passes: PassPicker;
  /** The present, or the end of the pass on show if that is later. */
  private endMs = 0;
  /** What Pause goes back to. */
  private liveName = "5m";

  constructor(private readonly router: Router) {
    this.passes = new PassPicker(router);
    const options = SPANS.map(({ title, name }) => new Option(title, name));
    this.select.append(this.fixedOption, ...options);
    this.select.addEventListener("change", () => router.go({ range: this.select.value }));
    const actions = {
      earlier: () => this.move(-0.5, 1),
      later: () => this.move(0.5, 1),
      "zoom-in": () => this.move(0, 0.5),
      "zoom-out": () => this.move(0, 2),
      pause: () =>
        fixedRangeOf(router.view) ? router.go({ range: this.liveName }) : this.zoomTo(this.drawn),
    };
    for (const [id, act] of Object.entries(actions)) byId(id).addEventListener("click", act);
  }

  /** The range that the reader asked for. */
  wanted(nowMs: number): TimeRange {
    const { view } = this.router;
    return fixedRangeOf(view) ?? { fromMs: nowMs - (spanMsOf(view) ?? 0), toMs: nowMs };
  }

  /** The range to draw. A live one leaves out the blank before `firstPointMs`. */
  show(nowMs: number, firstPointMs: number, stored: BoardHistory | undefined): TimeRange {
    this.passes.show(stored, nowMs);
    const shownPass = stored?.passes.find(({ pass }) => pass === stored.pass);
    this.endMs = Math.max(
      nowMs,
      shownPass?.pass === stored?.currentPass ? 0 : (shownPass?.toMs ?? 0),
    );
    const fixed = fixedRangeOf(this.router.view);
    if (!fixed) this.liveName = this.router.view.range;
    this.fixedOption.hidden = !fixed;
    setText(this.fixedOption, fixed ? formatRange(fixed.fromMs, fixed.toMs) : "");
    const value = fixed ? this.fixedOption.value : this.liveName;
    if (this.select.value !== value) this.select.value = value;
    byId("pause").ariaPressed = String(fixed !== undefined);
    byId("later").ariaDisabled = String(this.wanted(nowMs).toMs >= this.endMs);

    const fromMs = Math.max(this.wanted(nowMs).fromMs, Math.min(firstPointMs, nowMs));
    this.drawn = fixed ?? { fromMs, toMs: Math.max(nowMs, fromMs + DRAWN_MS_MIN) };
    return this.drawn;
  }

  readonly zoomTo = (range: TimeRange): void => this.router.go({ range: nameRange(range) });

  /** Shifts by a fraction of the span and scales it, but never into the future. */
  private move(shift: number, scale: number): void {
    const spanMs = this.drawn.toMs - this.drawn.fromMs;
    const middleMs = this.drawn.fromMs + spanMs * (0.5 + shift);
    const toMs = Math.min(middleMs + (spanMs * scale) / 2, this.endMs);
    if (shift > 0 && this.drawn.toMs >= this.endMs) return;
    this.zoomTo({ fromMs: toMs - spanMs * scale, toMs });
  }
}
