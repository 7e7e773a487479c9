import type { FeedSnapshot, FeedUpdate } from "../../gateway/http/feed-types.js";
import type { BoardHistory, HistoryPoint } from "../../gateway/history/types.js";
import { type DiagnosisKind, WORDS } from "../../gateway/services/fleet/diagnosis.js";
import type { NodeRow, SyncSample } from "../../gateway/services/fleet/node-row.js";

export const NOW_MS = Date.UTC(2030, 0, 1);

export function row(id: string, unusual: Partial<NodeRow> = {}): NodeRow {
  return {
    id,
    status: "synced",
    online: true,
    boundMs: 2,
    errorBoundMs: 5,
    errorBoundUntilMs: NOW_MS + 23_000,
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
    reboots: 0,
    rebootedMs: null,
    app: null,
    appErrors: null,
    lastError: null,
    lastErrorPlace: null,
    lastErrorMs: null,
    lastErrorBoot: null,
    condition: "synced",
    conditionSinceMs: NOW_MS - 60_000,
    diagnoses: [],
    ...unusual,
  };
}

export function sample(id: string, atMs: number, unusual: Partial<SyncSample> = {}): SyncSample {
  const figures = { errorMs: 0.25, rttMs: 5, earliestOffsetMs: -1, latestOffsetMs: 3 };
  return { id, atMs, era: 1, errorBoundMs: 3, ...figures, ...unusual };
}

export function snapshot(content: Partial<FeedSnapshot> = {}): FeedSnapshot {
  const gateway = {
    nowMs: NOW_MS,
    era: 1,
    prefix: "driftlock",
    hostSynchronised: false,
    dateConfirmed: false,
    groupLog: "ok",
    groupTroubles: [],
    lostFiles: [],
    history: "ok",
    diagnoses: [],
    skew: null,
  };
  return { gateway, rows: [], groups: [], samples: [], truths: [], ...content, type: "snapshot" };
}

export function update(content: Partial<FeedUpdate> = {}): FeedUpdate {
  return { ...snapshot(), removedIds: [], ...content, type: "update" };
}

export function diagnosis(kind: DiagnosisKind, ids: string[], boardCount = ids.length) {
  return { kind, ...WORDS[kind], ids, boardCount };
}

export function storedPoint(atMs: number, unusual: Partial<HistoryPoint> = {}): HistoryPoint {
  const only = (value: number) => ({ min: value, mean: value, max: value });
  const figures = { errorMs: only(0.5), boundMs: only(2), driftPpm: only(11.4), rttMs: only(5) };
  return { atMs, pass: 1, count: 1, spanMs: 1000, errorBoundMs: only(3), ...figures, ...unusual };
}

export function stored(content: Partial<BoardHistory> = {}): BoardHistory {
  const range = { id: "lamp", fromMs: 0, toMs: NOW_MS, stepMs: 1000 };
  const timeline = { conditionAtStart: null, timeline: [], omittedEvents: 0 };
  const passes = { passes: [{ pass: 1, fromMs: 0, toMs: NOW_MS }], pass: 1, currentPass: 1 };
  return { ...range, ...passes, points: [], roundTrips: [], ...timeline, ...content };
}

export const at = (timeMs: number, era = 1) => ({ earliest: timeMs - 5, latest: timeMs + 5, era });
export const stamp = (node: string, lamport: number, vector: object, time = {}) => ({
  node,
  lamport,
  vector,
  ...time,
});
