import { expect } from "vitest";
import { describeOnEspruino } from "../../support/espruino.js";
import { eventually } from "../../support/scratch.js";
import { testPage } from "../reader.js";

const PAGE = "first-ten-minutes";

testPage(PAGE, "the demo syncs, the first app fails, and the mended one passes", async (reader) => {
  const demo = await reader.start();
  await reader.untilSynced(6);
  await demo.stop("SIGINT");

  await reader.type();
  expect((await reader.type({ code: 1 })).stdout).toMatch(/^FAIL expect.pinSkew/m);
  await reader.type();
  expect(reader.file("run.html")).toContain("<html");
  reader.skipTo();
});

describeOnEspruino("the stand-in board", () => {
  testPage(PAGE, "it runs the mended app, and outlasts the gateway", async (reader) => {
    reader.skipTo("driftlock gateway");
    const gateway = await reader.start();
    await reader.type();
    const board = await reader.start();
    await reader.untilSynced(1);
    await reader.type();

    await gateway.stop("SIGINT");
    await gateway.again();
    await eventually(() => expect(board.output.stdout.match(/right to within/g)).toHaveLength(2));
  });
});
