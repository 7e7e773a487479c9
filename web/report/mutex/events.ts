/** A mutex's steps as the diagram's events. Their vectors follow its own messages alone. */
import type { Vector } from "../../../firmware/core/order-api.js";
import type { MessageKind, ReportMutex, Step } from "../../../sim/results/report/mutex/steps.js";
import { formatInstant } from "../../views/format.js";
import type { DrawnEvent, Look, Stroke } from "../../views/space-time/marks.js";
import { describeStep } from "./words.js";

/** paper.css draws the same in the legend. */
const STROKES: Record<MessageKind, Stroke> = {
  request: { colour: "request", widthPx: 1.75 },
  acknowledge: { colour: "muted", dashes: [1.5, 2.5], widthPx: 1.25 },
  release: { colour: "good", dashes: [7, 3], widthPx: 1.75 },
};
/** True time has one era. */
const ERA = 1;

export function eventsOf({ ids, steps }: ReportMutex): DrawnEvent[] {
  const bySerial = new Map<number | undefined, DrawnEvent>();
  const lastByMember = new Map<number, DrawnEvent>();
  const events = steps.items.map((step) => {
    const { member, atMs } = step;
    const node = ids[member];
    const last = lastByMember.get(member)?.stamp;
    const sent = step.kind === "take" ? bySerial.get(step.sentIn)?.stamp : undefined;
    const vector: Vector = {};
    for (const id of ids) {
      vector[id] = Math.max(last?.vector[id] ?? 0, sent?.vector[id] ?? 0) + Number(id === node);
    }
    // A step that takes no stamp of its own, such as an entry, lies between two that do.
    const hasStamp = last === undefined || Math.floor(last.lamport) !== step.lamport;
    const lamport = hasStamp ? step.lamport : (last.lamport + step.lamport + 1) / 2;
    const description = `${describeStep(step, ids)} · ${formatInstant(atMs)}`;
    const event: DrawnEvent = {
      kind: step.kind === "take" ? "receive" : "local",
      label: null,
      stamp: { node, lamport, vector, earliest: atMs, latest: atMs, era: ERA },
      send: sent,
      look: { description, ...lookOf(step) },
    };
    bySerial.set(step.serial, event);
    lastByMember.set(member, event);
    return event;
  });
  steps.items.forEach((step, at) => {
    const { look } = events[at];
    if (look && step.kind === "enter") {
      look.bar = { colour: "warning", until: events[exitOf(steps.items, at, step.request[0])] };
    }
  });
  return events;
}

/** The place of the step that ends the stay which begins at `entered`, or -1. */
function exitOf(steps: Step[], entered: number, stamp: number): number {
  const { member } = steps[entered];
  return steps.findIndex(
    (step, at) => at > entered && step.member === member && !step.held.includes(stamp),
  );
}

function lookOf(step: Step): Omit<Look, "description"> {
  const { kind, lamport } = step;
  switch (kind) {
    case "take":
      return {
        text: `${lamport}`,
        colour: STROKES[step.message].colour,
        arrow: STROKES[step.message],
      };
    case "request":
    case "release":
      return { text: `${kind} ${lamport}`, colour: STROKES[kind].colour, shape: "dot" };
    case "withdraw":
      return { text: `give up ${lamport}`, colour: STROKES.release.colour, shape: "cross" };
    case "enter":
      return { text: "enter", colour: "warning", shape: "diamond" };
    case "start":
      return { text: `start ${lamport}`, colour: "text", shape: "dot" };
    case "stop":
      return { text: "off", colour: "bad", shape: "cross" };
    case "forget":
      return { text: "forget", colour: "bad" };
  }
}
