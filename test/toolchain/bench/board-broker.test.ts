import { expect, test } from "vitest";
import { findBoardBroker, OWN_BROKER } from "../../../toolchain/bench/board-broker.js";
import { findProfile } from "../../../toolchain/boards/profiles.js";
import { pretendNetwork } from "../../support/host-network.js";

const LAPTOP = {
  lo: "127.0.0.1/8",
  docker0: "172.17.0.1/16",
  eth0: "169.254.3.4/16",
  wlan0: "192.0.2.7/24",
};
const DOCKED = { ...LAPTOP, eth0: "198.51.100.2/24" };
const NAMES = { "pi.local": "192.0.2.9", "laptop.local": "127.0.1.1" };

async function given(broker: string, { board = "ESP32", device = "/dev/ttyUSB0", on = LAPTOP }) {
  pretendNetwork(on, NAMES);
  return (await findBoardBroker(broker))(findProfile(board), device);
}

test.each([
  [OWN_BROKER, {}, "mqtt://192.0.2.7:1883"],
  ["mqtt://localhost:1900", { board: "NODEMCU_LUA" }, "mqtt://192.0.2.7:1900"],
  ["mqtt://pi.local:1883", { board: "ESP8266_4MB" }, "mqtt://192.0.2.9:1883"],
  ["mqtt://laptop.local:1883", {}, "mqtt://192.0.2.7:1883"],
  [OWN_BROKER, { on: DOCKED, device: "tcp://198.51.100.40:23" }, "mqtt://198.51.100.2:1883"],
  [OWN_BROKER, { board: "LINUX", device: "tcp://192.0.2.40:2323" }, "mqtt://192.0.2.7:1883"],
])("%s with %j becomes %s, with a note", async (broker, where, expected) => {
  expect(await given(broker, where)).toEqual({
    broker: expected,
    note: expect.stringContaining(expected),
  });
});

test.each([
  ["mqtt://192.0.2.50:1883", { on: DOCKED }],
  ["mqtt://hub.example:1883", { on: {} }],
  [OWN_BROKER, { board: "LINUX", device: "tcp://127.0.0.1:2323", on: {} }],
  ["mqtt://gone.local:1883", { board: "LINUX" }],
])("%s with %j stays", async (broker, where) => {
  expect(await given(broker, where)).toEqual({ broker });
});

test.each([
  [OWN_BROKER, DOCKED, "mqtt://198.51.100.2:1883 (eth0) or mqtt://192.0.2.7:1883 (wlan0)"],
  [OWN_BROKER, { lo: "127.0.0.1/8", docker0: "172.17.0.1/16" }, "no IPv4 address"],
  ["mqtt://gone.local:1883", LAPTOP, "cannot find gone.local"],
])("%s on %j is refused", async (broker, on, cause) => {
  await expect(given(broker, { on })).rejects.toThrow(cause);
});
