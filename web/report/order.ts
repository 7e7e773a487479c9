/** The run's stamped events: the diagram, its exports, and what came through wires. */
import "./paper.css";
import type { StampedEvent } from "../../gateway/services/events/event.js";
import { EXPORT_FORMATS, type ExportFormat } from "../../gateway/services/events/export.js";
import type { ReportOrder } from "../../sim/results/report/order-recorder.js";
import { element } from "../views/dom.js";
import { formatCount, formatElapsed } from "../views/format.js";
import { SpaceTimeDiagram } from "../views/space-time/diagram.js";
import { timeSince } from "../views/space-time/time-scale.js";
import { button, type Content, note, section } from "./parts.js";
import type { Section } from "./run-view.js";
import { Stepper } from "./stepper.js";
import { type Anomaly, drawWires, WIRE_MARK } from "./wires.js";

const WIRES_NOTE =
  `A dashed arrow from an event marked ${WIRE_MARK} is a wire, and is red if some stamp puts the ` +
  "effect first. The causal past and future of a pick, and the exports, leave wires out.";
/** Room for a wire's slope and the texts at its ends. */
const WIRED_LANE_HEIGHT_PX = 80;

export const orderSection: Section = ({ run: { order, startMs } }) => {
  if (!order) return undefined;
  const { items } = order.events;
  const events = items.map(({ event }) => event);
  const hasWires = items.some(({ crossings }) => crossings);
  const refusal = Object.assign(note(""), { role: "alert" });
  const diagram = new SpaceTimeDiagram({
    startMs,
    laneHeightPx: hasWires ? WIRED_LANE_HEIGHT_PX : undefined,
    actions: Object.values(EXPORT_FORMATS).map((format) => exportButton(format, events, refusal)),
  });
  const drawn = events.map((event) => ({ ...event }));
  // Events are placed in Lamport order, and a wire can run against it, so they are placed first.
  diagram.setEvents(drawn);
  const anomalies = drawWires(items, drawn, timeSince(startMs).format);
  diagram.setEvents(drawn);
  const [controls, sentence] = anomalies.length > 0 ? tourOf(anomalies, diagram) : ["", ""];
  const notes = [refusal, extentOf(order), hasWires ? note(WIRES_NOTE) : ""];
  return section("order", "Order of events", controls, sentence, diagram.element, ...notes);
};

function tourOf(anomalies: Anomaly[], diagram: SpaceTimeDiagram): Content[] {
  const caption = Object.assign(element("p", "caption"), { ariaLive: "polite" });
  const stepper = new Stepper("Anomaly", anomalies.length, (index) => {
    const { cause, effect, axis, sentence } = anomalies[index];
    caption.textContent = sentence;
    diagram.show({ events: [cause, effect], axis });
    diagram.pickEvents([cause, effect]);
  });
  stepper.stepTo(
    Math.max(
      anomalies.findIndex(({ isReversed }) => isReversed),
      0,
    ),
  );
  return [element("div", "toolbar", stepper.element), caption];
}

function exportButton(format: ExportFormat, events: StampedEvent[], refusal: Element): HTMLElement {
  const save = (): void => {
    try {
      const href = URL.createObjectURL(new Blob([...format.pieces(events)], { type: format.type }));
      Object.assign(element("a", ""), { href, download: format.fileName }).click();
      URL.revokeObjectURL(href);
    } catch (error) {
      refusal.textContent = (error as Error).message;
    }
  };
  return Object.assign(button(`↓ ${format.title}`, save), {
    ariaLabel: `Export as ${format.title}`,
  });
}

function extentOf({ events: { items, total }, endsAtBreach }: ReportOrder): Content {
  if (items.length === total) return "";
  const which = endsAtBreach ? "up to the first breach of causality" : "up to the end of the run";
  return note(
    `The diagram and its exports hold ${formatCount(items.length)} of ${formatCount(total)} ` +
      `events: those from ${formatElapsed(items[0]?.atMs ?? 0)} ${which}.`,
  );
}
