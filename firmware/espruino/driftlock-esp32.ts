/** The part `driftlock-esp32`, which either clock loads on an ESP32: its way to the broker. */
import { approach, hasAddress, stopKnocking } from "./knocking.js";

const reach: Reach = (settings, rawMs, done) => {
  const wifi = require("Wifi");
  function finish(error?: unknown): void {
    if (error) return void done(error);
    // ESP-IDF aborts if Wi-Fi stays awake while Bluetooth shares the radio.
    if (wifi.setConfig && !ESP32.getState().BLE) wifi.setConfig({ powersave: "none" });
    approach(settings.broker, rawMs, done);
  }

  stopKnocking();
  if (!settings.ssid) return approach(settings.broker, rawMs, done);
  // Its own access point is open to anyone, and keeps it from joining again.
  wifi.stopAP();
  // `reset()` and `load()` leave the radio joined, and `connect` then neither moves nor calls back.
  const joined = wifi.getDetails();
  if (joined.status === "connected") {
    const isWanted =
      joined.ssid === settings.ssid && joined.password === (settings.wifiPassword || "");
    if (isWanted && hasAddress()) return finish();
    wifi.disconnect();
  }
  wifi.connect(settings.ssid, { password: settings.wifiPassword }, finish);
};

exports.reach = reach;
