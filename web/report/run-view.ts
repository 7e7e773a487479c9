import type { RunDetail } from "../../sim/results/report/page-data.js";

/** One part of a run's page, or undefined when it has nothing to show. */
export type Section = (view: RunView) => HTMLElement | undefined;

interface Events {
  /** The reader picked a board, a moment, or both. */
  focus: [id: string | undefined, atMs?: number];
  theme: [];
  /** Another run takes the page. */
  close: [];
}

/** The run on show, and the events that its sections share. */
export class RunView {
  private readonly listeners: { [Name in keyof Events]: ((...values: Events[Name]) => void)[] } = {
    focus: [],
    theme: [],
    close: [],
  };

  constructor(readonly run: RunDetail) {}

  on<Name extends keyof Events>(name: Name, listener: (...values: Events[Name]) => void): void {
    this.listeners[name].push(listener);
  }

  emit<Name extends keyof Events>(name: Name, ...values: Events[Name]): void {
    for (const listener of this.listeners[name]) listener(...values);
  }
}
