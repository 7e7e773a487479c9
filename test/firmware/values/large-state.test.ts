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
