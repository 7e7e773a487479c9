/** What the diagram says of one event, and of two. */
import { compareAcrossEras } from "../../../firmware/core/order/eras.js";
import type { Handover } from "../../../firmware/core/order/wire.js";
import type { Stamp } from "../../../firmware/core/order-api.js";
import type { Break, StampedEvent } from "../../../gateway/services/events/event.js";
import { type Relation, relationsTo } from "../../../gateway/services/events/graph.js";
import { formatBound, formatCount, formatMs } from "../format.js";
import type { DrawnEvent } from "./marks.js";

/** By how B stands to A. */
const BY_MESSAGES: Record<Relation, string> = {
  after: "A happened before B, so it could have caused B.",
  before: "B happened before A, so it could have caused A.",
  concurrent: "A and B are concurrent: the reported events show no chain of messages between them.",
  equal: "A and B are the same event.",
};

export function relationByMessages(a: StampedEvent, b: StampedEvent, relation: Relation): string {
  if (relationsTo(a)(b) === relation) return BY_MESSAGES[relation];
  return `${BY_MESSAGES[relation]} Their two stamps alone do not show it: a board on the way rebooted, or forgot an id.`;
}

/** A few words for the canvas. */
export function nameBreak({ reboot, missing }: Break): string {
  const lost = missing > 0 ? [`${formatCount(missing)} missing`] : [];
  if (reboot === "perhaps") return `reboot, or ${lost[0]}`;
  return [...(reboot === "yes" ? ["reboot"] : []), ...lost].join(", ");
}

export function describeAction({ kind, label, send }: StampedEvent): string {
  const quoted = label === null ? undefined : `“${label}”`;
  return {
    local: `noted ${quoted ?? "an event"}`,
    send: `sent ${quoted ?? "a message"}`,
    receive: `${quoted ? `received ${quoted}` : "observed a stamp"} from ${send?.node}`,
  }[kind];
}

export function relationByTime(a: Stamp, b: Stamp, handovers: Handover[]): string {
  const order = compareAcrossEras(a, b, handovers);
  if (order !== "unknown") {
    const [first, second, name] = order === "before" ? [a, b, "A"] : [b, a, "B"];
    if (a.era !== b.era) {
      return `${name} certainly came first: it is of era ${first.era}, and the other of era ${second.era}.`;
    }
    const gapMs = Number(second.earliest) - Number(first.latest);
    return `${name} certainly came first: their bounds are ${formatMs(gapMs)} apart.`;
  }
  if (a.era === undefined || b.era === undefined) {
    const which = a.era === b.era ? "neither has" : `${a.era === undefined ? "A" : "B"} has no`;
    return `Unknown: ${which} time.`;
  }
  return a.era === b.era
    ? "Unknown: their bounds overlap."
    : "Unknown: their times are from different eras, which cannot be matched closely enough.";
}

export function describeEvent(event: DrawnEvent, formatTime: (timeMs: number) => string): string {
  const { stamp, look } = event;
  if (look) return look.description;
  const { node, lamport, earliest, latest } = stamp;
  const time =
    earliest === undefined || latest === undefined
      ? "no time"
      : `${formatTime((earliest + latest) / 2)} ${formatBound((latest - earliest) / 2)}`;
  return `${node} ${describeAction(event)} · Lamport ${lamport} · ${time}`;
}
