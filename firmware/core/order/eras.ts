/**
 * Orders stamps of different eras, by carrying the older one's bounds into the newer one's era.
 *
 * An era's time is a rising function of real time, and runs on before and after the era was served.
 * A stamp's bounds hold on that function wherever the stamp lies: in holdover after the era's end,
 * or at an edge from before its start. So an era's number alone proves nothing.
 *
 * A handover from era A to era B states three facts.
 *
 * 1. A read `end` no later than B read `start`.
 * 2. On A's clock, at most `gap` passed between those two moments. This may be unknown.
 * 3. Neither clock runs more than `ratio` times as fast as the other.
 *
 * Take an event at which A read x. When B read `start`, A read between `end` and `end + gap`, so the
 * event came d later, with x - end - gap <= d <= x - end. In that time B moved by between d / ratio and
 * d * ratio, whichever sign d has. Both rise with d, so `latest` gives the most that B can have read,
 * and `earliest` the least. These are true bounds in B, and the step repeats for each later handover.
 * An era that no handover leads from or to is never reached, and its stamps stay unknown.
 *
 * No date is compared with another era's, so it does not matter which way the date moved. An event
 * before `end` is carried to before `start`, and so precedes whatever came after B began.
 */
import type { Bounds } from "../api.js";
import type { ClockLink } from "../clock.js";
import type { Order, Stamp } from "../order-api.js";
import { PROTOCOL } from "../port.js";
import { ERAS_TOPIC, FORMAT_FIELD, NO_ERA, WIRE_FORMAT } from "../wire.js";
import { compareTime } from "./compare.js";
import type { OrderPort } from "./port.js";
import {
  ERAS_HANDOVERS,
  HANDOVER_END_MS,
  HANDOVER_FROM_ERA,
  HANDOVER_GAP_MS,
  HANDOVER_RATES_PPM,
  HANDOVER_START_MS,
  HANDOVER_TO_ERA,
  type Handover,
} from "./wire.js";

type Verdict = ReturnType<Order["compareTime"]>;

/** `end` and `start` are each rounded by up to half a millisecond, and a ratio is at most 2. */
const ROUNDING_MS = 2;

/** The stamp's bounds in the newest era, up to `era`, that the handovers lead to. */
function carry(stamp: Stamp, era: number | undefined, handovers: Handover[]): Stamp {
  const bounds = { earliest: stamp.earliest, latest: stamp.latest, era: stamp.era } as Bounds;
  for (const handover of handovers) {
    if (
      handover[HANDOVER_FROM_ERA] === bounds.era &&
      handover[HANDOVER_TO_ERA] <= (era ?? NO_ERA)
    ) {
      const ratio = 1 + handover[HANDOVER_RATES_PPM] / 1e6;
      const leastMs =
        bounds.earliest - handover[HANDOVER_END_MS] - (handover[HANDOVER_GAP_MS] ?? Infinity);
      const mostMs = bounds.latest - handover[HANDOVER_END_MS];
      const startMs = handover[HANDOVER_START_MS];
      bounds.earliest = startMs + Math.min(leastMs * ratio, leastMs / ratio) - ROUNDING_MS;
      bounds.latest = startMs + Math.max(mostMs * ratio, mostMs / ratio) + ROUNDING_MS;
      bounds.era = handover[HANDOVER_TO_ERA];
    }
  }
  return bounds as Stamp;
}

/** `handovers` are oldest first. */
export function compareAcrossEras(a: Stamp, b: Stamp, handovers: Handover[]): Verdict {
  return compareTime(carry(a, b.era, handovers), carry(b, a.era, handovers));
}

/** A `compareTime` that knows the gateway's handovers. They are kept as text, which is smaller. */
export function followEras(
  clock: Pick<ClockLink, "prefix" | "subscribe">,
  fromJson: OrderPort["fromJson"],
): Order["compareTime"] {
  let published = "";
  clock.subscribe(
    clock.prefix + ERAS_TOPIC,
    (text) => {
      published = text;
    },
    PROTOCOL,
  );
  return (a, b) => {
    const message = fromJson(a.era === b.era ? "" : published) as unknown[];
    return message[FORMAT_FIELD] === WIRE_FORMAT
      ? compareAcrossEras(a, b, message[ERAS_HANDOVERS] as Handover[])
      : compareTime(a, b);
  };
}
