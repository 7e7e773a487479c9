import { expect, test } from "vitest";
import { sabotagedBuild } from "./sabotage.js";

test.each([
  ["isGone", "a, b"],
  ["isSafe", "a"],
])("a sabotage of %s(%s), which the core lacks, fails loudly", async (name, parameters) => {
  const build = sabotagedBuild("driftlock-group", ["group/locks.ts", name, parameters, ""]);
  await expect(build).rejects.toThrow(`has no function ${name}(${parameters})`);
});
