/** The files that an update may replace, and what the desk needs to know before it does. */
import type { Settings } from "../../core/api.js";
import { BUILD_FILE } from "../../core/desk-wire.js";
import { UPDATE_FORMAT, WIFI_TAG_DIGITS, WIFI_TAG_KIND } from "../../core/update/wire.js";
import * as layout from "./layout.js";
import { mac } from "./signing.js";

const storage = require("Storage");

/** The app, our modules, and the id of their build. */
export function isAppCode(name: string): boolean {
  const isModule = !`${name}-`.indexOf("driftlock-") && !!name.indexOf(layout.UPDATER_PREFIX);
  return isModule || name === layout.APP_FILE || name === BUILD_FILE;
}

/** How much of a file an update leaves as it is. */
export function keptBytes(name: string): number {
  if (name !== layout.SETTINGS_FILE) return 0;
  return (storage.read(name) || "").indexOf(layout.KEPT_SETTINGS_END) + 1;
}

/** `bytes,crc` of the rest. */
export function summary(name: string): string {
  const text = storage.read(name, keptBytes(name)) || "";
  return `${text.length},${E.CRC32(text) >>> 0}`;
}

/** The fields of an INVENTORY. */
export function inventory(): string {
  const stats = storage.getStats();
  let roomBytes = stats.totalBytes - stats.fileBytes;
  let largestBytes = 0;
  let files = "";
  for (const name of storage.list()) {
    const bytes = (storage.read(name) || "").length;
    if (isAppCode(name) || name === layout.SETTINGS_FILE || name === layout.NETWORK_FILE) {
      if (bytes) files += `,${name},${summary(name)}`;
    } else if (!name.indexOf(layout.UNDO_FILE)) roomBytes += bytes;
    // Each of the app's own files will be moved, by way of a copy.
    else if (name.indexOf(layout.UPDATER_PREFIX)) largestBytes = Math.max(largestBytes, bytes);
  }
  const settings = storage.readJSON(layout.SETTINGS_FILE) as Settings & AddOnSettings;
  const wifi = settings.addOnWifi || { ssid: settings.ssid, password: settings.wifiPassword };
  const memory = process.memory();
  return (
    [
      UPDATE_FORMAT,
      process.env.BOARD,
      memory.total,
      memory.blocksize,
      +(process.env.MODULES.indexOf("timer") >= 0),
      roomBytes - largestBytes,
      settings.broker,
      E.CRC32(wifi.ssid || "") >>> 0,
      mac(`${WIFI_TAG_KIND},${wifi.password || ""}`).substr(0, WIFI_TAG_DIGITS),
    ].join() + files
  );
}
