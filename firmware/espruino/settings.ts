import type { Settings } from "../core/api.js";
import { DEFAULT_INTERVAL_MS, DEFAULT_PREFIX } from "../core/wire.js";

const SETTINGS_FILE = "driftlock.json";
const PACKET_BYTES_MAX_DEFAULT = 1536;

/**
 * Read at each use, since holding the settings would cost some forty variables.
 * @build cold
 */
export function readSettings(overrides?: Partial<Settings>): Settings {
  return Object.assign(
    {
      prefix: DEFAULT_PREFIX,
      intervalMs: DEFAULT_INTERVAL_MS,
      packetBytesMax: PACKET_BYTES_MAX_DEFAULT,
      config: {},
    },
    require("Storage").readJSON(SETTINGS_FILE),
    overrides,
  ) as Settings;
}
