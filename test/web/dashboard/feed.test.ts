import { Writable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import type { FeedMessage } from "../../../gateway/http/feed-types.js";
import { Feed, RECENT_SAMPLES_MAX, SLICE_ITEMS } from "../../../gateway/http/feed.js";
import { followFeed } from "../../../web/dashboard/feed.js";
import { FleetState } from "../../../web/dashboard/fleet-state.js";
import { row, sample, snapshot } from "../fixtures.js";

const QUIET = { rows: [], groups: [], removedIds: [] };

function feedOf(boardCount: number) {
  const rows = Array.from({ length: boardCount }, (_, at) => row(`lamp${at}`));
  return new Feed(
    () => snapshot().gateway,
    () => rows,
    () => [],
  );
}

function reader() {
  const messages: FeedMessage[] = [];
  const page = new Writable({
    write(chunk, _, done) {
      messages.push(JSON.parse(chunk.toString().slice("data: ".length)));
      done();
    },
  });
  return { page, messages };
}

function flood(feed: Feed) {
  for (let tick = 0; tick < 50; tick++) {
    for (let i = 0; i < 4000; i++) feed.addTruth({ id: "lamp0", atMs: tick, errorMs: i });
    feed.flush(QUIET);
  }
}

test("a large snapshot goes in slices, and what happens meanwhile follows it", async () => {
  const feed = feedOf(1050);
  feed.addSample(sample("lamp1049", 1000));
  feed.flush(QUIET);
  const { page, messages } = reader();
  const attached = feed.attach(page);
  expect(messages).toMatchObject([{ type: "snapshot", hasMore: true }]);
  feed.addSample(sample("lamp1049", 2000));
  feed.flush({ ...QUIET, removedIds: ["lamp1000"] });
  await attached;

  expect(Math.max(...messages.map(({ rows }) => rows.length))).toBe(SLICE_ITEMS);
  const fleet = new FleetState();
  for (const message of messages) fleet.apply(message);
  expect(fleet.boards.size).toBe(1049);
  expect(fleet.boards.get("lamp1049").history.measured).toMatchObject([
    { atMs: 1000 },
    { atMs: 2000 },
  ]);
});

test.each([1, 1000])("a page that stops reading %i boards is dropped", async (boardCount) => {
  const feed = feedOf(boardCount);
  const stalled = new Writable({ write() {} });
  const attached = feed.attach(stalled);
  flood(feed);
  expect(stalled.destroyed).toBe(true);
  await attached;
});

test("a snapshot stays bounded", async () => {
  const feed = feedOf(1);
  flood(feed);
  const { page, messages } = reader();
  await feed.attach(page);
  expect(messages.flatMap(({ truths }) => truths)).toHaveLength(RECENT_SAMPLES_MAX);
});

test("a page gives up on a feed that falls silent or fails, and opens another", () => {
  const sources: FakeSource[] = [];
  class FakeSource extends EventTarget {
    close = vi.fn();
    constructor() {
      super();
      sources.push(this);
    }
  }
  vi.useFakeTimers().stubGlobal("EventSource", FakeSource).stubGlobal("location", { search: "" });
  onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
  const [onMessage, onLost] = [vi.fn(), vi.fn()];
  followFeed(onMessage, onLost);
  vi.advanceTimersByTime(4000);
  sources[0].dispatchEvent(new MessageEvent("message", { data: "[1]" }));
  vi.advanceTimersByTime(4999);
  expect([onMessage.mock.calls, onLost.mock.calls]).toEqual([[[[1]]], []]);

  vi.advanceTimersByTime(1);
  expect(onLost).toHaveBeenCalledOnce();
  vi.advanceTimersByTime(1000);
  sources[1].dispatchEvent(new Event("error"));
  vi.advanceTimersByTime(1000);
  expect(sources.map(({ close }) => close.mock.calls.length)).toEqual([1, 1, 0]);
});
