import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { attach, type Clock } from "../../../firmware/client/node.js";
import { bareClient, publish, sleeper, soon, subscribe } from "../../gateway/broker/bare-client.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { closed, next, startSite } from "./site.js";

beforeEach(() => {
  withoutThreads();
  vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => void vi.restoreAllMocks());
});

const warnings = () => vi.mocked(console.warn).mock.calls.join();
const outcomeOf = (clock: Clock, topic: string, data: string, options = {}) =>
  new Promise((done) =>
    clock.publish(topic, data, options, (error) => done(error && String(error))),
  );

/** Makes each back-off a twentieth as long. */
function hurryReconnects() {
  vi.spyOn(Math, "random").mockReturnValue(-0.45);
}

test("text, numbers and bytes go as they are, even if the buffer is used again", async () => {
  const site = await startSite();
  const reader = await bareClient(site, "reader", { clean: true }, subscribe("t"));
  const clock = site.start("a");
  const heard: unknown[] = [];
  clock.subscribe("t", (_text, _topic, _isRetained, bytes) => heard.push([...bytes!]));
  const buffer = Uint8Array.of(9, 9, 0, 255, 128, 9);
  for (const data of ["°", 1.5, "", new Uint16Array(buffer.buffer, 2, 1), buffer.buffer]) {
    expect(clock.publish("t", data, { qos: 1 })).toBe(true);
  }
  buffer.fill(1);
  await closed(clock);
  await reader.exchange();
  const sent = [[0xc2, 0xb0], [49, 46, 53], [], [0, 255], [9, 9, 0, 255, 128, 9]];
  expect(reader.messages().map(({ payload }) => [...payload])).toEqual(sent);
  expect(heard).toEqual(sent);
});

test("bad calls throw, and a message that is not taken gets its callback later", async () => {
  const clock = (await startSite()).start("a");
  for (const data of [{}, [65], null, undefined, Number.NaN]) {
    expect(() => clock.publish("t", data as never)).toThrow("driftlock: bad data");
  }
  for (const options of [{ qos: 2 }, { retain: 1 }, { retian: true }]) {
    expect(() => clock.publish("t", "", options as never)).toThrow(
      `bad option ${Object.keys(options)}`,
    );
  }
  expect(() => clock.publish("t", "", { qos: 0 }, () => {})).toThrow("bad option qos");
  expect(() => clock.subscribe("t", undefined as never)).toThrow("bad handler");
  expect(() => Reflect.apply(clock.subscribe, clock, ["t", () => {}, { qos: 1 }])).toThrow(
    "no options",
  );
  expect(clock.publish("t", "offline")).toBe(false);

  const fn = vi.fn();
  const long = "x".repeat(250_000);
  const taken = Array.from({ length: 17 }, () => clock.publish("t", long, { qos: 1 }));
  expect(taken.indexOf(false)).toBe(16);
  for (const [topic, text] of [
    ["t", long],
    ["t/+", ""],
    ["t", long + long],
  ]) {
    expect(clock.publish(topic, text, { qos: 1 }, fn)).toBe(false);
  }
  expect(fn).not.toHaveBeenCalled();
  await closed(clock);
  expect(fn.mock.calls.join()).toMatch(/^[^,]*too much is waiting,[^,]*bad topic,[^,]*too large$/);
  expect(await outcomeOf(clock, "t", "late")).toBe("Error: driftlock: closed");
});

test("close gives up on a message after 10 s, and tells its callback first", async () => {
  const site = await startSite({ limits: { waitingBytesMax: 0 } });
  await sleeper(site, "lamp", "t");
  const clock = await site.synced("a");
  const calls: unknown[] = [];
  clock.publish("t", "held", { qos: 1 }, (error) => calls.push(String(error)));
  expect(await outcomeOf(clock, "other", "")).toBeUndefined();
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  clock.close({}, () => calls.push("closed"));
  await vi.advanceTimersByTimeAsync(9900);
  expect(calls).toEqual([]);
  vi.advanceTimersByTime(100);
  await soon(() =>
    expect(calls).toEqual([
      "Error: driftlock: closed without an answer to a message on t",
      "closed",
    ]),
  );
  expect(warnings()).toContain("closed with 1 unacknowledged");
});

test("a message that the broker always closes on is given up, and no other", async () => {
  const site = await startSite();
  await sleeper(site, "lamp", "t");
  hurryReconnects();
  const clock = site.start("a");
  const outcomes = ["t", "driftlock/other", "t"].map((topic) => outcomeOf(clock, topic, ""));
  expect(await Promise.all(outcomes)).toEqual([
    undefined,
    "Error: driftlock: the broker refused a message on driftlock/other",
    undefined,
  ]);
});

test("a pair counts once, a retained message comes once, and a cancel ends the broker's part too", async () => {
  const site = await startSite();
  hurryReconnects();
  const server = await bareClient(site, "server", { clean: true });
  await server.deliver(publish("t/set", "old", { retain: true }));
  const clock = site.start("a");
  const fn = vi.fn();
  clock.subscribe("t/+", fn);
  const cancel = clock.subscribe("t/+", fn);
  await next(clock, "sync");
  await server.deliver(
    publish("t/set", "new", { retain: true }),
    publish("t/go", "1"),
    publish("t/go", "1"),
  );
  await outcomeOf(clock, "elsewhere", "");
  await outcomeOf(clock, "elsewhere", "");
  // Taking its client id cuts it off.
  await bareClient(site, "a");
  await next(clock, "connect");
  await outcomeOf(clock, "elsewhere", "");
  expect(fn.mock.calls).toEqual([
    ["old", "t/set", true],
    ["new", "t/set", false],
    ["1", "t/go", false],
    ["1", "t/go", false],
  ]);
  cancel();
  await closed(clock);
  await server.deliver(publish("t/go", "2"));
  expect(await site.metrics()).toContain("driftlock_waiting_messages 0");
});

test("a waiting command is kept for a handler that subscribes late", async () => {
  const site = await startSite();
  await sleeper(site, "a", "command");
  await (await bareClient(site, "server")).deliver(publish("command", "open"));
  await closed(await site.synced("a"));
  const clock = await site.synced("a");
  expect(await new Promise((done) => clock.subscribe("command", done))).toBe("open");
  await closed(clock);
  expect(await site.metrics()).toContain("driftlock_waiting_messages 0");
});

test("a refused subscription is reported", async () => {
  const clock = (await startSite()).start("a");
  clock.subscribe("driftlock/time/b", () => {});
  expect(await new Promise((done) => clock.on("denied", done))).toBe("driftlock/time/b");
  expect(warnings()).toContain("subscription refused: driftlock/time/b");
});

test("a clock that is still closing makes way for a new one with its id", async () => {
  const site = await startSite();
  const first = await site.synced("a");
  first.subscribe("t", () => {});
  first.close();
  expect(site.isRight(await site.synced("a"))).toBe(true);
});

test("`close` hands over what `causal` holds, and the commands that come while it waits", async () => {
  const site = await startSite();
  const boss = attach(await site.synced("boss"));
  const command = (count: number) => new Promise((done) => boss.publish("command", count, done));
  await command(0);
  await sleeper(site, "lamp", "command");
  await command(1);
  const clock = site.start("lamp");
  const heard: unknown[] = [];
  attach(clock).subscribe("command", (count) => heard.push(count), { causal: true });
  await next(clock, "sync");
  await closed(clock);
  expect(heard).toEqual([1]);

  await command(2);
  const hasty = site.start("lamp");
  attach(hasty).subscribe("command", (count) => heard.push(count), { causal: true });
  await next(hasty, "connect");
  await closed(hasty);
  expect(heard).toEqual([1, 2]);
});
