import { expect, test } from "vitest";
import { combine } from "../../../sim/engine/observer.js";
import { World } from "../../../sim/engine/world.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";

test("observers hear an event in their order, and one that nobody hears has no listener", () => {
  const heard = [];
  const all = combine([{ ended: () => heard.push(1) }, {}, { ended: () => heard.push(2) }]);
  all.ended();
  expect(heard).toEqual([1, 2]);
  expect(all.read).toBeUndefined();
});

test("the engine runs with no check, and tells an observer of each boot's life", async () => {
  const scenario = await resolveScenario({
    duration: "20s",
    nodes: [{ id: "a" }],
    faults: [{ at: "10s", kind: "reboot" }],
  });
  const heard = [];
  new World(scenario).run([
    {
      booting: (node) => heard.push(`boot at ${node.localMs()}`),
      clockStarted: (_node, clock) => clock.on("sync", () => heard.push("sync")),
      ended: () => heard.push("end"),
    },
  ]);
  expect(heard.join()).toBe("boot at 0,sync,boot at 10000,sync,end");
});
