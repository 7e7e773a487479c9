import type { FeedMessage, GatewayStatus } from "../../gateway/http/feed-types.js";
import type { GroupView } from "../../gateway/services/witness/view.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import { compareNames } from "../views/format.js";
import { LiveHistory } from "./live-history.js";

export interface Board {
  row: NodeRow;
  history: LiveHistory;
  isEmulated: boolean;
}

export const SMALL_FLEET_BOARDS_MAX = 100;

/** All that the feed has said. */
export class FleetState {
  gateway: GatewayStatus | undefined;
  readonly boards = new Map<string, Board>();
  readonly groups = new Map<string, GroupView>();
  /** Part of the snapshot is still to come. */
  isLoading = true;
  shownIds = new Set<string>();
  private ordered: Board[] = [];
  private isOrdered = true;

  /** It is drawn less often, and only its boards on show keep more than their last few samples. */
  get isLarge(): boolean {
    return this.boards.size > SMALL_FLEET_BOARDS_MAX;
  }

  /** The order is kept between calls, since a collator is too slow to sort a fleet at each draw. */
  get boardsById(): Board[] {
    if (!this.isOrdered) this.ordered.sort((a, b) => compareNames(a.row.id, b.row.id));
    this.isOrdered = true;
    return this.ordered;
  }

  apply(message: FeedMessage): void {
    const { era } = message.gateway;
    // An earlier era's samples may be of another pass, which only the stored history can tell.
    if (era !== this.gateway?.era)
      for (const board of this.ordered) board.history = new LiveHistory();
    this.gateway = message.gateway;
    this.isLoading = message.hasMore ?? false;
    if (message.type === "snapshot") {
      this.boards.clear();
      this.groups.clear();
      this.ordered = [];
    } else if (message.removedIds.length > 0) {
      for (const id of message.removedIds) this.boards.delete(id);
      this.ordered = this.ordered.filter(({ row }) => this.boards.has(row.id));
    }

    for (const group of message.groups) {
      if (group.members.length + group.replicas.length === 0) this.groups.delete(group.name);
      else this.groups.set(group.name, group);
    }
    for (const row of message.rows) (this.boards.get(row.id) ?? this.add(row)).row = row;
    for (const sample of message.samples) {
      if (sample.era === era) this.boardToExtend(sample.id)?.history.addSample(sample);
    }
    for (const truth of message.truths) {
      const board = this.boardToExtend(truth.id);
      if (board === undefined) continue;
      board.isEmulated = true;
      board.history.addTruth(truth);
    }
    for (const { id, online, boundMs, lastHeardMs } of message.rows) {
      if (!online || boundMs === null) this.boards.get(id)?.history.markAway(lastHeardMs);
    }
  }

  private add(row: NodeRow): Board {
    const board = { row, history: new LiveHistory(), isEmulated: false };
    this.boards.set(row.id, board);
    this.ordered.push(board);
    this.isOrdered = false;
    return board;
  }

  private boardToExtend(id: string): Board | undefined {
    const board = this.boards.get(id);
    const keepsAll = !this.isLarge || this.shownIds.has(id);
    if (!keepsAll) board?.history.keepOnlyRecent();
    return board;
  }
}
