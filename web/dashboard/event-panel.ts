/** The gateway's stamped events, as a live diagram. It is hidden until there is one. */
import { EXPORT_FORMATS } from "../../gateway/services/events/export.js";
import { element } from "../views/dom.js";
import { SpaceTimeDiagram } from "../views/space-time/diagram.js";
import { EventHistory } from "./event-history.js";

export class EventPanel {
  private history = new EventHistory(() => this.showHistory());
  private readonly diagram = new SpaceTimeDiagram({
    isLive: true,
    onWantOlder: () => this.history.loadOlder(),
    actions: Object.entries(EXPORT_FORMATS).map(([name, { title }]) =>
      Object.assign(element("a", "", `↓ ${title}`), {
        href: `api/events.${name}`,
        // Not `download`, which would hide the text of a refusal.
        target: "_blank",
        ariaLabel: `Export as ${title}`,
      }),
    ),
  });

  constructor(private readonly section: HTMLElement) {
    section.append(this.diagram.element);
  }

  /** A new feed may be a new gateway, whose positions start again. */
  reset(): void {
    this.history = new EventHistory(() => this.showHistory());
    this.showHistory();
  }

  show(eventCount: number): void {
    this.history.loadNewer(eventCount);
  }

  private showHistory(): void {
    this.section.hidden = this.history.events.length === 0;
    this.diagram.setEvents(this.history.events, this.history.handovers);
  }
}
