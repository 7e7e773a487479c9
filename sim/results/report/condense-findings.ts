/** A run's violations and expectations. What went wrong alike on several boards is one row. */
import { describeCircumstances } from "../blame.js";
import { distinctFailuresOf, mergeAlike, nameBoards } from "../failure.js";
import type { RunResult } from "../result.js";
import { FILE_FINDINGS_MAX, MESSAGE_LENGTH_MAX } from "./limits.js";
import type { Excerpt, PageFinding, PageRun, RunDetail } from "./page-data.js";

export function condenseFindings(
  { violations, expectations }: RunResult,
  share: number,
): Pick<RunDetail, "violations" | "expectations" | "missedExpectations"> {
  const firstOf = <Item extends { message: string }>(
    items: Item[],
  ): Excerpt<Item & Pick<PageFinding, "circumstances">> => ({
    items: items.slice(0, FILE_FINDINGS_MAX * share).map((item) => ({
      ...item,
      message: shorten(item.message),
      circumstances: describeCircumstances(item as object),
      during: undefined,
      after: undefined,
    })),
    total: items.length,
  });
  const broken = violations.map((violation) => ({ ...violation, nodes: [violation.node] }));
  const judged = expectations.map((each) => ({ ...each, nodes: each.nodes ?? [] }));
  const missed = mergeAlike(
    judged.filter(({ ok }) => !ok),
    ({ name }) => name,
  );
  return {
    violations: firstOf(mergeAlike(broken, ({ promise }) => promise)),
    expectations: firstOf([...missed, ...judged.filter(({ ok }) => ok)]),
    missedExpectations: missed.length,
  };
}

export function causeOf(result: RunResult): PageRun["cause"] {
  const [first] = distinctFailuresOf(result);
  if (!first) return undefined;
  const { kind, nodes, atS, message, circumstances } = first;
  return { kind, boards: nameBoards(nodes), atS, message: shorten(message), circumstances };
}

function shorten(text: string): string {
  return text.length > MESSAGE_LENGTH_MAX ? `${text.slice(0, MESSAGE_LENGTH_MAX)}…` : text;
}
