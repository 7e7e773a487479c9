import * as z from "zod/mini";
import type { Rating, Settings } from "../core/api.js";
import { BOARD_ID_PATTERN, BOARD_ID_RULE, PREFIX_PATTERN, PREFIX_RULE } from "../core/limits.js";
import { DEFAULT_INTERVAL_MS, DEFAULT_PREFIX } from "../core/wire.js";
import { type Address, parseAddresses } from "./addresses.js";
import { isKnownZone } from "./host-zone.js";
import type { Platform, Store } from "./platform.js";

export interface ClientSettings
  extends Partial<Omit<Settings, "id" | "broker" | "ssid" | "wifiPassword" | "zone">> {
  id: string;
  /** `mqtt://`, `mqtts://`, `ws://` or `wss://`. A browser has only the last two. A list is one cluster's nodes. */
  broker: string | string[];
  /** The calendar's zone, such as `Europe/Berlin`. The default is UTC. */
  timezone?: string;
  /** Where Node keeps the default store. */
  dataDir?: string;
  /** Replaces the default store. */
  store?: Store;
  /** Takes what a handler throws. By default it is thrown again, as an uncaught error. */
  onError?: (error: unknown) => void;
}

/** Its `broker` is the first address, as it was given. */
export type FullSettings = Omit<ClientSettings, "broker"> &
  Settings &
  Required<Pick<ClientSettings, "onError">> & { addresses: Address[] };

/** NTP may steer this host and the gateway's by 500 ppm each, either way, and change its mind. */
const CLIENT_RATING: Rating = { tolerancePpm: 1200, stabilityPpm: 2400 };

/** The gateway closes a connection for a longer packet. */
const PACKET_BYTES_MAX = 256 * 1024;

const positive = z.number("must be a number").check(z.positive("must be positive"));
const text = z.string("must be text").check(z.minLength(1, "cannot be empty"));
const callable = z.custom((value) => typeof value === "function", "must be a function");

const SCHEMA = z.strictObject(
  {
    id: text.check(z.regex(new RegExp(BOARD_ID_PATTERN), `must be ${BOARD_ID_RULE}`)),
    broker: z.union([text, z.array(text)], "must be an address, or a list of them"),
    username: z.optional(text),
    password: z.optional(text),
    prefix: z.optional(text.check(z.regex(new RegExp(PREFIX_PATTERN), `must be ${PREFIX_RULE}`))),
    rating: z.optional(
      z.object({
        tolerancePpm: positive.check(z.lt(1e6, "must be under 1e6")),
        stabilityPpm: positive,
      }),
    ),
    resolutionMs: z.optional(positive),
    intervalMs: z.optional(positive),
    packetBytesMax: z.optional(positive),
    config: z.optional(z.looseObject({}, "must be an object")),
    timezone: z.optional(text.check(z.refine(isKnownZone, "must be a zone such as Europe/Berlin"))),
    dataDir: z.optional(text),
    store: z.optional(z.object({ load: callable, save: callable }, "must be an object")),
    onError: z.optional(callable),
  },
  {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? `have no key ${issue.keys}` : "are missing",
  },
);

/** Throws a TypeError that names the setting. It never repeats a value, which may be a secret. */
export function completeSettings(given: ClientSettings, platform: Platform): FullSettings {
  const issue = SCHEMA.safeParse(given).error?.issues[0];
  if (issue)
    throw new TypeError(`driftlock: ${issue.path.join(".") || "settings"} ${issue.message}`);
  const brokers = [given.broker].flat();
  return {
    ...given,
    addresses: parseAddresses(brokers, platform.schemes),
    broker: brokers[0],
    prefix: given.prefix ?? DEFAULT_PREFIX,
    rating: given.rating ?? CLIENT_RATING,
    resolutionMs: given.resolutionMs ?? platform.resolutionMs,
    intervalMs: given.intervalMs ?? DEFAULT_INTERVAL_MS,
    packetBytesMax: given.packetBytesMax ?? PACKET_BYTES_MAX,
    config: given.config ?? {},
    onError: given.onError ?? throwLater,
  };
}

function throwLater(error: unknown): void {
  queueMicrotask(() => {
    throw error;
  });
}
