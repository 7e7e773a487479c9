/** The text under the diagram, which is also what a screen reader hears of it. */
import type { Handover } from "../../../firmware/core/order/wire.js";
import { element, setText } from "../dom.js";
import { formatCount } from "../format.js";
import type { Relation } from "./marks.js";
import type { Emphasis } from "./paint.js";
import { describeEvent, relationByTime, relationByVectors } from "./words.js";

const HINT = "Pick an event for its causal past and future, then another to compare the two.";

export class Readout {
  private readonly rows = {
    a: row("A"),
    before: row("Past"),
    after: row("Future"),
    concurrent: row("Concurrent"),
    b: row("B"),
    vectors: row("By vectors"),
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

  show({ picks, cursor }: Emphasis, counts: Record<Relation, number>, handovers: Handover[]): void {
    const [a, b] = picks.map(({ event }) => event);
    setText(this.pointed, cursor ? describeEvent(cursor.event, this.formatTime) : HINT);
    const texts: Record<keyof Readout["rows"], string | undefined> = {
      a: a && describeEvent(a, this.formatTime),
      before: a && formatCount(counts.before),
      after: a && formatCount(counts.after),
      concurrent: a && formatCount(counts.concurrent),
      b: b && describeEvent(b, this.formatTime),
      vectors: b && relationByVectors(a.stamp, b.stamp),
      time: b && !this.hasTrueTime ? relationByTime(a.stamp, b.stamp, handovers) : undefined,
    };
    for (const [name, each] of Object.entries(this.rows)) {
      const text = texts[name as keyof typeof texts];
      each.hidden = text === undefined;
      setText(each.children[1], text ?? "");
    }
  }
}

function row(title: string): HTMLElement {
  const value = element("dd", "");
  // The counts change with every new event, which is not worth announcing.
  if (["Past", "Future", "Concurrent"].includes(title)) value.ariaLive = "off";
  return element("div", "", element("dt", "", title), value);
}
