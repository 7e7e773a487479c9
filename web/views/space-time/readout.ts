/** The text under the diagram, which is also what a screen reader hears of it. */
import type { Handover } from "../../../firmware/core/order/wire.js";
import type { Relation } from "../../../gateway/services/events/graph.js";
import { element, setText } from "../dom.js";
import { formatCount } from "../format.js";
import type { Mark } from "./marks.js";
import type { Emphasis } from "./paint.js";
import { describeEvent, nameBreak, relationByMessages, relationByTime } from "./words.js";

const HINT = "Pick an event for its causal past and future, then another to compare the two.";

export class Readout {
  private readonly rows = {
    a: row("A"),
    before: row("Past"),
    after: row("Future"),
    concurrent: row("Concurrent"),
    b: row("B"),
    vectors: row("By messages"),
    time: row("By time"),
  };
  private readonly pointed = element("p", "space-time-pointed");
  readonly element = element("div", "space-time-readout", this.pointed);

  constructor(
    private readonly formatTime: (timeMs: number) => string,
    private readonly hasTrueTime: boolean,
  ) {
    for (const [name, each] of Object.entries(this.rows)) each.dataset.row = name;
    this.element.append(element("dl", "", ...Object.values(this.rows)));
    this.element.ariaLive = "polite";
  }

  /** `doubt` stands in for the verdict that two events are concurrent. */
  show(
    { picks, cursor }: Emphasis,
    counts: Record<Relation, number>,
    handovers: Handover[],
    doubt?: string,
  ): void {
    const relation = picks[1]?.relation ?? "concurrent";
    const [a, b] = picks.map(({ event }) => event);
    setText(this.pointed, cursor ? this.describe(cursor) : HINT);
    const texts: Record<keyof Readout["rows"], string | undefined> = {
      a: a && this.describe(picks[0]),
      before: a && formatCount(counts.before),
      after: a && formatCount(counts.after),
      concurrent: a && formatCount(counts.concurrent),
      b: b && this.describe(picks[1]),
      vectors: b && ((relation === "concurrent" && doubt) || relationByMessages(a, b, relation)),
      time: b && !this.hasTrueTime ? relationByTime(a.stamp, b.stamp, handovers) : undefined,
    };
    for (const [name, each] of Object.entries(this.rows)) {
      const text = texts[name as keyof typeof texts];
      each.hidden = text === undefined;
      setText(each.children[1], text ?? "");
    }
  }

  private describe(mark: Mark): string {
    const before = mark.break ? ` · before it: ${nameBreak(mark.break)}` : "";
    return describeEvent(mark.event, this.formatTime) + before;
  }
}

function row(title: string): HTMLElement {
  const value = element("dd", "");
  // The counts change with every new event, which is not worth announcing.
  if (["Past", "Future", "Concurrent"].includes(title)) value.ariaLive = "off";
  return element("div", "", element("dt", "", title), value);
}
