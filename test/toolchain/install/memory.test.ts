import { expect, test } from "vitest";
import { findProfile } from "../../../toolchain/boards/profiles.js";
import { layoutOf } from "../../../toolchain/boards/variables.js";
import { moduleFiles } from "../../../toolchain/install/board-files.js";
import { variablesNeeded } from "../../../toolchain/install/memory.js";
import { CONNECT, runWithPeak } from "../../sim/run.js";

const ORDER = `${CONNECT} var order = require("driftlock-order").attach(clock);`;

test.each([
  ["the clock", [], CONNECT],
  ["a buffer", [], `${CONNECT} var log = new Float64Array(1000);`],
  [
    "order",
    ["driftlock-order"],
    `${ORDER} order.subscribe("x", function () {}); setTimeout(order.publish, 5000, "x", 1);`,
  ],
  [
    "a lock",
    ["driftlock-group"],
    `${ORDER} require("driftlock-group").join(order, "room").lock("door", function () {});`,
  ],
  [
    "a replica",
    ["driftlock-group", "driftlock-replica"],
    `${ORDER} require("driftlock-group").join(order, "room").replicate("n", 0, Math.max).submit(1);`,
  ],
])("the estimate for %s is near the simulator's count", async (_name, modules, code) => {
  const board = "ESP32C3";
  const { nodes } = await runWithPeak({ nodes: [{ id: "greenhouse-vent-12", board, code }] });
  const layout = layoutOf(findProfile(board).variables);
  const ratio =
    variablesNeeded(moduleFiles(modules, false), code, layout) / nodes[0].variablesPeak!;
  expect(ratio).toBeGreaterThan(0.9);
  expect(ratio).toBeLessThan(1.25);
});
