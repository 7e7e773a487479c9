/** What runs once for each connection: the way onto the network, and the login. */
import type { Settings } from "../core/api.js";
import { LEAVE_TOPIC, WIRE_FORMAT } from "../core/wire.js";
import { field } from "./mqtt-packets.js";
import { readSettings } from "./settings.js";

type Overrides = Partial<Settings> | undefined;

const KEEP_ALIVE_S = 45;
/** The session is not clean, so the broker keeps commands for a board that is away. */
const FLAGS_WILL = 4;
const FLAGS_LOGIN = 192;
const PROTOCOL_LEVEL = 4;

/** As far as where the broker's socket can be opened. */
export function joinNetwork(overrides: Overrides, rawMs: () => number, done: Reached): unknown {
  const settings = readSettings(overrides);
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

export function loginFields(
  overrides: Overrides,
  id: string,
  prefix: string,
  bootId: number,
): Bytes[] {
  const settings = readSettings(overrides);
  const password = settings.password;
  return [
    field("MQTT"),
    PROTOCOL_LEVEL,
    FLAGS_WILL + (password ? FLAGS_LOGIN : 0),
    KEEP_ALIVE_S >> 8,
    KEEP_ALIVE_S,
    [id, prefix + LEAVE_TOPIC + id, `${WIRE_FORMAT},${bootId}`]
      .concat(password ? [settings.username || id, password] : [])
      .map(field),
  ];
}
