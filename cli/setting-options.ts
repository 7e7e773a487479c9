/** The options of `build` and `flash` that become a board's settings. */
import { type Command, InvalidArgumentError } from "commander";
import { parseBoardBrokerUrl } from "../input/broker-url.js";
import { OWN_BROKER } from "../toolchain/bench/board-broker.js";
import { formatDuration } from "../input/duration.js";
import {
  INTERVAL_MS_MAX,
  INTERVAL_MS_MIN,
  RATING_PPM_MAX,
  SSID_BYTES_MAX,
} from "../toolchain/install/setting-rules.js";
import { boardZone } from "../toolchain/install/zone.js";
import { dataOption, durationOption, parseNonEmpty, prefixOption } from "./options.js";
import { addPeerOptions, type PeerOptions } from "./peer-options.js";

export interface SettingOptions extends PeerOptions {
  broker: string;
  ssid?: string;
  username?: string;
  interval?: number;
  /** As a board's settings hold it. */
  timezone?: string;
  tolerancePpm?: number;
  stabilityPpm?: number;
  data: string;
  prefix: string;
}

export function addSettingOptions(command: Command): void {
  command
    .option(
      "--broker <url>",
      "mqtt://HOST:PORT; for loopback, a board is given this machine's address",
      parseBoardBrokerUrl,
      OWN_BROKER,
    )
    .option("--ssid <name>", "join this Wi-Fi network, with DRIFTLOCK_WIFI_PASSWORD", parseSsid)
    .option(
      "--username <name>",
      "for an outside broker, with DRIFTLOCK_MQTT_PASSWORD",
      parseNonEmpty,
    )
    .addOption(
      durationOption("--interval", "mean time between sync requests (default: 16s)", {
        least: formatDuration(INTERVAL_MS_MIN),
        most: formatDuration(INTERVAL_MS_MAX),
      }),
    )
    .option(
      "--timezone <name>",
      "of Date and the calendar, such as Europe/Berlin (default: UTC)",
      (name) => boardZone(name, Date.now()),
    )
    .option("--tolerance-ppm <ppm>", "the most that the rate differs from nominal", parsePpm)
    .option("--stability-ppm <ppm>", "the most that the rate differs between two moments", parsePpm)
    .addOption(dataOption())
    .addOption(prefixOption());
  addPeerOptions(command);
}

function parseSsid(text: string): string {
  if (Buffer.byteLength(parseNonEmpty(text)) > SSID_BYTES_MAX) {
    throw new InvalidArgumentError(`An SSID is at most ${SSID_BYTES_MAX} bytes.`);
  }
  return text;
}

function parsePpm(text: string): number {
  const ppm = Number(text);
  if (!(ppm > 0 && ppm <= RATING_PPM_MAX)) {
    throw new InvalidArgumentError(`It is a number above 0 and up to ${RATING_PPM_MAX}.`);
  }
  return ppm;
}
