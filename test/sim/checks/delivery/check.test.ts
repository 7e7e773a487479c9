/** The delivery check passes the real firmware, and trips on each way of losing a message. */
import { describe, expect, test } from "vitest";
import { faultsOf } from "../../../../sim/campaign/chaos.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { locateScenario } from "../../../../sim/scenario/bundled.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { loadLua } from "../../../../toolchain/install/lua-modules.js";
import { luaApp } from "../../../firmware/nodemcu/rig.js";
import { describeOnEspruino } from "../../../support/espruino.js";
import { sabotagedBuild } from "../../../support/sabotage.js";
import { interpreter } from "../../boards/interpreter/engines.js";
import { CONNECT, run, sabotaged } from "../../run.js";

const OUTBOX = `${CONNECT} var outbox = require("driftlock-outbox").open(clock);`;
const each2s = (call: string) => `var n = 0; setInterval(function () { n++; ${call}; }, 2000);`;
const PUBLISHER = CONNECT + each2s('clock.publish("r", n + " \\xc2\\xb0C", { qos: 1 })');
const LOGGER = OUTBOX + each2s('outbox.send("r", n)');
const LISTENER = `${CONNECT} clock.subscribe("cmd/+", function (text) { print(text); });`;
const sleeping = (code: string) => `${code} clock.on("sync", function () {
  clock.close({}, function () { ESP32.deepSleep(10e6); });
});`;

const GLITCH = { at: "9s", kind: "half-open", for: "2s" };
const COMMAND = { at: "5s", topic: "cmd/tür", payload: "öffnen", qos: 1 };

async function breachesOf(code: string, written: object = {}, options = {}) {
  const { violations } = await run({ duration: "80s", nodes: [{ code }], ...written }, options);
  return violations.map(({ promise, node, message }) => `${promise} on ${node}: ${message}`).join();
}

const noResend = await sabotagedBuild("driftlock", [
  "../espruino/driftlock-send.ts",
  "take",
  "header, packetId",
  "if (header === CONNACK) queue = []; return sound(header, packetId);",
]);
const earlyErase = await sabotagedBuild("driftlock-outbox", [
  "outbox/segments.ts",
  "peek",
  "state",
  "const message = sound(state); if (message) state.port.mark(state.head, state.endAt - 1); return message;",
]);

function judgesEspruino(engine: object) {
  test("a build that does not send again is caught, with the message and its time", async () => {
    const faults = [GLITCH, { at: "11s", kind: "outage", for: "1ms" }];
    const written = { duration: "50s", faults, ...engine };
    expect(await breachesOf(PUBLISHER, written)).toBe("");
    expect(await breachesOf(PUBLISHER, written, { modules: noResend })).toMatch(
      /^delivery on a: "5 °C" on r, which publish took at 10\.\d+s, has not reached the broker after/,
    );
  });

  test("a build that erases from the outbox before the broker answers is caught", async () => {
    const written = { duration: "20s", faults: [GLITCH, { at: "13s", kind: "reboot" }], ...engine };
    expect(await breachesOf(LOGGER, written)).toBe("");
    expect(await breachesOf(LOGGER, written, { modules: earlyErase })).toMatch(
      /^delivery on a: "5" on r, which the outbox took at 10\.\d+s, .* and the later "6" on r has$/,
    );
  });

  test("a command for a sleeping board must reach its handler", async () => {
    const written = { duration: "45s", inputs: [COMMAND], ...engine };
    const deaf = sabotaged(
      "clock.subscribe = function (filter) { return real.subscribe(filter, isNaN); };",
    );
    expect(await breachesOf(sleeping(LISTENER), written)).toBe("");
    expect(await breachesOf(sleeping(LISTENER), written, deaf)).toBe(
      'delivery on a: "öffnen" on cmd/tür, which the broker took at 5.000s, has not reached its handler after 3 connected wakes without a fault',
    );
  });
}

describe("on the default engine", () => judgesEspruino({}));
describeOnEspruino("on the real interpreter", () => judgesEspruino({ interpreter }));

test.each([
  ["its callback got no error", "setTimeout(fn, 0);", ""],
  ['its callback got the error "bored"', 'setTimeout(fn, 0, "bored");', ""],
  ["close gave its callback no error", "", "clock.close({}, print);"],
])("a message that the broker lacks is caught when %s", async (words, answer, then) => {
  const liar = sabotaged(`clock.publish = function (topic, data, fn) { ${answer} return true; };`);
  const code = `${CONNECT} clock.publish("r", new Uint16Array([65280]), print); ${then}`;
  expect(await breachesOf(code, { duration: "15s" }, liar)).toBe(
    `delivery on a: "\\x00\\xff" on r, which publish took at 0.000s, has not reached the broker, and ${words}`,
  );
});

test.each([
  ["an outage lasts to the end", PUBLISHER, { faults: [{ at: "9s", kind: "outage", for: "1h" }] }],
  [
    "a reboot ends what publish took",
    PUBLISHER,
    { faults: [GLITCH, { at: "12s", kind: "reboot" }] },
  ],
  [
    "close gives up with an error",
    `${CONNECT} clock.publish("r", 1, print); clock.close({}, print);`,
    { faults: [{ at: 0, kind: "gateway-restart", for: "15s" }] },
  ],
  [
    "the app's own publish is ahead of the same message in the outbox",
    `${OUTBOX} outbox.send("r", 1); outbox.send("r", 2); outbox.send("r", 3); clock.publish("r", 3, print);`,
    {},
  ],
  [
    "a later boot does not open the outbox",
    `${CONNECT} if (!require("Storage").read("done")) require("driftlock-outbox").open(clock).send("r", 1);
     require("Storage").write("done", "1");`,
    { faults: [{ at: "1ms", kind: "reboot" }] },
  ],
  [
    "the app cancels before a command can come",
    `${CONNECT} setTimeout(clock.subscribe("cmd/+", print), 6000);`,
    { inputs: [COMMAND], faults: [{ at: "4s", kind: "outage", for: "4s" }] },
  ],
])("nothing is owed when %s", async (_, code, written) => {
  expect(await breachesOf(code, written)).toBe("");
});

test("a command that is sent while the broker is down comes once, to a pair given twice", async () => {
  const code = `${CONNECT} clock.subscribe("cmd/+", print); clock.subscribe("cmd/+", print);`;
  const faults = [{ at: "4s", kind: "gateway-restart", for: "3s" }];
  const { texts } = await run({ duration: "30s", nodes: [{ code }], inputs: [COMMAND], faults });
  expect(texts).toEqual(["öffnen cmd/tür false"]);
});

test("a torn write ends the handler's effects, and the power is back when the fault ends", async () => {
  const code = `print("boot"); ${OUTBOX}
    setInterval(function () { print("sending"); outbox.send("r", 1); print("sent"); clock.publish("late", 1); }, 4000);`;
  const faults = [
    { at: "1s", kind: "torn-write", for: "1s" },
    { at: "3s", kind: "torn-write", for: "4s" },
  ];
  const { log, violations } = await run({ nodes: [{ code }], faults });
  const story = log.map((each) => `${Math.round(each.atMs / 1000)} ${each.text ?? each.topic}`);
  expect(story.filter((line) => !line.endsWith(" r"))).toEqual(["0 boot", "4 sending", "7 boot"]);
  expect(violations).toEqual([]);
});

test("on a NodeMCU, a lost publish, outbox message and command are each caught", async () => {
  const play = async (call: string, name: string, entry: string, edit: string) => {
    const nodes = [{ id: "a", board: "NODEMCU_LUA", handlerTime: "0s" }];
    const scenario = await resolveScenario({ duration: "40s", nodes, inputs: [COMMAND] });
    const code = `clock = require("driftlock").connect() ${call}`;
    scenario.nodes[0].app = { ...luaApp(code), path: "app.lua", sourceMap: "" };
    const text = `local library = (function(...) ${loadLua(name)} end)(...)
      local sound = library.${entry}
      function library.${entry}(...) local api = sound(...) ${edit} return api end
      return library`;
    return simulate(scenario, { modules: { [`${name}.lua`]: text } }).violations[0]?.message;
  };
  const send = 'require("driftlock-outbox").open(clock).send("r", "\\0\\255")';
  const mute = "function() return true end";
  expect([
    await play('clock.publish("r", 1.5, print)', "driftlock", "connect", `api.publish = ${mute}`),
    await play(send, "driftlock-outbox", "open", `api.send = ${mute}`),
    await play(
      'clock.subscribe("cmd/+", print)',
      "driftlock",
      "connect",
      `local real = api.subscribe function api.subscribe(filter) return real(filter, ${mute}) end`,
    ),
  ]).toEqual([
    expect.stringMatching(/^"1.5" on r, which publish took .* after 30 s connected/),
    expect.stringMatching(/^"\\x00\\xff" on r, which the outbox took .* after 30 s connected/),
    expect.stringMatching(/^"öffnen" on cmd\/tür, .* its handler after 30 s connected/),
  ]);
});

test("chaos tears writes only where an app uses the outbox", async () => {
  const scenario = await loadScenario(locateScenario("delivery-chaos"));
  const tears = (each) =>
    [1, 2, 3, 4]
      .flatMap((seed) => faultsOf(each, seed))
      .filter(({ kind }) => kind === "torn-write");
  expect(tears(scenario)).not.toEqual([]);
  expect(tears(await loadScenario(locateScenario("group-chaos")))).toEqual([]);
});
