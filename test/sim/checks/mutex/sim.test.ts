/** The built module on emulated boards, under the simulator's checks. */
import { expect, test } from "vitest";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { packagePath } from "../../../../toolchain/package-path.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import type { Scenario } from "../../../../sim/scenario/types.js";
import { type RunOptions, simulate } from "../../../../sim/campaign/simulate.js";
import { FORGETFUL_STORAGE, sabotagedBuild } from "../../../support/sabotage.js";

const chaos = await loadScenario(packagePath("test/sim/checks/mutex/chaos.yaml"));

function play(scenario: Scenario, options: RunOptions = {}) {
  const texts: string[] = [];
  const result = simulate(scenario, {
    wantsPeak: false,
    ...options,
    onLog: (record) => texts.push("text" in record ? record.text : JSON.stringify(record)),
  });
  return { ...result, texts };
}

function firstBreach(promise: string, modules: RunOptions["modules"], cause = "") {
  for (let seed = 1; seed <= 300; seed++) {
    const found = play(chaos, { seed, modules }).violations.find(
      (each) => each.promise === promise && each.message.includes(cause),
    );
    if (found) return found.message;
  }
}

test("exclusion, order and progress hold under chaos", () => {
  for (let seed = 1; seed <= 40; seed++) {
    const { violations, texts } = play(chaos, { seed });
    expect(violations, `seed ${seed}`).toEqual([]);
    expect(texts).toContain("granted");
  }
});

test("a build whose channels skip a lost message breaks exclusion", async () => {
  const modules = await sabotagedBuild("driftlock-mutex", [
    "mutex/receiving.ts",
    "isNextMessage",
    "frame, at, link",
    "link.takenCount = Math.max(link.takenCount, frame[OFFSET]); return sound(frame, at, link)",
  ]);
  expect(firstBreach("exclusion", modules, "while held() was true")).toBeDefined();
});

test("a build with no reserve of stamps breaks exclusion and progress", () => {
  const modules = { "driftlock-order": FORGETFUL_STORAGE + loadModule("driftlock-order") };
  expect(firstBreach("exclusion", modules)).toMatch(/while held|token of bus went/);
  expect(firstBreach("progress", modules)).toMatch(/bus still waits/);
});
