/** Finds events among all that the gateway has stored. The search lives in the address. */
import {
  type EventWindow,
  type StoredEvent,
  WINDOW_EVENTS_MAX,
} from "../../gateway/services/events/event.js";
import { EXPORT_FORMATS } from "../../gateway/services/events/export.js";
import { byId, element, setLink, setText } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import { partsOf } from "../views/space-time/controls.js";
import { TIME_OF_DAY } from "../views/space-time/time-scale.js";
import { describeAction } from "../views/space-time/words.js";
import { type EventQuery, eventsAddress } from "./event-query.js";
import { fetchJson } from "./fetch-json.js";
import type { Router } from "./router.js";

const FIELDS = ["label", "on", "since", "until"] as const;
const FIRST_HITS = 100;

export class EventFinder {
  private readonly form = byId<HTMLFormElement>("event-search");
  private readonly summary = byId("event-summary");
  private readonly list = byId("event-hits");
  private readonly more = byId("more-events");
  private readonly exports = Object.entries(EXPORT_FORMATS).map(([name, { title }]) => ({
    name,
    title,
    // Not `download`, which would hide the text of a refusal.
    link: Object.assign(element("a", ""), { target: "_blank", ariaLabel: `Export as ${title}` }),
  }));
  private shownAddress: string | undefined;
  private limit = FIRST_HITS;
  private searchCount = 0;

  constructor(
    private readonly router: Router,
    private readonly onChoose: (event: StoredEvent) => void,
  ) {
    this.form.append(element("nav", "", ...this.exports.map(({ link }) => link)));
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.shownAddress = undefined;
      router.go(Object.fromEntries(FIELDS.map((name) => [name, this.read(name)])));
      this.show();
    });
    this.form.addEventListener("reset", () => {
      router.go(Object.fromEntries(FIELDS.map((name) => [name, ""])));
    });
    this.more.addEventListener("click", () => {
      this.limit = Math.min(5 * this.limit, WINDOW_EVENTS_MAX);
      void this.search();
    });
  }

  get isSearching(): boolean {
    return FIELDS.some((name) => this.router.view[name] !== "");
  }

  /** Searches if the address has changed, and says whether it has. */
  show(): boolean {
    const address = eventsAddress(this.query);
    if (address === this.shownAddress) return false;
    this.shownAddress = address;
    for (const name of FIELDS) this.write(name, this.router.view[name]);
    for (const { name, title, link } of this.exports) {
      setLink(link, `↓ ${title}`, eventsAddress(this.query, `api/events.${name}`));
    }
    this.limit = FIRST_HITS;
    this.list.replaceChildren();
    byId("event-results").hidden = byId("clear-search").hidden = !this.isSearching;
    if (this.isSearching) void this.search();
    return true;
  }

  private get query(): EventQuery {
    const { label, on, since, until } = this.router.view;
    return { label, board: partsOf(on), since, until };
  }

  private async search(): Promise<void> {
    const count = ++this.searchCount;
    this.more.hidden = true;
    this.say("Searching…", "neutral");
    const address = eventsAddress({ ...this.query, sort: "time", limit: this.limit });
    const answer = await fetchJson<EventWindow>(address);
    if (count !== this.searchCount) return;
    if (answer instanceof Error) return this.say(`The search failed. ${answer.message}.`, "bad");
    const { events, hasMore } = answer;
    this.list.replaceChildren(...events.toReversed().map((event) => this.hitOf(event)));
    this.more.hidden = !hasMore || this.limit === WINDOW_EVENTS_MAX;
    const found = `${formatCount(events.length)} ${events.length === 1 ? "event" : "events"}`;
    const hint = `${hasMore ? `The newest ${found} of more` : found}. Choose one to pick it below.`;
    this.say(events.length === 0 ? "No stored event matches." : hint, "neutral");
  }

  private say(text: string, tone: string): void {
    setText(this.summary, text);
    this.summary.dataset.tone = tone;
  }

  private hitOf(event: StoredEvent): HTMLElement {
    const untimed = event.stamp.era === undefined ? " (no time: this is when it arrived)" : "";
    const button = element(
      "button",
      "",
      element("time", "muted", TIME_OF_DAY.format(event.atMs)),
      element("b", "", event.stamp.node),
      element("span", "", describeAction(event) + untimed),
    );
    button.addEventListener("click", () => this.onChoose(event));
    return element("li", "", button);
  }

  private field(name: string): HTMLInputElement {
    return this.form.elements.namedItem(name) as HTMLInputElement;
  }

  /** In the viewer's zone. A date alone takes in its whole day, and a time alone is today's. */
  private read(name: string): string {
    const { type, value } = this.field(name);
    if (type !== "date") return value.trim();
    const time = this.field(`${name}-time`).value;
    if (value === "" && time === "") return "";
    const [wholeDay, intoSecondMs] = name === "until" ? ["23:59:59", 999] : ["00:00", 0];
    const date = value || localPartsOf(Date.now())[0];
    return String(Date.parse(`${date}T${time || wholeDay}`) + intoSecondMs);
  }

  private write(name: string, text: string): void {
    const field = this.field(name);
    if (field.type !== "date") return void (field.value = text);
    [field.value, this.field(`${name}-time`).value] = text ? localPartsOf(Number(text)) : ["", ""];
  }
}

/** The date and the time, as their fields take them. */
function localPartsOf(timeMs: number): string[] {
  const zoneMs = new Date(timeMs).getTimezoneOffset() * 60_000;
  return new Date(timeMs - zoneMs).toISOString().split(/[T.]/);
}
