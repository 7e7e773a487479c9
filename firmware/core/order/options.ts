/** The options of order's calls. A misspelt one must not pass for none. */
import type { PublishOptions } from "../api.js";
import type { ClockLink } from "../clock.js";
import type { StampedPublishOptions } from "../order-api.js";

/** A host's stamp may be put on the raw clock a little late. */
const AT_SLACK_MS = 1;

/**
 * Throws for a name that is not in `known`, after a space and before a comma, and for an `at` still to come. Returns
 * the options that are the clock's, if there are any, since a board loads a part for those.
 * The clock also takes a callback in their place.
 */
export function checkOptions(
  clock: Pick<ClockLink, "readRawMs">,
  given: unknown,
  known: string,
): PublishOptions | undefined {
  if (typeof given === "function" && known.indexOf("qos") > 0) return given as never;
  if (typeof given !== "object") throw `driftlock: bad option ${given}`;
  const options = (given ?? {}) as StampedPublishOptions;
  for (const name in options) {
    if (known.indexOf(` ${name},`) < 0) throw `driftlock: bad option ${name}`;
  }
  const at = options.at;
  const isPast = typeof at === "number" && clock.readRawMs(at) < clock.readRawMs() + AT_SLACK_MS;
  if (at !== undefined && !(isPast && at > -Infinity)) {
    throw "driftlock: bad option at: not a past time of the local clock";
  }
  if (options.qos === undefined && options.retain === undefined) return;
  return { qos: options.qos, retain: options.retain };
}
