/** The gateway's stamped events: a search, and a live diagram. It is hidden until there is one. */
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import { keyOf, type StampedEvent, type StoredEvent } from "../../gateway/services/events/event.js";
import type { Cone } from "../../gateway/services/events/graph.js";
import { byId, setText } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import { SpaceTimeDiagram } from "../views/space-time/diagram.js";
import { EventFinder } from "./event-finder.js";
import { EventHistory, LOADED_EVENTS_MAX } from "./event-history.js";
import { eventsAddress } from "./event-query.js";
import { fetchJson } from "./fetch-json.js";
import type { Router } from "./router.js";

export class EventPanel {
  private readonly history = new EventHistory((load) => this.showHistory(load === "open"));
  private readonly finder: EventFinder;
  private readonly diagram: SpaceTimeDiagram = new SpaceTimeDiagram({
    isLive: true,
    coneOf: fetchCone,
    onReach: (side) => this.history.extend(side),
    onFollow: () => {
      const { boards, atMs } = this.history.place;
      if (atMs !== undefined) this.open(boards);
    },
    onBoards: (boards, middle) => this.open(boards, (middle as StoredEvent | undefined)?.atMs),
  });
  private storeId: string | undefined;

  constructor(
    private readonly section: HTMLElement,
    router: Router,
  ) {
    this.finder = new EventFinder(router, (event) => this.choose(event));
    section.append(this.diagram.element);
  }

  reconnect(): void {
    this.history.reconnect();
  }

  show({ eventCount, history }: GatewayStatus): void {
    // A history that cannot be read may hold events, and says why it gives none.
    const isUnread = history === "damaged" || history === "in-use";
    const mayHaveEvents = eventCount > 0 || isUnread || this.history.events.length > 0;
    this.section.hidden = !mayHaveEvents && !this.finder.isSearching;
    if (this.section.hidden) return;
    this.history.follow(eventCount);
    const isNewSearch = this.finder.show() && this.finder.isSearching;
    if (isNewSearch) this.section.scrollIntoView({ block: "nearest" });
  }

  private choose(event: StoredEvent): void {
    const key = keyOf(event.stamp);
    const isLoaded = this.history.events.some(({ stamp }) => keyOf(stamp) === key);
    const boards = this.diagram.pickFound(event);
    if (!isLoaded) this.open(boards, event.atMs);
  }

  private open(boards: string[], atMs?: number): void {
    this.history.open({ boards, atMs });
    this.diagram.setNote(this.note());
  }

  private showHistory(hasOpened: boolean): void {
    const { events, handovers, failure, storeId } = this.history;
    const notice = byId("events-failure");
    notice.hidden = failure === undefined;
    setText(notice, `Events could not be loaded, so some may be missing below. ${failure}.`);
    this.diagram.setNote(this.note());
    if (failure !== undefined) return;
    // Another data folder's events have nothing to do with these.
    if (storeId !== (this.storeId ?? storeId)) this.diagram.restart();
    this.storeId = storeId;
    this.diagram.setEvents(events, handovers);
    if (hasOpened) this.diagram.reveal();
  }

  private note(): string {
    const { events, failure, isOpening, hasOlder, hasNewer } = this.history;
    if (isOpening) return failure === undefined ? "loading…" : "not loaded";
    if (events.length === 0) return "no stored events";
    if (!hasOlder && !hasNewer) return "";
    return events.length < LOADED_EVENTS_MAX
      ? "more are stored"
      : `the page holds ${formatCount(LOADED_EVENTS_MAX)}: find the rest by time`;
  }
}

async function fetchCone(event: StampedEvent): Promise<Cone | Error> {
  const address = eventsAddress({ a: (event as StoredEvent).position }, "api/events/order");
  const answer = await fetchJson<Cone & { event: StoredEvent }>(address);
  const isOther = !(answer instanceof Error) && keyOf(answer.event.stamp) !== keyOf(event.stamp);
  return isOther ? new Error("A is no longer stored") : answer;
}
