import type { FeedSnapshot, FeedUpdate } from "../../gateway/feed-types.js";
import type { NodeRow, SyncSample } from "../../gateway/services/node-row.js";

export const NOW_MS = Date.UTC(2030, 0, 1);

export function row(id: string, unusual: Partial<NodeRow> = {}): NodeRow {
  return {
    id,
    status: "synced",
    online: true,
    boundMs: 2,
    driftPpm: 11.4,
    rttMs: 5,
    lastHeardMs: NOW_MS,
    era: 1,
    errorMs: 0.25,
    auditFailures: 0,
    provenErrorMs: 0,
    droppedReplies: 0,
    clash: false,
    asleepUntilMs: null,
    ...unusual,
  };
}

export function sample(id: string, atMs: number, unusual: Partial<SyncSample> = {}): SyncSample {
  return { id, atMs, errorMs: 0.25, rttMs: 5, earliestOffsetMs: -1, latestOffsetMs: 3, ...unusual };
}

export function snapshot(content: Partial<FeedSnapshot> = {}): FeedSnapshot {
  const gateway = {
    nowMs: NOW_MS,
    era: 1,
    prefix: "driftlock",
    hostSynchronised: false,
    groupLog: "ok",
  };
  return { gateway, rows: [], groups: [], samples: [], truths: [], ...content, type: "snapshot" };
}

export function update(content: Partial<FeedUpdate> = {}): FeedUpdate {
  return { ...snapshot(), removedIds: [], ...content, type: "update" };
}
