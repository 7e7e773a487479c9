import "./verdict.css";
import type { Fewest } from "../../sim/results/output/replay.js";
import type { Cause, PageRun, RunDetail } from "../../sim/results/report/page-data.js";
import { element } from "../views/dom.js";
import { formatCount, formatElapsed } from "../views/format.js";
import { note } from "./parts.js";

export function verdict(run: PageRun): HTMLElement {
  const { name, seed, digest, ok, replay, cause, fewest = [], detail } = run;
  const extent =
    detail && `${counted(detail.boards.total, "board")} for ${formatElapsed(detail.durationMs)}`;
  const tally = cause && detail && outcomeOf(detail);
  const facts = [tally ?? [], name, extent ?? [], `seed ${seed}`, `digest ${digest.slice(0, 12)}…`];
  const passed = `Passed: ${detail ? outcomeOf(detail) : "every promise held"}`;
  const panel = element(
    "section",
    "panel verdict",
    element("h2", "", cause ? `Failed: ${headlineOf(cause)}` : passed),
    cause ? element("p", "cause", cause.message) : "",
    element("p", "muted", facts.flat().join(" · ")),
    command("Replay", replay),
    ...fewest.map((each) => fewestFaults(each, fewest.length > 1)),
    detail ? "" : note("This run's charts are not in this file. Replay it with --report."),
  );
  panel.dataset.tone = ok ? "good" : "bad";
  panel.tabIndex = -1;
  return panel;
}

export function headlineOf({ kind, boards, atS, circumstances }: Cause): string {
  const headline = `${kind} on ${boards} at ${formatElapsed(atS * 1000)}`;
  return circumstances ? `${headline}, ${circumstances}` : headline;
}

function fewestFaults(
  { kind, summary, faults, replay }: Fewest,
  isOneOfMany: boolean,
): HTMLElement {
  return element(
    "div",
    "fewest",
    element("p", "", isOneOfMany ? `${kind}: ${summary}` : summary),
    element("ul", "", ...faults.map((fault) => element("li", "", element("code", "", fault)))),
    replay === undefined ? "" : command("Replay that", replay),
  );
}

function command(label: string, text: string): HTMLElement {
  return element("p", "replay", label, element("code", "", text));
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
