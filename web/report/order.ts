/** The run's stamped events: the diagram, its exports, and what came through wires. */
import { keyOf, type StampedEvent } from "../../gateway/services/events/event.js";
import { EXPORT_FORMATS, type ExportFormat } from "../../gateway/services/events/export.js";
import type { ReportEvent, ReportOrder } from "../../sim/results/report/order-recorder.js";
import { element } from "../views/dom.js";
import { formatCount, formatElapsed } from "../views/format.js";
import { SpaceTimeDiagram } from "../views/space-time/diagram.js";
import { button, type Content, note, section } from "./parts.js";
import type { Section } from "./run-view.js";

const WIRE_MARK = "↯";
const WIRES_NOTE =
  `An arrow from an event marked ${WIRE_MARK} is a wire. No stamp travels on it, so the causal ` +
  "past and future of a pick, and the exports, leave it out.";

export const orderSection: Section = ({ run: { order, startMs } }) => {
  if (!order) return undefined;
  const { items } = order.events;
  const events = items.map(({ event }) => event);
  const refusal = Object.assign(note(""), { role: "alert" });
  const diagram = new SpaceTimeDiagram({
    formatTime: (timeMs) => `${((timeMs - startMs) / 1000).toFixed(3)} s`,
    actions: Object.values(EXPORT_FORMATS).map((format) => exportButton(format, events, refusal)),
  });
  showWithWires(diagram, items);
  const hasWires = items.some(({ crossings }) => crossings);
  const notes = [refusal, extentOf(order), hasWires ? note(WIRES_NOTE) : ""];
  return section("order", "Order of events", "", diagram.element, ...notes);
};

/** A wire is drawn as a message is. An effect that is a message's receipt keeps that arrow. */
function showWithWires(diagram: SpaceTimeDiagram, items: ReportEvent[]): void {
  const causes = new Set(
    items.flatMap(({ crossings = [] }) => crossings.map(({ cause }) => keyOf(cause))),
  );
  const drawn = items.map(({ event }) => ({ ...event }));
  // Events are placed in Lamport order, and a wire can run against it, so they are placed first.
  diagram.setEvents(drawn);
  for (const [at, event] of drawn.entries()) {
    const [crossing] = items[at].crossings ?? [];
    if (causes.has(keyOf(event.stamp))) event.label = `${WIRE_MARK} ${event.label ?? ""}`;
    if (!crossing || event.kind === "receive") continue;
    const label = `${event.label ?? "an edge"}, by the wire ${crossing.wire}`;
    Object.assign(event, { kind: "receive", label, send: crossing.cause });
  }
  diagram.setEvents(drawn);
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
