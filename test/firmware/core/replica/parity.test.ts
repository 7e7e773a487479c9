/** One replica module, four runtimes: the same commands must give the same outcomes. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { values } from "../../../../firmware/core/values/host.js";
import { interpreter } from "../../../sim/boards/interpreter/engines.js";
import { run } from "../../../sim/run.js";
import { describeOnEspruino, temporaryFolder } from "../../../support/espruino.js";
import { JOIN } from "../group/apps.js";
import { Rig } from "../group/rig.js";

/** Whole numbers are added as sevenths. The state is soon too long to go with every report. */
const COMMANDS = [1, "café", 13, 2, "", "x".repeat(700), "a name".repeat(12), 0, "😀", 3];
const AGAIN_MS = 20_000;

const JAVASCRIPT = `var commands = ${JSON.stringify(COMMANDS)};
  function show(label, value) { print(label + " " + values.toCanonical(value)); }
  var till = group.replicate("till", { sum: 0, last: "" }, function (state, command, version) {
    if (command === 13) throw "unlucky";
    if (command === "") return;
    if (typeof command === "string") state.last = command;
    else state.sum += version / command / 7;
    state.named = state.named || command === "café" || undefined;
  }, { version: 2 });
  till.on("change", function (state, command) { show("change", command === undefined ? state : command); });
  till.on("error", print);
  function next() {
    if (commands.length) till.submit(commands.shift(), function (error, state) {
      show(error ? "fails" : "has", error ? error.message || error : state);
      next();
    });
  }`;

const LUA = `local clock = require("driftlock").connect()
  local group = require("driftlock-group").join(require("driftlock-order").attach(clock), "g")
  local values = require("driftlock-values")
  local commands = { ${COMMANDS.map((command) => JSON.stringify(command))} }
  local function show(label, value) print(label .. " " .. values.toCanonical(value)) end
  local till = group.replicate("till", { sum = 0, last = "" }, function(state, command, version)
    if command == 13 then error("unlucky", 0) end
    if command == "" then return end
    if type(command) == "string" then state.last = command else state.sum = state.sum + version / command / 7 end
    state.named = state.named or command == "café" or nil
  end, { version = 2 })
  till.on("change", function(state, command) show("change", command or state) end)
  till.on("error", print)
  local function submitNext()
    if #commands == 0 then return end
    till.submit(table.remove(commands, 1), function(failure, state)
      show(failure and "fails" or "has", failure or state)
      submitNext()
    end)
  end
  if not file.exists("booted") then submitNext() end
  file.putcontents("booted", "1")`;

function onNode() {
  const rig = new Rig();
  const lines: string[] = [];
  for (const start of ["next()", ""]) {
    const member = rig.join("a");
    const app = new Function("group", "values", "print", `${JAVASCRIPT} ${start}`);
    app(member.group, values, (line: string) => lines.push(line));
    rig.wait(AGAIN_MS);
    member.crash();
  }
  return { lines, broken: [] };
}

async function onBoard(board: string, file: string, code: string, rest = {}) {
  const { texts, broken } = await run({
    duration: `${2 * AGAIN_MS}ms`,
    nodes: [{ board, app: join(temporaryFolder({ [file]: code }), file) }],
    faults: [{ kind: "reboot", node: "a", at: `${AGAIN_MS}ms` }],
    ...rest,
  });
  return { lines: texts, broken };
}

const ESPRUINO = `${JOIN} var values = require("driftlock-values"), storage = require("Storage");
  ${JAVASCRIPT}
  if (!storage.read("booted")) next();
  storage.write("booted", "1");`;

const expected = onNode();

test("the commands reach every kind of outcome, and a new boot reads them again", () => {
  expect(expected.lines.filter((line) => line.startsWith("fails"))).toEqual([
    'fails "unlucky"',
    'fails "too large"',
    'fails "driftlock: Infinity at .sum cannot be replicated"',
  ]);
  expect(expected.lines.at(-1)).toBe(expected.lines.at(-2).replace("has", "change"));
});

test("emulated Espruino matches the source", async () => {
  expect(await onBoard("ESP32", "app.js", ESPRUINO)).toEqual(expected);
});

test("Lua matches the source", async () => {
  expect(await onBoard("NODEMCU_LUA", "app.lua", LUA)).toEqual(expected);
});

describeOnEspruino("on the real interpreter", () => {
  test("the minified build matches the source", async () => {
    expect(await onBoard("ESP32", "app.js", ESPRUINO, { interpreter })).toEqual(expected);
  });
});
