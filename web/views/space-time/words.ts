/** What the diagram says of one event, and of two. */
import { compare } from "../../../firmware/core/order/compare.js";
import { compareAcrossEras } from "../../../firmware/core/order/eras.js";
import type { Handover } from "../../../firmware/core/order/wire.js";
import type { Stamp } from "../../../firmware/core/order-api.js";
import { formatBound, formatMs } from "../format.js";
import type { DrawnEvent } from "./marks.js";

const BY_VECTORS = {
  before: "A happened before B, so it could have caused B.",
  after: "B happened before A, so it could have caused A.",
  concurrent: "A and B are concurrent: their stamps show no chain of messages between them.",
  equal: "A and B are the same event.",
};

export function relationByVectors(a: Stamp, b: Stamp): string {
  return BY_VECTORS[compare(a, b)];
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

export function describeEvent(
  { kind, label, stamp, send, look }: DrawnEvent,
  formatTime: (timeMs: number) => string,
): string {
  if (look) return look.description;
  const quoted = label === null ? undefined : `“${label}”`;
  const action = {
    local: `noted ${quoted ?? "an event"}`,
    send: `sent ${quoted ?? "a message"}`,
    receive: `${quoted ? `received ${quoted}` : "observed a stamp"} from ${send?.node}`,
  }[kind];
  const { node, lamport, earliest, latest } = stamp;
  const time =
    earliest === undefined || latest === undefined
      ? "no time"
      : `${formatTime((earliest + latest) / 2)} ${formatBound((latest - earliest) / 2)}`;
  return `${node} ${action} · Lamport ${lamport} · ${time}`;
}
