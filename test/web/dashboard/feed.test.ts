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

/** The page's side of the feed, on a clock and sockets of the test's own. */
function followFakeFeed() {
  const sockets: FakeSocket[] = [];
  class FakeSocket extends EventTarget {
    close = vi.fn();
    constructor() {
      super();
      sockets.push(this);
    }
    speak = () => this.dispatchEvent(new MessageEvent("message", { data: "[1]" }));
    fail = (reason = "") => this.dispatchEvent(Object.assign(new Event("close"), { reason }));
  }
  const tab = Object.assign(new EventTarget(), { hidden: false });
  const fetch = vi.fn(async () => ({ ok: true, status: 200, text: async () => "" }));
  vi.useFakeTimers().stubGlobal("WebSocket", FakeSocket).stubGlobal("fetch", fetch);
  vi.stubGlobal("location", { href: "http://pi.test/" }).stubGlobal("document", tab);
  onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
  const [onMessage, causes] = [vi.fn(), [] as string[]];
  void followFeed(onMessage, ({ cause }) => causes.push(cause));
  return { sockets, tab, fetch, onMessage, causes };
}

test("a page gives up on a feed that falls silent or fails, says why, and opens another", async () => {
  const { sockets, fetch, onMessage, causes } = followFakeFeed();
  await vi.advanceTimersByTimeAsync(4000);
  sockets[0].speak();
  await vi.advanceTimersByTimeAsync(4999);
  expect([onMessage.mock.calls, causes]).toEqual([[[[1]]], []]);

  fetch.mockRejectedValueOnce(new TypeError());
  await vi.advanceTimersByTimeAsync(1);
  expect(causes.at(-1)).toMatch(/not answering/);
  await vi.advanceTimersByTimeAsync(1000);
  sockets[1].fail();
  await vi.advanceTimersByTimeAsync(1000);
  expect(causes.at(-1)).toMatch(/gateway answers.*proxy/);
  sockets[2].fail("Too many pages");
  await vi.advanceTimersByTimeAsync(1000);
  expect(causes.at(-1)).toBe("Too many pages. Trying again.");
  expect(sockets.map(({ close }) => close.mock.calls.length)).toEqual([1, 1, 1, 0]);
});

test("a hidden tab lets go of the feed until it is shown again", async () => {
  const { sockets, tab, causes } = followFakeFeed();
  tab.hidden = true;
  for (let second = 0; second < 11; second++) {
    await vi.advanceTimersByTimeAsync(1000);
    sockets[0].speak();
  }
  await vi.advanceTimersByTimeAsync(60_000);
  expect(sockets.map(({ close }) => close.mock.calls.length)).toEqual([1]);
  expect(causes).toEqual([expect.stringContaining("was hidden")]);
  tab.hidden = false;
  tab.dispatchEvent(new Event("visibilitychange"));
  await vi.advanceTimersByTimeAsync(0);
  expect(sockets).toHaveLength(2);
});
