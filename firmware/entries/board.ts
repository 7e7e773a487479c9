/**
 * `driftlock/board`, for editors and type checkers. Building an app replaces the import with the
 * board's own `require("driftlock")`, so this code runs only when it is imported by mistake.
 */
import type { Clock, Settings } from "../core/api.js";

export type {
  AtOptions,
  Bounds,
  Cancel,
  Clock,
  MessageHandler,
  Payload,
  Published,
  PublishOptions,
  Rating,
  Settings,
  Status,
} from "../core/api.js";

/** Connects with the stored settings. `overrides` replaces any of them. */
export const connect: (overrides?: Partial<Settings>) => Clock = () => {
  throw new Error('driftlock/board runs on a board. Use "driftlock build" or "driftlock sim".');
};
