import { join } from "node:path";
import { expect, test } from "vitest";
import { loadBench } from "../../../toolchain/bench/load.js";
import { temporaryFolder } from "../../support/espruino.js";

const BROKER = "broker: mqtt://gateway.local\n";
const NODE = "nodes:\n  - id: a\n    device: COM3\n";
const save = (text: string) => join(temporaryFolder({ "bench.yaml": text }), "bench.yaml");

test("fills in defaults, keeps names as written, and finds apps beside the file", async () => {
  const path = save(`${BROKER}wifi: { ssid: 0123 }\nsync: peer\npeer: { minDelay: 1ms }
nodes: [{ id: 007, device: "tcp://lamp.local", board: NODEMCU_LUA, app: a.lua }]`);
  expect(await loadBench(path)).toEqual({
    broker: "mqtt://gateway.local:1883",
    prefix: "driftlock",
    wifi: { ssid: "0123" },
    sync: "peer",
    peer: { minDelayMs: 1 },
    nodes: [
      {
        id: "007",
        device: "tcp://lamp.local:23",
        board: "NODEMCU_LUA",
        app: join(path, "../a.lua"),
        config: {},
      },
    ],
  });
});

test("a bench that is reached through the broker needs no devices, nor different ones", async () => {
  const path = save(`${NODE}  - { id: b, device: COM3 }\n  - { id: c }`);
  const { nodes } = await loadBench(path, { needsDevices: false });
  expect(nodes.map(({ device }) => device)).toEqual(["COM3", "COM3", ""]);
});

test.each([
  [`${BROKER}${NODE}  - { id: b }`, ":5: nodes[1].device: This key is required"],
  [
    `${BROKER}${NODE}    bord: ESP32`,
    ':5: nodes[0].bord: Unknown key "bord". Did you mean "board"?',
  ],
  [`${BROKER}${NODE}    board: NODEMCU`, "Write ESP8266_4MB for Espruino, or NODEMCU_LUA"],
  [`${BROKER}${NODE}  - { id: a, device: COM4 }`, ':5: nodes[1].id: nodes[0] has the id "a" too'],
  [`${BROKER}${NODE}  - { id: b, device: COM3 }`, ":5: nodes[1].device: nodes[0] has"],
  [`${BROKER}${NODE}  - { id: b, device: "ble://x" }`, ":5: nodes[1].device: A device is"],
  [`${BROKER}${NODE}    neighbours: [b]`, ':5: nodes[0].neighbours: Unknown board "b"'],
  [`${BROKER}${NODE}    rating: { tolerancePpm: 0 }`, "tolerancePpm: Must be above 0"],
  [`${BROKER}wifi: { ssid: x, password: y }\n${NODE}`, "goes in DRIFTLOCK_WIFI_PASSWORD"],
  [`${NODE}broker: http://x`, ':4: broker: "http://x" is not a broker'],
  [BROKER, ":1: nodes: This key is required"],
])("refuses mistake %#, naming its line and key", async (text, message) => {
  await expect(loadBench(save(text))).rejects.toThrow(message);
});
