import type { PageRun, RunDetail } from "../../sim/results/report/page-data.js";
import { element } from "../views/dom.js";
import { formatCount, formatElapsed } from "../views/format.js";
import { note } from "./parts.js";

export function verdict({ name, seed, digest, ok, replay, cause, detail }: PageRun): HTMLElement {
  const extent =
    detail && `${counted(detail.boards.total, "board")} for ${formatElapsed(detail.durationMs)}`;
  const facts = [name, extent ?? [], `seed ${seed}`, `digest ${digest.slice(0, 12)}…`].flat();
  const outcome = detail ? outcomeOf(detail) : cause || "every promise held";
  const panel = element(
    "section",
    "panel verdict",
    element("h2", "", `${ok ? "Passed" : "Failed"}: ${outcome}`),
    element("p", "muted", facts.join(" · ")),
    element("p", "replay", "Replay", element("code", "", replay)),
    detail ? "" : note("This run's charts are not in this file. Replay it with --report."),
  );
  panel.dataset.tone = ok ? "good" : "bad";
  return panel;
}

function outcomeOf({ violations, expectations, missedExpectations }: RunDetail): string {
  const promises =
    violations.total > 0 ? counted(violations.total, "violation") : "every promise held";
  if (missedExpectations > 0)
    return `${promises}, ${counted(missedExpectations, "expectation")} missed`;
  return expectations.total > 0 ? `${promises}, every expectation met` : promises;
}

function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}
