import type { Logger } from "pino";
import {
  describeTrouble,
  isFault,
  noticesOf,
  oldMemberTrouble,
  type Trouble,
  TROUBLE_KINDS,
  type TroubleNotice,
} from "../services/witness/trouble.js";
import {
  abridge,
  emptyView,
  type GroupView,
  toPublicJson,
  viewOf,
} from "../services/witness/view.js";
import type { Witness } from "../services/witness/witness.js";

/** The longest that one refresh goes on. The next starts where it stopped. */
const SLICE_MS = 1;
/** A group with thousands of replicas takes more than a slice, so it is looked at less often. */
const REFRESH_GAP_MS_PER_REPLICA = 2;
/** A view is not retained, so a new subscriber learns of a quiet group this way. */
const REPEAT_PERIOD_MS = 5000;

export interface ViewSources {
  witness(): Witness | undefined;
  /** The clock that leases are counted on. */
  monotonicMs(): number;
  isOnline(this: void, id: string): boolean;
  log: Logger;
}

export interface ViewChanges {
  /** For the dashboard. */
  views: GroupView[];
  /** For any login. */
  published: { name: string; json: string }[];
}

interface Shown {
  view: GroupView;
  json: string;
  publicJson: string;
  publishedMs: number;
  nextRefreshMs: number;
  /** All of them, of which the view may have only some. */
  troubles: Trouble[];
}

/** The latest view of each group, kept fresh a few at a time so that no time reply waits long. */
export class GroupViews {
  /** Worst first. */
  notices: TroubleNotice[] = [];
  readonly #sources: ViewSources;
  readonly #shown = new Map<string, Shown>();
  #oldMembers: Trouble[] = [];
  #waitingNames: string[] = [];
  #areNoticesDue = false;

  constructor(sources: ViewSources) {
    this.#sources = sources;
  }

  all(): GroupView[] {
    return Array.from(this.#shown.values(), ({ view }) => view);
  }

  /** As it is now, with every replica. */
  whole(name: string): GroupView | undefined {
    const group = this.#sources.witness()?.groups.get(name);
    return group && viewOf(group, this.#sources.monotonicMs(), this.#sources.isOnline);
  }

  /** A sentence for each kind of fault. */
  problems(): string[] {
    return this.notices.filter(isFault).map((each) => `${each.title}. ${each.lines.join("; ")}`);
  }

  /** A group that has gone is sent once more, empty. */
  refresh(): ViewChanges {
    const startMs = performance.now();
    const witness = this.#sources.witness();
    const changes: ViewChanges = { views: [], published: [] };
    if (this.#waitingNames.length === 0) {
      const names = new Set([...(witness?.groups.keys() ?? []), ...this.#shown.keys()]);
      this.#waitingNames = [...names].reverse();
    }
    do {
      const name = this.#waitingNames.pop();
      if (name === undefined) break;
      this.#refreshGroup(name, changes);
    } while (performance.now() - startMs < SLICE_MS);

    const oldMembers = [...(witness?.outdated.keys() ?? [])].sort().map(oldMemberTrouble);
    this.#noteTroubles(this.#oldMembers, oldMembers);
    this.#oldMembers = oldMembers;
    if (this.#areNoticesDue) {
      const ofGroups = [...this.#shown.values()].flatMap(({ troubles }) => troubles);
      this.notices = noticesOf([...ofGroups, ...oldMembers]);
      this.#areNoticesDue = false;
    }
    return changes;
  }

  #refreshGroup(name: string, changes: ViewChanges): void {
    const nowMs = this.#sources.monotonicMs();
    const last = this.#shown.get(name);
    if (last && nowMs < last.nextRefreshMs) return;
    const found = this.whole(name);
    const { troubles, replicas } = found ?? emptyView(name);
    const view = found ? abridge(found) : emptyView(name);
    const [json, publicJson] = [JSON.stringify(view), toPublicJson(view)];
    if (json !== last?.json) changes.views.push(view);
    let publishedMs = last?.publishedMs ?? nowMs;
    const isRepeat = view.members.length > 0 && nowMs - publishedMs >= REPEAT_PERIOD_MS;
    if (publicJson !== last?.publicJson || isRepeat) {
      changes.published.push({ name, json: publicJson });
      publishedMs = nowMs;
    }
    this.#noteTroubles(last?.troubles ?? [], troubles);
    const nextRefreshMs = nowMs + replicas.length * REFRESH_GAP_MS_PER_REPLICA;
    this.#shown.set(name, { view, json, publicJson, publishedMs, nextRefreshMs, troubles });
    if (!found) this.#shown.delete(name);
  }

  /** Each is logged as it starts and as it ends, however its figures change in between. */
  #noteTroubles(before: Trouble[], after: Trouble[]): void {
    if (before.length + after.length === 0) return;
    this.#areNoticesDue = true;
    const { log } = this.#sources;
    const [earlier, present] = [before, after].map(
      (troubles) => new Map(troubles.map((each) => [`${each.kind} ${each.subject}`, each])),
    );
    for (const [key, trouble] of present) {
      if (earlier.has(key)) continue;
      const { kind, subject } = trouble;
      const message = `${TROUBLE_KINDS[kind].title}. ${describeTrouble(trouble)}`;
      log[isFault(trouble) ? "error" : "warn"]({ kind, subject }, message);
    }
    for (const [key, { kind, subject }] of earlier) {
      if (!present.has(key)) log.info({ kind, subject }, `Ended: ${TROUBLE_KINDS[kind].title}`);
    }
  }
}
