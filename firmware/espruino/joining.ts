/** Gets the board onto its network, as far as where the broker's socket can be opened. */
import { rawMs } from "./raw-clock.js";
import { readSettings } from "./settings.js";

export function joinNetwork(done: Reached): unknown {
  const settings = readSettings();
  if (global.ESP32) return require("driftlock-esp32").reach(settings, rawMs, done);
  if (!settings.ssid) return done(undefined, settings.broker);
  const wifi = require("Wifi");
  // An ESP8266's own access point is open to anyone.
  if (wifi.setConfig) wifi.stopAP();
  // An ESP8266 that has joined calls back at once, and an Espruino WiFi never reports a loss.
  wifi.connect(settings.ssid, { password: settings.wifiPassword }, (error) => {
    if (!error && wifi.setConfig) wifi.setConfig({ powersave: "none" });
    done(error, settings.broker);
  });
}
