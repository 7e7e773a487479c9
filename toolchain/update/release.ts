/** What a bench wants of one board, and the parts of it that no update may change. */
import { crc32 } from "node:zlib";
import type { Settings } from "../../firmware/core/api.js";
import type { BoardBroker } from "../bench/board-broker.js";
import type { Bench, BenchNode } from "../bench/types.js";
import type { BoardProfile } from "../boards/profiles.js";
import { isThisMachine } from "../../input/broker-url.js";
import { FlashFailure } from "../flash/console/failure.js";
import { settingsFor } from "../flash/console/job-settings.js";
import type { Build } from "../install/build-id.js";
import type { Plan } from "./conversation.js";
import { type Inventory, tagOf } from "./messages.js";

/** One board's share of a bench. */
export interface UpdateTarget {
  bench: Bench;
  node: BenchNode;
  /** For an app with no bench file, which says nothing of the board's settings or network. */
  keepsSettings: boolean;
  /** Only to tell whether the board has them. Each is undefined if it was not given. */
  wifiPassword?: string;
  mqttPassword?: string;
  boardBroker: BoardBroker;
}

export interface Release {
  build: Build;
  /** What this board lacks. It throws a `FlashFailure` for one that cannot take the update. */
  planFor(inventory: Inventory, key: string): Plan;
}

/** As `flash` makes them, but with nothing of the way to the broker. */
export function settingsOf({ bench, node }: UpdateTarget, profile: BoardProfile): Settings {
  const job = { bench, node, brokerFor: () => "", login: () => ({}) };
  return settingsFor(job, profile, { isPeer: false, joinsWifi: false });
}

export function needsFlash(what: string): FlashFailure {
  return new FlashFailure(
    `${what}, which an update cannot change.`,
    "Run `driftlock flash` for this board.",
  );
}

/** The way to the broker is never updated: a mistake in it would cut the board off, and it has secrets. */
export function checkLink(
  { bench, node, wifiPassword, mqttPassword, boardBroker }: UpdateTarget,
  { broker, ssidCrc, wifiTag, usernameTag, passwordTag }: Inventory,
  {
    profile,
    key,
    joinsWifi,
    checksumOf = crc32,
  }: { profile: BoardProfile; key: string; joinsWifi: boolean } & Pick<Plan, "checksumOf">,
): void {
  // A board that answers has reached this machine, by whichever of its addresses.
  const wanted = isThisMachine(bench.broker) ? broker : boardBroker(profile, node.device).broker;
  if (broker !== wanted) throw needsFlash(`The board's broker is ${broker} and not ${wanted}`);
  const username = bench.username ?? node.id;
  if (usernameTag !== tagOf(key, username))
    throw needsFlash(`The board's login is not "${username}"`);
  // An issued password changes only with the board's key.
  if (bench.username !== undefined && passwordTag !== tagOf(key, mqttPassword ?? "")) {
    throw needsFlash("The board's MQTT password is not DRIFTLOCK_MQTT_PASSWORD");
  }
  if (!joinsWifi || !bench.wifi) return;
  const { ssid } = bench.wifi;
  if (ssidCrc !== checksumOf(Buffer.from(ssid))) {
    throw needsFlash(`The board's Wi-Fi network is not "${ssid}"`);
  }
  if (wifiPassword !== undefined && wifiTag !== tagOf(key, wifiPassword)) {
    throw needsFlash("The board's Wi-Fi password is not DRIFTLOCK_WIFI_PASSWORD");
  }
}
