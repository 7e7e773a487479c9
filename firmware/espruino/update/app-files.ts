/** The files that an update may replace. */
import { BUILD_FILE } from "../../core/desk-wire.js";
import * as layout from "./layout.js";

/** The app, our modules, and the id of their build. */
export function isAppCode(name: string): boolean {
  const isModule = !`${name}-`.indexOf("driftlock-") && !!name.indexOf(layout.UPDATER_PREFIX);
  return isModule || name === layout.APP_FILE || name === BUILD_FILE;
}

/** How much of a file an update leaves as it is. */
export function keptBytes(name: string): number {
  if (name !== layout.SETTINGS_FILE) return 0;
  return (require("Storage").read(name) || "").indexOf(layout.KEPT_SETTINGS_END) + 1;
}

/** `bytes,crc` of the rest. */
export function summary(name: string): string {
  const text = require("Storage").read(name, keptBytes(name)) || "";
  return `${text.length},${E.CRC32(text) >>> 0}`;
}
