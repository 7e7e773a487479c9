/** A mutex's steps and states, in the terms of the paper's five rules. */
import type { MessageKind, QueuedRequest, Step } from "../../../sim/results/report/mutex/steps.js";

export const MESSAGE_NAMES: Record<MessageKind, string> = {
  request: "request",
  acknowledge: "acknowledgement",
  release: "release",
};

const AFTER_TAKING: Record<MessageKind, (lamport: number) => string> = {
  request: (lamport) => `, queues it and acknowledges with stamp ${lamport} (rule 2)`,
  acknowledge: (lamport) => `, and its clock becomes ${lamport}`,
  release: () => ", and takes that request out of its queue (rule 4)",
};

export function describeStep(step: Step, ids: string[]): string {
  return `${ids[step.member]} ${actionOf(step, ids)}`;
}

function actionOf(step: Step, ids: string[]): string {
  const { lamport } = step;
  switch (step.kind) {
    case "start":
      return `starts with an empty queue, and its clock at ${lamport}`;
    case "stop":
      return "stops, and loses its queue";
    case "forget":
      return `hears that ${ids[step.from]} has restarted, and drops any request of its last boot`;
    case "request":
      return `requests “${step.request[2]}” with stamp ${lamport}, and tells everyone (rule 1)`;
    case "enter":
      return `enters “${step.request[2]}”: ${groundsOf(step, step.request, ids)}`;
    case "release":
      return `releases “${step.request[2]}” with stamp ${lamport}, and tells everyone (rule 3)`;
    case "withdraw":
      return `gives up its request ${step.request[0]}, and sends a release with stamp ${lamport}`;
    case "take":
      return (
        `receives ${ids[step.from]}'s ${MESSAGE_NAMES[step.message]} ${step.stamp}` +
        AFTER_TAKING[step.message](lamport)
      );
  }
}

function groundsOf(step: Step, request: QueuedRequest, ids: string[]): string {
  const wanted = wantedBy(step, request, ids);
  return wanted === ""
    ? `its request ${request[0]} is first in its queue, and everyone has sent a later stamp (rule 5)`
    : `against rule 5, it has not waited for ${wanted}`;
}

/** What stands between a member's request and rule 5, if anything. */
function wantedBy(
  { queue, heard }: Step,
  [stamp, member, lock]: QueuedRequest,
  ids: string[],
): string {
  const [firstStamp, first] = queue.find((each) => each[2] === lock) ?? [stamp, member];
  const silent = ids.filter((_, other) => other !== member && heard[other] <= stamp);
  return [
    ...(first === member && firstStamp === stamp ? [] : [`${ids[first]}'s release`]),
    ...(silent.length > 0 ? [`a stamp above ${stamp} from ${silent.join(", ")}`] : []),
  ].join(" and ");
}

export function describeState(step: Step | undefined, ids: string[]): string {
  if (!step) return "Not started";
  if (step.kind === "stop") return "Off";
  const describe = (request: QueuedRequest): string => {
    const [stamp, , lock] = request;
    if (step.held.includes(stamp)) return `Holds “${lock}”`;
    const wanted = wantedBy(step, request, ids);
    return wanted === "" ? `May enter “${lock}”` : `Waits for ${wanted}`;
  };
  const own = step.queue.filter(([, owner]) => owner === step.member);
  return own.map(describe).join(". ") || "Idle";
}
