/** What `build` and `flash` both put on a board. */
import type { Rating, Settings } from "../../firmware/core/api.js";
import { DEFAULT_INTERVAL_MS } from "../../firmware/core/wire.js";
import type { StorageFile } from "./installer.js";
import { DESK_PARTS, ESP32_PART, loadModule, withDependencies } from "./espruino-modules.js";
import { PEER_FORWARDER, PEER_MODULE } from "./peer-mode.js";
import { PASSPHRASE_BYTES_MAX, SSID_BYTES_MAX } from "./setting-rules.js";
import { InputError } from "../../input/input-error.js";
import { chipOf } from "../boards/chips.js";
import { type BoardProfile, NODEMCU_BOARD } from "../boards/profiles.js";

/** The settings that a user chooses. The profile gives the rest. */
export type Choices = Pick<Settings, "id" | "broker" | "prefix"> &
  Partial<Omit<Settings, "rating" | "resolutionMs" | "packetBytesMax">> & {
    rating?: Partial<Rating>;
  };

/** The clock, the modules that the app loads, and all that they need. */
export function moduleFiles(
  appModules: string[],
  isPeer: boolean,
): (StorageFile & { bytesMax: number })[] {
  const clockModules = isPeer ? ["driftlock", PEER_MODULE] : ["driftlock"];
  const modules = withDependencies([...clockModules, ...appModules]).filter(
    ({ name }) => !(isPeer && DESK_PARTS.includes(name)),
  );
  return modules.map(({ name, bytesMax }) => ({
    name,
    text: isPeer && name === "driftlock" ? PEER_FORWARDER : loadModule(name),
    bytesMax,
  }));
}

/** What the clock loads on this kind of board alone. */
export function chipFiles(profile: BoardProfile): (StorageFile & { bytesMax: number })[] {
  const parts = withDependencies(chipOf(profile).family === "ESP32" ? [ESP32_PART] : []);
  return parts.map(({ name, bytesMax }) => ({ name, text: loadModule(name), bytesMax }));
}

/** Espruino would drop the last character of the longest name or key, and so never join. */
function checkEspNetwork(
  { name }: BoardProfile,
  { ssid = "", wifiPassword = "" }: Partial<Choices>,
): void {
  if (Buffer.byteLength(ssid) >= SSID_BYTES_MAX) {
    throw new InputError(
      `Espruino on ${name} cannot join a network whose name has ${SSID_BYTES_MAX} bytes. Shorten the name.`,
    );
  }
  if (Buffer.byteLength(wifiPassword) > PASSPHRASE_BYTES_MAX) {
    throw new InputError(
      `Espruino on ${name} takes a Wi-Fi password of at most ${PASSPHRASE_BYTES_MAX} bytes. Give the passphrase, and not the key in hex.`,
    );
  }
}

export function boardSettings(
  profile: BoardProfile,
  { rating, intervalMs, config, ...choices }: Choices,
): Settings {
  if (profile.wifi === "esp" && profile.name !== NODEMCU_BOARD) checkEspNetwork(profile, choices);
  return {
    ...choices,
    rating: {
      tolerancePpm: rating?.tolerancePpm ?? profile.rating.tolerancePpm,
      stabilityPpm: rating?.stabilityPpm ?? profile.rating.stabilityPpm,
    },
    resolutionMs: profile.resolutionUs / 1000,
    intervalMs: intervalMs ?? DEFAULT_INTERVAL_MS,
    packetBytesMax: profile.packetBytesMax,
    config: config ?? {},
  };
}
