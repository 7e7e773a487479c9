import type { Group } from "../services/witness/group.js";
import { emptyView, type GroupView, viewOf } from "../services/witness/view.js";

/** The longest that one refresh goes on. The next starts where it stopped. */
const SLICE_MS = 1;
/** A view is not retained, so a new subscriber learns of a quiet group this way. */
const REPEAT_PERIOD_MS = 5000;

interface Shown {
  view: GroupView;
  json: string;
  sentMs: number;
}

/** The latest view of each group, kept fresh a few at a time so that no time reply waits long. */
export class GroupViews {
  readonly #shown = new Map<string, Shown>();
  #waitingNames: string[] = [];

  all(): GroupView[] {
    return Array.from(this.#shown.values(), ({ view }) => view);
  }

  /** Returns the views to send. A group that has gone is sent once more, empty. */
  refresh(groups: ReadonlyMap<string, Group> = new Map()): GroupView[] {
    const nowMs = performance.now();
    const due: GroupView[] = [];
    if (this.#waitingNames.length === 0) {
      this.#waitingNames = [...new Set([...groups.keys(), ...this.#shown.keys()])].reverse();
    }
    do {
      const name = this.#waitingNames.pop();
      if (name === undefined) break;
      const group = groups.get(name);
      const view = group ? viewOf(group, nowMs) : emptyView(name);
      const json = JSON.stringify(view);
      const last = this.#shown.get(name);
      const isRepeat = last && view.members.length > 0 && nowMs - last.sentMs >= REPEAT_PERIOD_MS;
      if (json !== last?.json || isRepeat) {
        this.#shown.set(name, { view, json, sentMs: nowMs });
        due.push(view);
      }
      if (!group) this.#shown.delete(name);
    } while (performance.now() - nowMs < SLICE_MS);
    return due;
  }
}
