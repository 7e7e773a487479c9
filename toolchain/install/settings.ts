import type { Settings } from "../../firmware/core/api.js";
import { KEPT_SETTINGS_END } from "../../firmware/espruino/update/layout.js";
import { escapeBytes, toByteString } from "../byte-string.js";

export { SETTINGS_FILE } from "../../firmware/espruino/update/layout.js";

/** How a board reaches its broker. An update neither sends nor changes these. */
const KEPT_KEYS = "id broker prefix username password ssid wifiPassword addOnWifi".split(" ");

/**
 * The file's text, in ASCII. It is plain JSON unless a setting holds other characters: those
 * become `\xNN` escapes, which `Storage.readJSON` takes and the standard `JSON.parse` does not.
 */
export function settingsFile(settings: Settings): string {
  const kept = spell({ format: 1, ...part(settings, true) });
  return `${kept.slice(0, -1)},${KEPT_SETTINGS_END}${openSettings(settings)}`;
}

/** The file's second line, which holds no secret. */
export function openSettings(settings: Settings): string {
  return spell(part(settings, false)).slice(1);
}

function part(settings: Settings, isKept: boolean): object {
  const entries = Object.entries(settings);
  return Object.fromEntries(entries.filter(([key]) => KEPT_KEYS.includes(key) === isKept));
}

function spell(values: object): string {
  return escapeBytes(toByteString(JSON.stringify(values)));
}
