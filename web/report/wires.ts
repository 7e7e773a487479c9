/** What came through wires, as arrows in the diagram and in words. */
import { keyOf } from "../../gateway/services/events/event.js";
import type { StampKind, Verdict } from "../../sim/checks/order/anomalies.js";
import type { Crossing } from "../../sim/checks/order/record.js";
import type { ReportEvent } from "../../sim/results/report/order-recorder.js";
import { formatCount, formatInstant, formatMs } from "../views/format.js";
import type { Axis, DrawnEvent } from "../views/space-time/marks.js";
import { describeEvent } from "../views/space-time/words.js";

export const WIRE_MARK = "↯";

export interface Anomaly {
  cause: DrawnEvent;
  effect: DrawnEvent;
  /** The layout that shows it. */
  axis: Axis;
  /** Some stamp puts the effect first, and does not merely fail to order the two. */
  isReversed: boolean;
  sentence: string;
}

const FINDINGS: Record<StampKind, Partial<Record<Verdict, string>>> = {
  lamport: {
    right: "Lamport order happens to be right.",
    wrong: "Lamport order puts the effect before its cause, since no stamp travels on a wire.",
  },
  vector: {
    wrong: "Vectors put the effect first.",
    unknown: "Vectors call the two concurrent.",
  },
  physical: {
    right: "Physical bounds order them rightly.",
    wrong: "Physical bounds put the effect first.",
    unknown: "Physical bounds cannot tell.",
  },
  hybrid: { wrong: "Hybrid stamps put the effect first." },
  now: { wrong: "now() puts the effect first." },
};

/** Makes each wire an arrow among `drawn`, which are the events of `items`. */
export function drawWires(
  items: ReportEvent[],
  drawn: DrawnEvent[],
  formatTime: (timeMs: number) => string,
): Anomaly[] {
  const placeByKey = new Map(items.map(({ event }, at) => [keyOf(event.stamp), at]));
  const dress = (at: number, prefix: string, suffix: string): void => {
    const { event } = items[at];
    drawn[at].look = {
      ...drawn[at].look,
      description: describeEvent(event, formatTime) + suffix,
      text: `${prefix}${event.label ?? "event"} · ${formatCount(event.stamp.lamport)}`,
    };
  };
  return items.flatMap(({ event, crossings = [] }, at) =>
    crossings.flatMap((crossing, index) => {
      const causeAt = placeByKey.get(keyOf(crossing.cause));
      const { verdicts, wire } = crossing;
      const isReversed = Object.values(verdicts).includes("wrong");
      dress(at, "", ` · through the wire ${wire}`);
      // An event has one arrow, and a message's comes first.
      if (index === 0 && event.kind !== "receive") {
        const arrow = { colour: isReversed ? "bad" : "muted", dashes: [7, 3], widthPx: 2 };
        const look = { ...drawn[at].look, arrow };
        Object.assign(drawn[at], { kind: "receive", send: crossing.cause, look });
      }
      if (causeAt === undefined) return [];
      dress(causeAt, `${WIRE_MARK} `, ` · then the wire ${wire}`);
      if (Object.values(verdicts).every((verdict) => verdict === "right")) return [];
      return {
        cause: drawn[causeAt],
        effect: drawn[at],
        axis: verdicts.lamport === "wrong" ? "lamport" : "time",
        isReversed,
        sentence: describeAnomaly(items[causeAt], items[at], crossing),
      } satisfies Anomaly;
    }),
  );
}

function describeAnomaly(cause: ReportEvent, effect: ReportEvent, crossing: Crossing): string {
  const stamped = ({ event: { label, stamp } }: ReportEvent): string =>
    `${stamp.node} stamped ${label === null ? "an event" : `“${label}”`} ` +
    `with Lamport time ${formatCount(stamp.lamport)}`;
  const findings = Object.entries(FINDINGS).flatMap(
    ([kind, texts]) => texts[crossing.verdicts[kind as StampKind]] ?? [],
  );
  return [
    `At ${formatInstant(cause.atMs)} ${stamped(cause)}, then signalled on ${crossing.wire}.`,
    `${formatMs(effect.atMs - cause.atMs)} after that stamp, ${stamped(effect)}.`,
    ...findings,
  ].join(" ");
}
