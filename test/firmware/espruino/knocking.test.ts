/** The ESP32's part on Espruino's own UDP and TCP sockets, against the real gateway. */
import { expect, test, vi } from "vitest";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { findProfile } from "../../../toolchain/boards/profiles.js";
import { boardSettings, chipFiles, moduleFiles } from "../../../toolchain/install/board-files.js";
import { installerScript } from "../../../toolchain/install/installer.js";
import { SETTINGS_FILE, settingsFile } from "../../../toolchain/install/settings.js";
import { startRig } from "../../gateway/rig.js";
import { describeOnEspruino, startEspruino } from "../../support/espruino.js";

/** The second connection names the address that the knock's answer came from. */
const APP = `var ESP32 = { getState: function () { return { sdkVersion: "v4.4.8" }; } };
  var wifi = { getIP: function () { return { ip: "127.0.0.1" }; } };
  var net = require("net"), socket, realRequire = require;
  global.require = function (name) {
    if (name === "Wifi") return wifi;
    if (name !== "net") return realRequire(name);
    return { connect: function (url, fn) { print(url); return (socket = net.connect(url, fn)); } };
  };
  var clock = require("driftlock").connect();
  clock.on("connect", function () { print("up"); });
  clock.on("sync", function () { setTimeout(function () { socket.end(); }, 300); });`;

describeOnEspruino("on the real interpreter's sockets", () => {
  test("a board connects again once the gateway has answered its knock", async () => {
    const { gateway, dataDir } = await startRig();
    const profile = findProfile("ESP32C3");
    const [byName, byAddress] = ["localhost", "127.0.0.1"].map(
      (host) => `mqtt://${host}:${gateway.mqttPort}`,
    );
    const choices = {
      id: "a",
      prefix: "driftlock",
      broker: byName,
      ...issueCredentials(dataDir, "a"),
    };
    const settings = { name: SETTINGS_FILE, text: settingsFile(boardSettings(profile, choices)) };
    const files = [...moduleFiles([], false), ...chipFiles(profile), settings];
    const { lines } = startEspruino(installerScript(files, APP));
    await vi.waitFor(
      () => expect(lines().slice(0, 4)).toEqual([byName, "up", byAddress, "up"]),
      15_000,
    );
  });
});
