import { expect, test } from "vitest";
import { describeOnEspruino, startEspruino, temporaryFolder } from "../../../support/espruino.js";
import { buildForGateway } from "../../../support/real-boards.js";

/** The interpreters share the host's clock. The first boot of m1 keeps its third grant. */
const APP = `
  var clock = require("driftlock").connect();
  var order = require("driftlock-order").attach(clock);
  var mutex = require("driftlock-mutex").join(order, "line", ["m1", "m2", "m3"]);
  var grants = 0;
  function ask() {
    mutex.lock("bus", function (grant) {
      var fromS = getTime();
      if (++grants === 3 && clock.id === "m1" && grant.token < 16000) return print("holding");
      setTimeout(function () {
        print(JSON.stringify([grant.token, fromS, getTime()]));
        grant.release();
        if (grants < 5) ask();
      }, 20);
    });
  }
  ask();`;

const PATIENCE = { timeout: 25_000 };

describeOnEspruino("three real interpreters on a real broker", () => {
  test("take turns in the order of their tokens, across a holder's restart", async () => {
    const scripts = await buildForGateway(APP, ["m1", "m2", "m3"]);
    const folders = scripts.map(() => temporaryFolder());
    const boards = scripts.map((script, at) => startEspruino(script, { folder: folders[at] }));
    await expect.poll(boards[0].lines, PATIENCE).toContain("holding");
    boards[0].child.kill("SIGKILL");
    await boards[0].ended;
    boards.push(startEspruino(scripts[0], { folder: folders[0] }));

    const lines = () => boards.flatMap((board) => board.lines());
    const holds = () => lines().flatMap((line) => (/^\[\d/.test(line) ? [JSON.parse(line)] : []));
    await expect.poll(holds, PATIENCE).toHaveLength(2 + 3 * 5);
    const timesS = holds()
      .sort((a, b) => a[0] - b[0])
      .flatMap((hold) => hold.slice(1));
    expect(timesS).toEqual(timesS.toSorted((a, b) => a - b));
    expect(lines().filter((line) => /Uncaught|mutex:/.test(line))).toEqual([]);
  });
});
