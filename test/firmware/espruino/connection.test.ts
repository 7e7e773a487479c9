/** Dead sockets, reconnection, and what the gateway makes of the boards, on the built module. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { Site, settled } from "./scripted-site.js";

/** The ping after 22 s, and 10 s for its answer. */
const NOTICE_MS_MAX = 32_100;

const gapsOf = (timesMs: number[]) => timesMs.slice(1).map((ms, index) => ms - timesMs[index]);

function mostWithin(windowMs: number, timesMs: number[]): number {
  const countFrom = (fromMs: number) =>
    timesMs.filter((ms) => ms >= fromMs && ms < fromMs + windowMs).length;
  return Math.max(...timesMs.map(countFrom));
}

/** Their random generators all give the same numbers, as on some chips. */
function fleetOf(site: Site, count: number) {
  return Array.from({ length: count }, (_, index) => site.add(`n${index}`, 1));
}

test("a socket that dies at any moment, even in mid-packet, is noticed and replaced", () => {
  const property = fc.property(fc.nat(100_000), fc.nat(70), (uptimeMs, bytes) => {
    const { site, board } = settled(100 + uptimeMs);
    board.bytesUntilDead = bytes;
    while (board.bytesUntilDead > 0) site.run(100);
    const deadlineMs = site.queue.nowMs + NOTICE_MS_MAX;
    while (site.queue.nowMs < deadlineMs && board.timesOf("disconnect").length === 0) site.run(100);
    expect(board.events.at(-1)).toMatchObject({ name: "disconnect", value: "no answer" });
    expect(board.clock.status()).toBe("holdover");
    board.bytesUntilDead = Infinity;
    site.run(2000);
    expect(board.keepsTime()).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([0, 1, 2, 3, 4, 6, 9, 20])(
  "a socket that dies %d bytes into its life is replaced",
  (bytes) => {
    const site = new Site();
    const board = site.add();
    board.bytesUntilDead = bytes;
    site.run(NOTICE_MS_MAX + 1500);
    expect(board.attemptsMs).toHaveLength(2);
    expect(board.reading()).toEqual({ status: "unsynced" });
    board.bytesUntilDead = Infinity;
    site.run(30_000);
    expect(board.keepsTime()).toBe(true);
  },
);

test("a live socket is kept while only the gateway is silent", () => {
  const { site, board } = settled();
  site.forge = () => undefined;
  site.run(600_000);
  expect([board.attemptsMs.length, board.clock.status()]).toEqual([1, "holdover"]);
});

test.each([
  ["refused", 0],
  ["unreachable", 20_000],
  ["mute", 20_000],
] as const)("attempts on a %s broker back off, with jitter", (network, attemptMs) => {
  const site = new Site();
  const boards = fleetOf(site, 20);
  // The second outage shows that a success starts the back-off afresh.
  for (let outage = 0; outage < 2; outage++) {
    site.run(40_000);
    expect(boards.every((board) => board.keepsTime())).toBe(true);
    const fromMs = site.queue.nowMs;
    for (const board of boards) board.network = network;
    site.broker.kill();
    site.run(240_000);
    const waitsMs = boards.map(({ attemptsMs }) =>
      gapsOf([fromMs - attemptMs, ...attemptsMs.filter((ms) => ms > fromMs)]).map(
        (gapMs) => gapMs - attemptMs,
      ),
    );
    [1000, 2000, 4000, 8000, 8000, 8000, 8000].forEach((meanMs, index) => {
      const shares = waitsMs.map((each) => each[index] / meanMs);
      expect(Math.min(...shares)).toBeGreaterThan(0.49);
      expect(Math.max(...shares)).toBeLessThan(1.51);
      expect(Math.max(...shares) - Math.min(...shares)).toBeGreaterThan(0.5);
    });
    for (const board of boards) board.network = "up";
  }
});

test.each([0, 5000, 60_000])("requests spread out after a gateway is down for %d ms", (downMs) => {
  const site = new Site();
  const boards = fleetOf(site, 100);
  site.run(60_000);
  site.broker.kill();
  for (const board of boards) board.network = "refused";
  site.run(downMs);
  site.era++;
  site.exchanges.length = 0;
  for (const board of boards) board.network = "up";
  const requestTimesMs = () => site.exchanges.splice(0).map(({ atMs }) => atMs);

  site.run(13_000);
  expect(boards.every((board) => board.keepsTime())).toBe(true);
  // In step, all 100 would fall in one window.
  expect(mostWithin(20, requestTimesMs())).toBeLessThan(20);
  site.run(30_000);
  requestTimesMs();
  site.run(160_000);
  const steadyMs = requestTimesMs();
  expect(steadyMs.length / boards.length).toBeCloseTo(10, 0);
  expect(mostWithin(1000, steadyMs)).toBeLessThan(20);
});

test("two boards with one id are named as a clash, until one goes", () => {
  const site = new Site();
  const twins = [site.add("twin", 1), site.add("twin", 2)];
  site.add("single");
  site.run(60_000);
  expect(twins.map((twin) => twin.timesOf("disconnect").length > 5)).toEqual([true, true]);
  expect(site.fleet.row("twin")).toMatchObject({ clash: true, auditFailures: 0 });
  expect(site.fleet.row("single")!.clash).toBe(false);
  twins[1].board.powerOff();
  site.run(360_000);
  expect(site.fleet.row("twin")!.clash).toBe(false);
  expect(twins[0].keepsTime()).toBe(true);
});

test.each([0, 1, 300])(
  "neither of two twins that boot %d ms apart takes the other's replies",
  (gapMs) => {
    const site = new Site();
    const lastReplies = new Map<string, string>();
    site.forge = (reply) => {
      const [, , , , boot, sequence] = reply.split(",");
      lastReplies.set(boot, reply);
      // Each hears only what was meant for the other, and the sequence number even fits.
      const others = [...lastReplies].find(([otherBoot]) => otherBoot !== boot);
      return others?.[1].replace(/\d+$/, sequence);
    };
    const twins = [site.add("twin", 1)];
    site.run(gapMs);
    twins.push(site.add("twin", 2));
    site.run(60_000);
    expect(site.fleet.row("twin")!.droppedReplies).toBeGreaterThan(5);
    for (const twin of twins) expect(twin.reading()).toEqual({ status: "unsynced" });
  },
);

test("replayed requests do not show a dead board alive", () => {
  const { site, board } = settled();
  board.board.powerOff();
  site.run(70_000);
  site.broker.dropSilentSessions();
  const dead = { ...site.fleet.row("a")! };
  expect(dead.online).toBe(false);
  for (const { request } of [...site.exchanges]) site.publish("driftlock/sync/a", request);
  expect(site.fleet.row("a")).toEqual(dead);
});

test("requests and a will from before a reboot are not taken as newer", () => {
  const { site, board } = settled();
  const oldRequests = site.exchanges.map(({ request }) => request);
  board.board.boot();
  site.run(3000);
  const current = { ...site.fleet.row("a")! };
  expect(current).toMatchObject({ online: true, clash: false });
  for (const request of oldRequests) site.publish("driftlock/sync/a", request);
  site.publish("driftlock/leave/a", `1,${oldRequests[0].split(",")[1]}`);
  site.run(10);
  expect(site.fleet.row("a")).toEqual(current);
  expect(board.keepsTime()).toBe(true);
});
