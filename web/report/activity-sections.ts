/** What the apps did. The section that best explains the first failure, or a warning, leads. */
import type { RunView, Section } from "./run-view.js";
import { consoleSection } from "./console.js";
import { loadSection } from "./load.js";
import { pinsSection } from "./pins.js";

const EXPLAINS = new Map<string, Section>([
  ["pinSkew", pinsSection],
  ["pinExclusive", pinsSection],
  ["app", consoleSection],
  ["delivery", consoleSection],
  ["published", consoleSection],
  ["memory", loadSection],
  ["overload", loadSection],
]);

function leaderOf({ run }: RunView): Section | undefined {
  const missed = run.expectations.items.find(({ ok }) => !ok);
  const failed = run.violations.items[0]?.promise ?? missed?.name;
  if (failed !== undefined) return EXPLAINS.get(failed);
  return run.parts.console?.totals.warning ? consoleSection : undefined;
}

export const leadingActivity: Section = (view) => leaderOf(view)?.(view);

export const otherActivity: Section[] = [pinsSection, consoleSection, loadSection].map(
  (section) => (view) => (section === leaderOf(view) ? undefined : section(view)),
);
