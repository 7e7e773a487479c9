/** Every member's queue just after one step. */
import type { QueuedRequest, ReportMutex, Step } from "../../../sim/results/report/mutex/steps.js";
import { element } from "../../views/dom.js";
import { describeState } from "./words.js";

export function queuesAfter({ ids, steps, earlier }: ReportMutex, place: number): HTMLElement[] {
  const past = [...earlier, ...steps.items.slice(0, place + 1)];
  const locks = new Set(steps.items.flatMap(({ queue }) => queue.map(([, , lock]) => lock)));
  const entry = (step: Step, [stamp, member, lock]: QueuedRequest): HTMLElement => {
    const item = element("li", "", `${stamp}:${ids[member]}${locks.size > 1 ? ` ${lock}` : ""}`);
    item.classList.toggle("own", member === step.member);
    item.classList.toggle("held", member === step.member && step.held.includes(stamp));
    return item;
  };
  return ids.map((id, member) => {
    const step = past.findLast((each) => each.member === member);
    const card = element(
      "div",
      "member",
      element("h3", "", id),
      element("p", "", describeState(step, ids)),
    );
    card.classList.toggle("acting", step === past.at(-1));
    if (!step || step.kind === "stop") return card;
    const heard = ids.flatMap((other, at) =>
      at === member ? [] : `${other} ${step.heard[at] || "–"}`,
    );
    const queue = element("ol", "queue", ...step.queue.map((request) => entry(step, request)));
    queue.ariaLabel = `Queue of ${id}`;
    card.append(
      queue,
      element("p", "muted", `Clock ${step.lamport} · last heard ${heard.join(", ")}`),
    );
    return card;
  });
}
