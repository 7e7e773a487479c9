/** What a wait that runs out reports. The boards here answer at once, so no load can change it. */
import { describe, test } from "vitest";
import { restartAndAwaitSync, type Wait } from "../../../toolchain/flash/await-sync.js";
import { EspruinoConsole } from "../../../toolchain/flash/espruino/console.js";
import type { Link } from "../../../toolchain/flash/console/link.js";
import type { Row, StatusWatch } from "../../../toolchain/flash/status-watch.js";

const HOUR_MS = 3_600_000;

/** A console that answers whatever is typed with `reply`. */
function linkTo(reply: string): Link {
  const listeners = new Set<(text: string) => void>();
  return {
    device: "COM3",
    closed: new Promise(() => {}),
    close: async () => {},
    write() {
      for (const listener of reply ? listeners : []) listener(reply);
    },
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** A board that has just become synced. */
const rowOf = (changes: Partial<Row> = {}): Row => ({
  ...{
    status: "synced",
    online: true,
    boundMs: 2,
    errorBoundMs: 5.01,
    errorBoundUntilMs: 4000,
    lastHeardMs: HOUR_MS,
    conditionSinceMs: HOUR_MS,
  },
  takenAtMs: performance.now(),
  ...changes,
});

/** The old boot was synced. After the restart the gateway sends this row, and the board prints this. */
function restart(row?: Partial<Row>, printed = "") {
  const link = linkTo(printed);
  let isAnnounced = false;
  const watch: StatusWatch = {
    row: rowOf(),
    announceRestart: () => (isAnnounced = true),
    close() {},
  };
  const job = { node: { id: "lamp" }, bench: { broker: "mqtt://hub:1883", prefix: "driftlock" } };
  const installed = {
    async restart() {
      if (!isAnnounced) throw new Error("The gateway would take this restart for a crash");
      link.write("load()");
      if (row) watch.row = rowOf(row);
    },
  };
  return restartAndAwaitSync({ job, link, installed, watch, timeoutMs: 0, steadyMs: 0 } as Wait);
}

describe.concurrent("the wait", () => {
  test.for([
    ["is the new boot's only row", {}, "synced to within 5.1 ms"],
    ["has no error bound", { errorBoundMs: null }, "synced"],
    ["announces a sleep", { online: false, asleepUntilMs: 2 * HOUR_MS }, "went to sleep"],
  ] as const)("ends with a row that %s", async ([, row, outcome], { expect }) => {
    expect(await restart(row)).toContain(outcome);
  });

  test.for([
    ["no row", undefined, "", /gave no reason. Check that the app calls connect/],
    ["a twin's row", { conditionSinceMs: 0 }, "", /Another running board has the id lamp/],
    ["a clash", { clash: true }, "", /Another running board has the id lamp/],
    ["an app that throws", { diagnoses: ["throwing"], lastError: "app.js:3" }, "", /app.js:3/],
    ["a board at fault", { status: "fault" }, "", /the gateway last saw it fault/],
    ["the old boot's will", { online: false }, "driftlock: closed\n", /unreachable from the board/],
  ] as const)("runs out on %s, and says why", async ([, row, printed, cause], { expect }) => {
    await expect(restart(row, printed)).rejects.toThrow(cause);
  });

  test.for([
    ["", /COM3 is silent. Press the board's reset/],
    ["stdin:1: unexpected symbol\r\n> ", /does not answer as Espruino does.*NODEMCU_LUA/],
  ] as const)("for a greeting runs out on %j", async ([reply, cause], { expect }) => {
    const board = new EspruinoConsole(linkTo(reply), 900, () => "");
    await expect(board.greet("0")).rejects.toThrow(cause);
  });
});
