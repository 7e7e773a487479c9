/** Says which pass the charts show where the clock has repeated their times, and offers the others. */
import type { BoardHistory } from "../../gateway/history/types.js";
import { byId, setText, showContent } from "../views/dom.js";
import { formatMoment } from "../views/format.js";
import type { Router } from "./router.js";
import { LAST_PASS } from "./view.js";

export class PassPicker {
  private readonly select = byId<HTMLSelectElement>("pass");

  constructor(private readonly router: Router) {
    this.select.addEventListener("change", () => router.go({ pass: this.select.value }));
  }

  /** Every board's history has the same passes. */
  show(history: BoardHistory | undefined, nowMs: number): void {
    const { passes = [], pass: shown, currentPass } = history ?? {};
    const isRepeated = passes.some(({ fromMs }, at) => at > 0 && fromMs < passes[at - 1].toMs);
    const isChosen = this.router.view.pass !== LAST_PASS;
    byId("passes").hidden = history === undefined || !(isRepeated || isChosen);
    if (byId("passes").hidden) return;

    const options = passes.map(({ pass, fromMs, toMs }, at) => {
      const end = pass === currentPass ? "now" : formatMoment(toMs, nowMs);
      const value = at === passes.length - 1 ? LAST_PASS : String(pass);
      return { text: `Pass ${pass}: ${formatMoment(fromMs, nowMs)} to ${end}`, value };
    });
    const at = passes.findIndex(({ pass }) => pass === shown);
    showContent(this.select, { options, at }, () => [
      ...(at < 0 ? [new Option("None in this time range", this.router.view.pass)] : []),
      ...options.map(({ text, value }, index) => new Option(text, value, false, index === at)),
    ]);
    const earlier =
      at > 0 && passes[at].fromMs > (history?.fromMs ?? 0)
        ? ` from ${formatMoment(passes[at].fromMs, nowMs)}, and earlier passes before that`
        : "";
    const showing = at < 0 ? "" : ` The charts show pass ${shown}${earlier}.`;
    setText(byId("pass-words"), `The gateway's clock was set back, so times repeat.${showing}`);
  }
}
