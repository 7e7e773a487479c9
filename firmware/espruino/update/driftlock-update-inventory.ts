/** The module `driftlock-update-inventory`: what the desk needs to know before it plans an update. */
import type { Settings } from "../../core/api.js";
import { UPDATE_FORMAT, TAG_DIGITS, TAG_KIND } from "../../core/update/wire.js";
import { isAppCode, summary } from "./app-files.js";
import * as layout from "./layout.js";

/** The fields of an INVENTORY, each after a comma. */
exports.listInventory = (mac: (text: string) => string): string => {
  const storage = require("Storage");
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
      "",
      UPDATE_FORMAT,
      process.env.BOARD,
      memory.total,
      memory.blocksize,
      +(process.env.MODULES.indexOf("timer") >= 0),
      global.ESP32 && ESP32.getState().BLE ? 1 : 0,
      roomBytes - largestBytes,
      settings.broker,
      E.CRC32(wifi.ssid || "") >>> 0,
      [wifi.password, settings.username || settings.id, settings.password]
        .map((text) => mac(`${TAG_KIND},${text || ""}`).substr(0, TAG_DIGITS))
        .join(),
    ].join() + files
  );
};
