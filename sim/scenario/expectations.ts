import type { KeyPath } from "../../input/problem.js";
import type { Roster } from "./roster.js";
import type { ParsedScenario } from "./schema.js";
import type { Expectations } from "./types.js";

export function checkExpectedPins({ expect, nodes }: ParsedScenario, roster: Roster): void {
  const check = ({ pinSkew, pinExclusive }: typeof expect, path: KeyPath, name?: string): void => {
    const ids = roster.find(name, path);
    if (pinSkew) roster.checkSomeOutput(ids, pinSkew.pin, [...path, "pinSkew", "pin"]);
    if (pinExclusive) roster.checkSomeOutput(ids, pinExclusive, [...path, "pinExclusive"]);
  };
  check(expect, ["expect"]);
  for (const [index, node] of nodes.entries()) {
    check(node.expect, ["nodes", index, "expect"], node.id);
  }
}

export function resolveExpectations(written: ParsedScenario["expect"]): Expectations {
  const expectations: Expectations = {
    errorP99Ms: written.errorP99,
    errorMaxMs: written.errorMax,
    boundMaxMs: written.boundMax,
    skewMaxMs: written.skewMax,
    syncWithinMs: written.syncWithin,
    syncedFraction: written.syncedFraction,
    pinSkew: written.pinSkew && { pin: written.pinSkew.pin, maxMs: written.pinSkew.max },
    pinExclusive: written.pinExclusive,
    published: written.published,
  };
  return Object.fromEntries(Object.entries(expectations).filter(([, each]) => each !== undefined));
}
