import { expect, test } from "vitest";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { CONNECT, run, steady } from "../../run.js";

const CONNECTS = `setTimeout(function () {
  var socket = require("net").connect("gateway:1883"); END
  setTimeout(print, 1, "timer");
}, 1000);`;

test.each([
  ["ESP32", "", [], 1002],
  ["ESP32", "socket.end();", [], 1002],
  ["ESP32", "", [{ kind: "delay", direction: "down", by: "3s" }], 4002],
  ["ESP32", "", [{ kind: "half-open" }], 31_000],
  ["ESP32", "", [{ kind: "half-open", at: "1001.5ms" }], 31_000],
  ["ESP32", "", [{ kind: "outage", at: "1001.5ms" }], 1001.5],
  ["ESP32", "socket.end();", [{ kind: "outage", at: "1001.5ms" }], 31_000],
  ["ESP8266_4MB", "", [{ kind: "half-open" }], 1001],
])("net.connect on %s %s under %j lets a timer run at %d ms", async (board, end, faults, atMs) => {
  const { log } = await run({
    duration: "40s",
    nodes: [{ board, code: CONNECTS.replace("END", end), link: "ideal", oscillator: steady() }],
    faults: faults.map((fault) => ({ at: "500ms", for: "5s", ...fault })),
  });
  expect(log.map((each) => each.atMs)).toEqual([expect.closeTo(atMs, 1)]);
});

test("a reboot ends a blocked connect", async () => {
  const { log } = await run({
    nodes: [{ code: `print("boot"); ${CONNECTS.replace("END", "")}` }],
    faults: [
      { at: "500ms", kind: "half-open", for: "1s" },
      { at: "3s", kind: "reboot" },
    ],
  });
  expect(log.map(({ text }) => text)).toEqual(["boot", "boot", "timer"]);
});

test("an app that turns power saving back on widens its bound", async () => {
  const dozes = `${CONNECT} clock.on("connect", function () {
    require("Wifi").setConfig({ powersave: "ps-poll" });
  });`;
  const { ok, nodes } = await run({ duration: "10min", nodes: [{}, { code: dozes }] });
  expect(ok).toBe(true);
  expect(nodes[1].boundMedianMs).toBeGreaterThan(2 * Number(nodes[0].boundMedianMs));
});

test("Wifi.disconnect ends the connection, and the firmware joins again", async () => {
  const code = `${CONNECT} clock.on("connect", () => print("up"));
    clock.on("disconnect", () => print("down")); setTimeout(require("Wifi").disconnect, 2000);`;
  expect((await run({ nodes: [{ code }] })).texts).toEqual(["up", "down", "up"]);
});

test.each([
  ["ESP32", ["up", "lost", "up"]],
  ["ESPRUINOWIFI", ["up", "up"]],
])("%s joins again after an outage, whether or not its radio reports it", async (board, texts) => {
  const code = `${CONNECT} clock.on("connect", () => print("up"));
    require("Wifi").on("disconnected", () => print("lost"));`;
  const faults = [{ at: "2s", kind: "outage", for: "1s" }];
  expect((await run({ duration: "30s", nodes: [{ board, code }], faults })).texts).toEqual(texts);
});

const WIFI = 'var wifi = require("Wifi");';

test.each([
  ["ESP32", ["joined"]],
  ["ESP8266_4MB", ["joined", "again"]],
])("%s, once joined, answers a second connect with %j", async (board, texts) => {
  const code = `${WIFI} wifi.connect("home", function () {
    print("joined");
    wifi.connect("home", function () { print("again"); });
  });`;
  expect((await run({ nodes: [{ board, code }] })).texts).toEqual(texts);
});

test.each([
  ["ESP32", 0],
  ["ESP32S3", 5],
])("%s reports five pings to a host that is there, of which %d time out", async (board, lost) => {
  const code = `${WIFI} wifi.ping("192.0.2.1", (r) => print(r.totalCount, r.timeoutCount));`;
  const { texts } = await run({ nodes: [{ board, code }] });
  expect(texts.slice(4)).toEqual([`5 ${lost}`, `5 ${lost}`]);
});

test("a datagram to a name blocks while the name server is silent", async () => {
  const code = `setTimeout(function () {
    require("dgram").createSocket("udp4").send("x", 1883, "hub");
    setTimeout(print, 1, "timer");
  }, 1000);`;
  const faults = [{ at: "500ms", kind: "half-open", for: "5s" }];
  const { log } = await run({ duration: "20s", nodes: [{ code }], faults });
  expect(log[0].atMs).toBeGreaterThan(14_000);
});

test("the link's join time delays the first sync", async () => {
  const scenario = await resolveScenario({
    duration: "10s",
    nodes: [{ id: "a", link: { join: ["3s", "4s"] } }],
    expect: { syncWithin: "1s" },
  });
  const [{ actual }] = simulate(scenario).expectations;
  expect(actual).toBeGreaterThan(3000);
  expect(actual).toBeLessThan(4200);
});
