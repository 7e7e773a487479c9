import type { FeedMessage, GatewayStatus } from "../../gateway/feed-types.js";
import type { GroupView } from "../../gateway/services/group/view.js";
import type { NodeRow } from "../../gateway/services/node-row.js";
import { BoardHistory } from "./board-history.js";

export interface Board {
  row: NodeRow;
  history: BoardHistory;
}

/** All that the feed has said. */
export class FleetState {
  gateway: GatewayStatus | undefined;
  readonly boards = new Map<string, Board>();
  readonly groups = new Map<string, GroupView>();
  /** When the history starts, so that a young gateway's first seconds fill the charts. */
  firstPointMs = Infinity;

  apply(message: FeedMessage): void {
    this.gateway = message.gateway;
    if (message.type === "snapshot") {
      this.boards.clear();
      this.groups.clear();
      this.firstPointMs = Infinity;
    } else {
      for (const id of message.removedIds) this.boards.delete(id);
    }

    for (const group of message.groups) {
      if (group.members.length + group.replicas.length === 0) this.groups.delete(group.name);
      else this.groups.set(group.name, group);
    }
    for (const row of message.rows) {
      const history = this.boards.get(row.id)?.history ?? new BoardHistory();
      this.boards.set(row.id, { row, history });
    }
    for (const sample of message.samples) this.historyFor(sample)?.addSample(sample);
    for (const truth of message.truths) this.historyFor(truth)?.addTruth(truth);
    for (const { id, online, boundMs, lastHeardMs } of message.rows) {
      if (!online || boundMs === null) this.boards.get(id)?.history.markAway(lastHeardMs);
    }
  }

  private historyFor({ id, atMs }: { id: string; atMs: number }): BoardHistory | undefined {
    this.firstPointMs = Math.min(this.firstPointMs, atMs);
    return this.boards.get(id)?.history;
  }
}
