import type { ParsedScenario } from "./schema.js";
import type { Expectations } from "./types.js";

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
