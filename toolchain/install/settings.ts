import type { Settings } from "../../firmware/core/api.js";
import { escapeBytes, toByteString } from "../byte-string.js";

/** The Storage file that `connect()` reads. */
export const SETTINGS_FILE = "driftlock.json";

/**
 * The file's text, in ASCII. It is plain JSON unless a setting holds other characters: those
 * become `\xNN` escapes, which `Storage.readJSON` takes and the standard `JSON.parse` does not.
 */
export function settingsFile(settings: Settings): string {
  return escapeBytes(toByteString(JSON.stringify({ format: 1, ...settings })));
}
