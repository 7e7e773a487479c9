/** A board's console. It asks only while it is drawn, so a hidden tab or another page ends the watch. */
import type { ConsoleEntry, ConsolePage } from "../../gateway/services/fleet/consoles.js";
import { byId, element, setText } from "../views/dom.js";
import { formatTimeOfDay } from "../views/format.js";
import { fetchJson } from "./fetch-json.js";

const READ_PERIOD_MS = 700;
const LINES_MAX = 1000;
/** A reader who has scrolled up further than this is not pulled down again. */
const END_SLACK_PX = 24;

export class ConsolePanel {
  private readonly lines = byId("console-lines");
  private readonly notice = byId("console-notice");
  private readonly button = byId("console-follow");
  private id = "";
  private after = "";
  private isStopped = false;
  /** Infinite while an answer is awaited. */
  private nextReadMs = 0;

  constructor() {
    this.button.addEventListener("click", () => {
      this.isStopped = !this.isStopped;
      setText(this.button, this.isStopped ? "Follow" : "Stop");
      this.tell("");
      this.show(this.id);
    });
  }

  show(id: string): void {
    if (id !== this.id) {
      this.id = id;
      this.after = "";
      this.lines.replaceChildren();
      this.tell("");
    }
    if (!this.isStopped && performance.now() >= this.nextReadMs) void this.read(id, this.after);
  }

  private async read(id: string, after: string): Promise<void> {
    this.nextReadMs = Infinity;
    const page = await fetchJson<ConsolePage>(`api/console?${new URLSearchParams({ id, after })}`);
    this.nextReadMs = performance.now() + READ_PERIOD_MS;
    if (id !== this.id || after !== this.after || this.isStopped) return;
    if (page instanceof Error) return this.tell(`Cannot follow it. ${page.message}`, true);
    this.after = page.next;
    this.append(page.entries);
    const isQuiet = page.state === "following" && !this.lines.hasChildNodes();
    this.tell(
      page.notice + (isQuiet ? " It has printed nothing yet." : ""),
      page.state === "unable",
    );
  }

  private tell(text: string, isTrouble = false): void {
    setText(this.notice, this.isStopped ? "Stopped." : text);
    this.notice.classList.toggle("trouble", isTrouble);
  }

  private append(entries: ConsoleEntry[]): void {
    const { lines } = this;
    const wasAtEnd = lines.scrollHeight - lines.scrollTop - lines.clientHeight < END_SLACK_PX;
    for (const { atMs, kind, text } of entries) {
      const shown = element("span", "", kind === "error" ? `Uncaught: ${text}` : text);
      const line = element("li", "", element("span", "muted", formatTimeOfDay(atMs)), shown);
      line.dataset.kind = kind;
      lines.append(line);
    }
    while (lines.children.length > LINES_MAX) lines.firstElementChild?.remove();
    if (wasAtEnd && entries.length > 0) lines.scrollTop = lines.scrollHeight;
  }
}
