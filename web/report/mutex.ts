/** Lamport's mutual exclusion: its messages in the diagram, and the queues at the picked step. */
import "./paper.css";
import type { ReportMutex } from "../../sim/results/report/mutex/steps.js";
import { element } from "../views/dom.js";
import { formatCount, formatInstant } from "../views/format.js";
import { key } from "../views/labels.js";
import { SpaceTimeDiagram } from "../views/space-time/diagram.js";
import { type Content, leftOut, note, section } from "./parts.js";
import type { RunView, Section } from "./run-view.js";
import { Stepper } from "./stepper.js";
import { eventsOf } from "./mutex/events.js";
import { clearest, contentions, type Opening, openingAt } from "./mutex/opening.js";
import { queuesAfter } from "./mutex/queues.js";

const KEYS = {
  request: "Request",
  acknowledge: "Acknowledgement",
  release: "Release",
  critical: "Critical section",
};
const HELP =
  "Numbers are Lamport times, and a queue lists stamp:member, first in line first. An arrow ends " +
  "where a message was taken in, so lost copies and repeats have none.";
const LANE_HEIGHT_PX = 84;
const STEP_PX_MIN = 30;

export const mutexSection: Section = (view) => {
  const { mutexes } = view.run.parts;
  if (!mutexes) return undefined;
  const legend = element("div", "legend", ...Object.entries(KEYS).map((entry) => key(...entry)));
  const parts = mutexes.items.flatMap((mutex) => showMutex(mutex, view));
  const notes = [note(HELP), leftOut(mutexes, "mutexes")];
  return section("mutex", "Mutual exclusion", legend, ...parts, ...notes);
};

function showMutex(mutex: ReportMutex, view: RunView): Content[] {
  const {
    name,
    ids,
    steps: { items: steps, total },
  } = mutex;
  if (steps.length === 0) return [];
  const events = eventsOf(mutex);
  const caption = element("p", "caption");
  const members = element("div", "members");
  const stepper = new Stepper("Step", steps.length, (place) => diagram.pickEvents([events[place]]));
  const diagram = new SpaceTimeDiagram({
    startMs: 0,
    hasTrueTime: true,
    laneHeightPx: LANE_HEIGHT_PX,
    onPick(picks) {
      const place = events.indexOf(picks[picks.length - 1]);
      members.replaceChildren(...(place < 0 ? [] : queuesAfter(mutex, place)));
      caption.textContent =
        place < 0
          ? "Pick an event to see the queues."
          : `The queues at ${formatInstant(steps[place].atMs)}, just after ${"AB"[picks.length - 1]}`;
      if (place >= 0) stepper.standAt(place);
    },
  });
  diagram.setEvents(events);
  diagram.element.append(element("div", "queues", caption, members));

  const open = ({ first, last, pick }: Opening): void => {
    diagram.show({
      events: events.slice(first, last + 1),
      axis: "lamport",
      stepPxMin: STEP_PX_MIN,
    });
    diagram.pickEvents([events[pick]]);
  };
  const contended = contentions(steps);
  const tour = new Stepper("Contention", contended.length, (index) => open(contended[index]));
  tour.element.hidden = contended.length === 0;
  tour.stepTo(clearest(steps, contended));
  const failure = view.run.failures.find(({ nodes }) => nodes.some((id) => ids.includes(id)));
  if (failure) open(openingAt(steps, failure.atMs));
  else if (contended.length === 0) open({ first: 0, last: steps.length - 1, pick: 0 });
  view.on("focus", (id, atMs) => {
    if (atMs !== undefined && id !== undefined && ids.includes(id)) open(openingAt(steps, atMs));
  });

  const bar = element(
    "div",
    "toolbar mutex-bar",
    element("h3", "", name),
    tour.element,
    stepper.element,
  );
  const [from, to] = [steps[0], steps[steps.length - 1]].map(({ atMs }) =>
    formatInstant(atMs, 1000),
  );
  const extent = `This file holds ${formatCount(steps.length)} of ${formatCount(total)} steps: those from ${from} to ${to}.`;
  return [bar, diagram.element, steps.length < total ? note(extent) : ""];
}
