import { join } from "node:path";
import { expect, test } from "vitest";
import { describeError, keepBuild } from "../../../gateway/data-folder/builds.js";
import { parseReport } from "../../../gateway/services/fleet/app-report.js";
import { buildLuaApp } from "../../../toolchain/app/lua/app.js";
import { buildOf } from "../../../toolchain/install/lua-folder.js";
import { temporaryFolder } from "../../support/espruino.js";
import { CONNECT, luaApp, startBoard, syncedBoard } from "./rig.js";

type Rig = ReturnType<typeof startBoard>;

const told = (rig: Rig) => rig.published("driftlock/app/lua").map(({ payload }) => payload);
const reports = (rig: Rig) => told(rig).flatMap((payload) => parseReport(payload) ?? []);
const lines = (rig: Rig) => told(rig).filter((payload) => payload.startsWith("l"));
const bootCount = (rig: Rig) =>
  new Set(rig.published("driftlock/sync/lua").map(({ payload }) => payload.split(",")[1])).size;
const CRASH = 'tmr.create():alarm(50, tmr.ALARM_SINGLE, function() error("crash") end)';

function say(rig: Rig, text: string, waitMs = 100) {
  rig.deliver("driftlock/desk/lua", text);
  rig.runFor(waitMs);
}

test("a board is silent until the desk speaks, and then names its build", () => {
  const rig = syncedBoard();
  rig.board.type('clock.at(clock.now() + 1, function() error("boom") end)');
  rig.runFor(5000);
  expect(told(rig)).toEqual([]);
  say(rig, "?");
  expect(reports(rig)).toMatchObject([{ build: buildOf(luaApp(CONNECT)).id, errorCount: 1 }]);
  say(rig, "u0123");
  say(rig, "");
  say(rig, "x");
  expect(told(rig).slice(1)).toEqual(["u-"]);
});

test("errors at every tick are all counted, and reported every 2 s with their line", () => {
  const rig = startBoard(
    `${CONNECT}\nstop = clock.every(100, function()\n  return missing.field\nend)`,
  );
  rig.runFor(3000);
  say(rig, "?", 10_000);
  expect(reports(rig).length).toBeLessThanOrEqual(6);
  rig.board.type("stop()");
  rig.runFor(2100);
  expect(reports(rig).at(-1)).toMatchObject({
    errorCount: rig.failures.length,
    lastError: { isAtStart: false, text: "attempt to index global 'missing' (a nil value)" },
  });
  expect(reports(rig).at(-1)?.lastError?.positions[0]).toEqual({ line: 3, column: 0 });
  expect(bootCount(rig)).toBe(1);
});

test.each([
  ["lamp.lua", "\n\nlocal x = nil + 1", /^lamp.lua:3: attempt to perform arithmetic/],
  ["lamp.lua", `${CONNECT}\nclock.every(0, print)`, /^lamp.lua:2: driftlock: bad time 0$/],
  [
    "lamp.ts",
    `import { connect } from "driftlock/board";
    import { check } from "./check.js";
    const clock = connect();
    clock.every(500, () => [1, 2].forEach((each) => check(each)));`,
    /^check.ts:4: too high: 2$/,
  ],
  [
    "lamp.ts",
    `import { connect } from "driftlock/board";
    const LIMIT = 2;
    const rooms: { level: number }[] = [];
    connect().every(500, () => {
      if (rooms.length > LIMIT) print("many");
      else if (rooms[0].level > LIMIT) print("high");
    });`,
    /^lamp.ts:6: attempt to index/,
  ],
])("an error in %s is traced to the user's line", async (name, source, expected) => {
  const folder = temporaryFolder({
    [name]: source,
    "check.ts": `const LIMIT = 1;
      export function check(level: number): void {
        if (level > LIMIT) {
          throw \`too high: \${level}\`;
        }
      }`,
  });
  const app = await buildLuaApp(join(folder, name));
  await keepBuild(folder, buildOf(app));
  const rig = startBoard("", { app });
  rig.runFor(5000);
  say(rig, "?");
  expect(describeError(folder, reports(rig)[0])).toMatch(expected);
});

test("an app that crashes at each boot is restarted only once its error is out", () => {
  const rig = startBoard(CRASH);
  rig.runFor(8000);
  expect([bootCount(rig), ...rig.failures]).toEqual([1, "app.lua:1: crash"]);
  say(rig, "?", 6000);
  expect(reports(rig)).toMatchObject([{ errorCount: 1, lastError: { isAtStart: true } }]);
  expect(bootCount(rig)).toBe(2);
});

test.each([
  ["a restart", CRASH, 30_000],
  [
    "a sleep",
    `clock.close(nil, function() node.dsleep(5e6) end) clock.subscribe("#/a", print)`,
    20_000,
  ],
])("an error that %s keeps from the broker is sent by a later boot, once", (_, code, waitMs) => {
  const rig = startBoard(
    `${CONNECT} if not file.exists("ran") then file.putcontents("ran", "1") ${code} end`,
  );
  rig.isListening = false;
  rig.runFor(waitMs);
  rig.isListening = true;
  rig.runFor(15_000);
  say(rig, "?");
  rig.board.boot();
  rig.runFor(3000);
  say(rig, "?");
  expect(reports(rig).map(({ errorCount }) => errorCount)).toEqual([1, 0]);
  expect(rig.failures).toEqual([expect.stringContaining(reports(rig)[0].lastError!.text)]);
});

test("a crash restarts the board even if the part that reports it cannot be read", () => {
  const rig = syncedBoard();
  rig.board.storage.files.delete("driftlock-errors.lc");
  rig.board.type(CRASH);
  rig.runFor(5000);
  expect(bootCount(rig)).toBe(2);
});

test("the console is forwarded only while watched, and each line left out is counted", () => {
  const rig = syncedBoard();
  const idleBytes = rig.board.heapBytes;
  rig.board.type('print("before")');
  say(rig, "w3000");
  rig.board.type('print("a", nil, 1) for n = 1, 24 do print(n) end');
  rig.runFor(2000);
  rig.board.type('print(("x"):rep(500))');
  rig.runFor(2000);
  rig.board.type('print("after")');
  rig.runFor(20_000);
  expect(told(rig)).toEqual([
    "d0",
    "la\tnil\t1",
    ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((number) => `l${number}`),
    "d15",
    `l${"x".repeat(200)}`,
  ]);
  expect(rig.lines).toHaveLength(28);
  expect(rig.board.heapBytes - idleBytes).toBeLessThan(300);
});

test("a watch costs the app no message, and gives it back its own print", () => {
  const rig = syncedBoard(
    `${CONNECT} local say = print mine = function(...) say(...) end print = mine`,
  );
  say(rig, "w1000");
  rig.board.type(
    'for n = 1, 9 do print(("x"):rep(200)) end isSent = clock.publish("a", ("y"):rep(1400))',
  );
  rig.runFor(3000);
  expect(lines(rig).length).toBeGreaterThan(2);
  expect(rig.evaluate("isSent, print == mine")).toBe("true\ttrue");
});
