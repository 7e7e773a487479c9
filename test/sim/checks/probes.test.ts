/** A probe changes nothing that a module does, and what it tells reaches any observer. */
import { afterEach, expect, test, vi } from "vitest";
import { Group } from "../../../gateway/services/witness/group.js";
import { eventOf } from "../../../sim/boards/probe.js";
import { GROUP_PROBE } from "../../../sim/checks/group/probe.js";
import { SNAPSHOT_PROBE } from "../../../sim/checks/snapshot/probe.js";
import { VirtualNode } from "../../../sim/engine/virtual-node.js";
import { World } from "../../../sim/engine/world.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { CONNECT, type Run, run } from "../run.js";

afterEach(() => vi.restoreAllMocks());

const JOIN = `${CONNECT} var order = require("driftlock-order").attach(clock);
  var group = require("driftlock-group").join(order, "g");`;
const MUTEX = 'var mutex = require("driftlock-mutex").join(order, "m", ["a", "b"]);';
const COUNTER = 'var counter = group.replicate("n", 0, (state, command) => state + command);';
const BOARD = { board: "ESP32", handlerTime: "0s" };

const play = (codes: string[], written: object = {}) =>
  run({ nodes: codes.map((code) => ({ ...BOARD, code: JOIN + code })), ...written });
const firmwareLines = ({ log }: Run) => log.flatMap((each) => (each.firmware ? each.text : []));

test.each([
  ["n: too large", `${COUNTER} counter.submit("x".repeat(900));`],
  ["n: queue full", `${COUNTER} for (var i = 0; i < 33; i++) counter.submit(1);`],
  ["n: closed", `${COUNTER} counter.submit(1); clock.close();`],
  ["n: closed", 'group.replicate("n", 0, () => { throw "closed"; }).submit(1);'],
  [
    "n: unknown outcome",
    `${COUNTER} setTimeout(() => {
      counter.submit(1);
      counter.submit(2);
      setTimeout(() => clock.close(), 1);
    }, 3000);`,
  ],
  [
    "pump: timeout",
    `group.lock("pump", (grant) => setTimeout(grant.release, 5000), { timeoutMs: 9000 });
    group.lock("pump", (grant) => grant.release());
    group.lock("pump", print, { timeoutMs: 3000 });`,
  ],
  [
    "pump: queue full",
    `var ask = () => group.lock("pump", (grant) => grant.release());
    var cancel = ask();
    for (var i = 0; i < 32; i++) ask();
    cancel();
    ask();`,
  ],
])("with no callback the board prints %j, and nothing is left waiting", async (line, code) => {
  const result = await play([code], { duration: "90s" });
  expect(firmwareLines(result)).toContain(`driftlock: ${line}`);
  expect(JSON.stringify(result.warnings)).toContain(line);
  expect(result.violations).toEqual([]);
});

test("a mutex's request with no onFail prints its failure, and is not left waiting", async () => {
  const code = `${MUTEX} mutex.lock("pump", print, { timeoutMs: 0 });`;
  const result = await play([code, MUTEX], { duration: "90s" });
  expect(firmwareLines(result)).toEqual(["driftlock: pump: timeout"]);
  expect(result.violations).toEqual([]);
});

test.each([`${COUNTER} counter.submit(1);`, 'group.lock("pump", print);'])(
  "with no callback, and no answer from the witness, %j breaks progress",
  async (code) => {
    vi.spyOn(Group.prototype, "receive").mockImplementation(() => {});
    expect((await play([code], { duration: "70s" })).broken).toEqual(["progress"]);
  },
);

/** Prints all that an app can see of each call: names, arguments, `this`, results and errors. */
const NOSY = `${MUTEX}
  function shape(value) {
    return value && typeof value === "object" ? Object.keys(value).join() : typeof value + value;
  }
  function show(value) { return typeof value === "function" ? "function" : shape(value); }
  function spy(name, result) {
    return function () {
      print(name, show(this), [].slice.call(arguments).map(show).join(" "));
      return result;
    };
  }
  function attempt(fn) {
    try { print(show(fn())); } catch (error) { print("threw", error); }
  }
  var snapshot = require("driftlock-snapshot");
  ["order", "group", "mutex", "snapshot"].forEach((name) => print(shape(require("driftlock-" + name))));
  attempt(() => snapshot.attach(order, group, 1, 2));
  var station = snapshot.attach(order, group, spy("getState", 1), spy("onMessage"));
  var replica = group.replicate("n", 0, spy("reducer", 1));
  var thrower = group.replicate("t", 0, () => { throw { code: 7 }; });
  [clock, order, group, mutex, station, replica].forEach((each) => print(shape(each)));
  print(require("driftlock-order").attach() === order);
  order.subscribe("x", spy("handler"));
  replica.on("change", spy("change"));
  setTimeout(() => [
    () => order.event("e"),
    () => order.publish("x", 1),
    () => order.observe({}),
    () => group.replicate("bad", 0, "no function"),
    () => group.replicate("n", 0, print),
    () => group.lock("pump"),
    () => group.lock("bad name", print),
    () => mutex.lock("pump", 1),
    () => require("driftlock-group").join(order, "g"),
    () => require("driftlock-mutex").join(order, "m2"),
    () => replica.submit(1, spy("outcome")),
    () => replica.submit(1),
    () => thrower.submit(1, spy("thrown")),
    () => thrower.submit(1),
    () => group.lock("early", print)(),
    () => group.lock("late", print, Object.create({ timeoutMs: 0, onFail: spy("onFail") })),
    () => station.send(clock.id, 1),
    () => station.send("bad id", 1),
    () => station.collect(),
    () => station.collect(spy("cut")),
  ].concat([group, mutex].map((owner) => () => owner.lock("pump", function (grant) {
    spy("grant").apply(this, arguments);
    [grant.held, grant.release, grant.held, grant.release].forEach(attempt);
  }))).forEach(attempt), 3000);
  setTimeout(() => attempt(() => clock.close({}, spy("closed"))), 9000);`;

test("an app sees and does the same with the probes as without", async () => {
  const probed = await play([NOSY, NOSY]);
  vi.spyOn(VirtualNode.prototype, "probes").mockReturnValue([]);
  const bare = await play([NOSY, NOSY]);
  expect(probed.violations).toEqual([]);
  expect(probed.log).toEqual(bare.log);
  for (const name of "handler reducer outcome thrown onFail grant onMessage cut".split(" ")) {
    expect(
      probed.texts.some((text) => text.startsWith(`${name} `)),
      name,
    ).toBe(true);
  }
});

test("an observer that is no check hears of locks, replicas and cuts", async () => {
  const code = `${JOIN} ${COUNTER}
    var station = require("driftlock-snapshot").attach(order, group, () => 7, print);
    group.lock("pump", () => counter.submit(5, () => station.collect(print)));`;
  const scenario = await resolveScenario({
    duration: "25s",
    nodes: [{ id: "a", ...BOARD }],
    faults: [{ at: "8s", kind: "half-open", node: "a", for: "15s" }],
  });
  scenario.nodes[0].app = { path: "app.js", code, sourceMap: "", modules: [] };
  const heard = [];
  const told = (_node, told, from) => {
    const event = eventOf(GROUP_PROBE, told, from) ?? eventOf(SNAPSHOT_PROBE, told, from);
    if (["requested", "granted", "lost"].includes(event.kind)) heard.push([event.kind, event.name]);
    if (event.kind === "applied") heard.push([event.name, event.state]);
    if (event.kind === "collected") heard.push(event.cut.members.map(({ state }) => state));
  };
  new World(scenario).run([{ probes: [GROUP_PROBE, SNAPSHOT_PROBE], told }]);
  expect(heard.join(" ")).toBe("requested,pump granted,pump n,[5] 7 lost,pump");
});
