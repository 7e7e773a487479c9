/** The controls of the range that all of a run's time charts share. */
import { element, setText } from "../views/dom.js";
import { formatInstant } from "../views/format.js";
import { button } from "./parts.js";
import type { RunView } from "./run-view.js";

export function timeToolbar(view: RunView): HTMLElement {
  const label = element("span", "muted range");
  const showRange = (): void => {
    const { fromMs, toMs } = view.range;
    const ends = [fromMs, toMs].map((atMs) => formatInstant(atMs, (toMs - fromMs) / 10));
    setText(label, ends.join(" to "));
  };
  view.on("range", showRange);
  showRange();
  const select = (from: number, to: number): void => view.zoomTo(view.cursor.rangeOf(from, to));
  return element(
    "div",
    "toolbar time-toolbar",
    label,
    button("Earlier", () => select(-0.5, 0.5)),
    button("Later", () => select(0.5, 1.5)),
    button("Zoom in", () => select(0.25, 0.75)),
    button("Zoom out", () => select(-0.5, 1.5)),
    button("Whole run", () => view.zoomTo({ fromMs: 0, toMs: view.run.durationMs })),
  );
}
