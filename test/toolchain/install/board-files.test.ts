import { expect, test } from "vitest";
import { findProfile } from "../../../toolchain/boards/profiles.js";
import { boardSettings } from "../../../toolchain/install/board-files.js";

const settingsOn = (board: string, ssid: string, wifiPassword: string) => () =>
  boardSettings(findProfile(board), { id: "a", broker: "", prefix: "p", ssid, wifiPassword });

test("a network that Espruino on an ESP could never join is refused", () => {
  expect(settingsOn("ESP32", "é".repeat(16), "secret")).toThrow(/name has 32 bytes/);
  expect(settingsOn("ESP8266_4MB", "shed", "a".repeat(64))).toThrow(/at most 63 bytes/);
  expect(settingsOn("ESP32", "n".repeat(31), "a".repeat(63))).not.toThrow();
  for (const board of ["ESPRUINOWIFI", "NODEMCU_LUA"]) {
    expect(settingsOn(board, "n".repeat(32), "a".repeat(64))).not.toThrow();
  }
});
