/** The clock, order and a lock, on the smallest board. */
import { expect, test } from "vitest";
import { AT_SPEED, runWithPeak } from "../../../sim/run.js";
import { describeOnEspruino } from "../../../support/espruino.js";
import { JOIN } from "./apps.js";

const CODE = `${JOIN} group.lock("prop", function (grant) {
  console.log("granted");
  setTimeout(function () { grant.release(); }, 1000);
});`;

async function expectRoom(interpreter?: string) {
  const props = { id: "prop-no", count: 8, board: "ESP8266_4MB", code: CODE, ...AT_SPEED };
  const { nodes, broken, texts } = await runWithPeak({
    duration: "16s",
    nodes: [props],
    interpreter,
  });
  expect([broken, texts]).toEqual([[], Array(8).fill("granted")]);
  const peak = Math.max(...nodes.map(({ variablesPeak }) => variablesPeak!));
  console.log(`Peak variables: ${peak}`);
  expect(peak).toBeLessThanOrEqual(1500);
}

const TITLE = "eight ESP8266s that take a lock in turn leave 100 variables spare";
test(TITLE, () => expectRoom());
describeOnEspruino("on the interpreter", () => {
  test(TITLE, () => expectRoom(process.env.ESPRUINO_BIN));
});
