import type { RunDetail } from "../../sim/results/report/page-data.js";
import { element } from "../views/dom.js";
import type { TimeRange } from "../views/sync-history.js";
import { TimeCursor } from "../views/time-cursor.js";
import { rangeAround } from "./slots.js";

/** One part of a run's page, or undefined when it has nothing to show. */
export type Section = (view: RunView) => HTMLElement | undefined;

interface Events {
  /** The reader picked a board, a moment, or both. */
  focus: [id: string | undefined, atMs?: number];
  /** The range of the time charts has changed. */
  range: [];
  cursor: [];
  theme: [];
  /** Another run takes the page. */
  close: [];
}

/** The run on show, and the time range, cursor and events that its sections share. */
export class RunView {
  private readonly listeners: { [Name in keyof Events]: ((...values: Events[Name]) => void)[] } = {
    focus: [],
    range: [],
    cursor: [],
    theme: [],
    close: [],
  };

  /** Holds the sections. */
  readonly element = element("div", "run");
  readonly cursor = new TimeCursor(
    this.element,
    () => this.emit("cursor"),
    (range) => this.zoomTo(range),
    (target) => target.matches("article:has(.time-cursor)"),
  );

  constructor(readonly run: RunDetail) {
    this.cursor.range = { fromMs: 0, toMs: run.durationMs };
  }

  get range(): TimeRange {
    return this.cursor.range;
  }

  zoomTo({ fromMs, toMs }: TimeRange): void {
    this.showMoment((fromMs + toMs) / 2, toMs - fromMs);
  }

  /** Moves every time chart, and does not scroll. */
  showMoment(atMs: number, lengthMs: number): void {
    this.cursor.range = rangeAround(atMs, lengthMs, this.run.durationMs);
    this.emit("range");
  }

  on<Name extends keyof Events>(name: Name, listener: (...values: Events[Name]) => void): void {
    this.listeners[name].push(listener);
  }

  emit<Name extends keyof Events>(name: Name, ...values: Events[Name]): void {
    for (const listener of this.listeners[name]) listener(...values);
  }
}
