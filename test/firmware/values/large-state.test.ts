import { expect, test } from "vitest";
import { AT_SPEED, run } from "../../sim/run.js";
import { JOIN } from "../core/group/apps.js";

test("an ESP32 keeps its lock while it steps a state at the limit", async () => {
  const code = `${JOIN} var times = [];
    while (times.length < 700) times.push(1767225600000 + times.length);
    var list = group.replicate("list", times, function (state, time) { state.push(time); });
    times = undefined;
    group.lock("pump", function (grant) {
      list.submit(1767225600000, function (error) { print(error, grant.held()); });
    });`;
  const { broken, texts } = await run({ duration: "20s", nodes: [{ code, ...AT_SPEED }] });
  expect([broken, texts]).toEqual([[], ["undefined true"]]);
});

const sevenths = (count: number) => `Array(${count}).fill(0).map((_, at) => at + 1 / 7)`;

test("a list of fractions is full before a step could cost a lock, even with steps back to back", async () => {
  const code = `${JOIN} var list = group.replicate("list", ${sevenths(80)}, (state) => state.concat(1 / 7));
    group.lock("pump", (grant) => {
      grant.on("lost", () => print("lost"));
      for (var left = 6; left--; ) list.submit(0, (error) => print(error, grant.held()));
    });`;
  const { broken, texts } = await run({ duration: "40s", nodes: [{ code, ...AT_SPEED }] });
  expect([broken, [...new Set(texts)]]).toEqual([[], ["undefined true", "state too large true"]]);
});

test("a member whose lease is too short for the state stops that replica, and keeps its lock", async () => {
  const replicate =
    'var list = group.replicate("list", [], (state) => state.concat(' + sevenths(35) + "));";
  const early = `${JOIN} ${replicate} list.submit(0); list.submit(0);`;
  const late = `${JOIN.replace('"g"', '"g", { leaseMs: 3000 }')}
    setTimeout(() => group.lock("pump", (grant) => {
      ${replicate}
      list.on("error", print);
      setTimeout(() => list.submit(0, (error) => print(error, grant.held())), 10000);
    }), 3000);`;
  const nodes = [{ code: early }, { code: late, ...AT_SPEED }];
  const { broken, texts } = await run({ duration: "20s", nodes });
  expect([broken, texts]).toEqual([
    [],
    ["too slow: at command 2, a step would outlast leaseMs", "too slow true"],
  ]);
});
