/** The bench file as it is written. Durations come out in milliseconds. */
import { z } from "zod";
import {
  BOARD_ID_PATTERN,
  BOARD_ID_RULE,
  NODES_MAX,
  PREFIX_PATTERN,
  PREFIX_RULE,
} from "../../firmware/core/limits.js";
import { DEFAULT_PREFIX } from "../../firmware/core/wire.js";
import { describeUnknown, duration, mapping, matching, oneOf } from "../../input/fields.js";
import { OWN_BROKER } from "./board-broker.js";
import { SYNC_MODES } from "../install/peer-mode.js";
import { BOARD_NAMES, describeUnknownBoard } from "../boards/profiles.js";
import {
  INTERVAL_MS_MAX,
  INTERVAL_MS_MIN,
  RATING_PPM_MAX,
  SSID_BYTES_MAX,
} from "../install/setting-rules.js";

const BOARDS_MAX = 256;
export const BAUD_MIN = 1200;
export const BAUD_MAX = 4_000_000;

const text = z.string().min(1);
const ppm = z.number().positive("Must be above 0").max(RATING_PPM_MAX);
const id = matching(new RegExp(BOARD_ID_PATTERN), BOARD_ID_RULE);

const node = mapping({
  id,
  device: text.optional(),
  baud: z.int().min(BAUD_MIN).max(BAUD_MAX).optional(),
  board: z
    .enum(BOARD_NAMES, { error: ({ input }) => describeUnknownBoard(String(input)) })
    .optional(),
  app: text.optional(),
  network: text.optional(),
  bluetooth: z.boolean().optional(),
  luacCross: text.optional(),
  rating: mapping({ tolerancePpm: ppm, stabilityPpm: ppm }).partial().optional(),
  config: z.record(z.string(), z.json()).default({}),
  neighbours: z.array(id).max(NODES_MAX).optional(),
});

const wifi = z.strictObject(
  {
    ssid: text.refine(
      (ssid) => Buffer.byteLength(ssid) <= SSID_BYTES_MAX,
      `An SSID is at most ${SSID_BYTES_MAX} bytes`,
    ),
  },
  {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `${describeUnknown("key", issue.keys[0], ["ssid"])} (the password goes in DRIFTLOCK_WIFI_PASSWORD, never in this file)`
        : undefined,
  },
);

export const benchSchema = mapping({
  format: z.literal(1, "This version of driftlock reads format 1").optional(),
  broker: text.default(OWN_BROKER),
  prefix: matching(new RegExp(PREFIX_PATTERN), PREFIX_RULE).default(DEFAULT_PREFIX),
  username: text.optional(),
  wifi: wifi.optional(),
  timezone: text.optional(),
  interval: duration(INTERVAL_MS_MIN, INTERVAL_MS_MAX).optional(),
  sync: oneOf("sync", SYNC_MODES).optional(),
  peer: mapping({ minDelay: duration(), jumpMax: duration(1000) })
    .partial()
    .optional(),
  nodes: z
    .array(node)
    .min(1, "List at least one node")
    .max(BOARDS_MAX, `A bench may have at most ${BOARDS_MAX} boards`),
});
