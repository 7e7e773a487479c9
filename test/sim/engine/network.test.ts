import { describe, expect, test } from "vitest";
import { Broker } from "../../../sim/engine/broker.js";
import { EventQueue } from "../../../sim/engine/event-queue.js";
import { encodePublish, PacketReader, topicPattern } from "../../../sim/engine/mqtt.js";
import { CONNECT, run } from "../run.js";

describe("the broker", () => {
  function setUp() {
    const queue = new EventQueue();
    const broker = new Broker(queue);
    const join = (clientId: string, filters: string[] = []) => {
      const heard: string[] = [];
      const session = broker.accept({
        send: () => {},
        close: () => heard.push("closed"),
        deliver: ({ topic, payload }) => heard.push(`${topic}=${payload}`),
      });
      const send = (packet: Parameters<Broker["receive"]>[1]) =>
        broker.receive(session, packet, { sentMs: 0 });
      const will = { topic: "will", payload: clientId, retain: false };
      send({ type: "connect", clientId, keepAliveS: clientId === "watcher" ? 0 : 10, will });
      send({ type: "subscribe", packetId: "\0\x01", filters });
      return { heard, send };
    };
    return { queue, broker, join, watcher: join("watcher", ["will", "#"]) };
  }

  test("a takeover closes the earlier client and publishes its will, once", () => {
    const { join, watcher } = setUp();
    const first = join("twin");
    expect([join("twin").heard, first.heard, watcher.heard]).toEqual([
      [],
      ["closed"],
      ["will=twin"],
    ]);
  });

  test("silence for one and a half keep-alives ends a session", () => {
    const { queue, broker, join, watcher } = setUp();
    join("quiet");
    const heardAt = (atMs: number) => {
      queue.runUntil(atMs);
      broker.dropSilentSessions();
      return [...watcher.heard];
    };
    expect([heardAt(15_000), heardAt(15_001)]).toEqual([[], ["will=quiet"]]);
  });

  test("DISCONNECT discards the will, and a malformed packet does not", () => {
    const { join, watcher } = setUp();
    join("polite").send({ type: "disconnect" });
    join("rude").send({ type: "malformed" });
    expect(watcher.heard).toEqual(["will=rude"]);
  });

  test("a retained message reaches later subscribers until it is cleared", () => {
    const { join, watcher } = setUp();
    watcher.send({ type: "publish", topic: "a/b", payload: "1", retain: true });
    expect([...join("early", ["a/+"]).heard]).toEqual(["a/b=1"]);
    watcher.send({ type: "publish", topic: "a/b", payload: "", retain: true });
    expect(join("late", ["a/+"]).heard).toEqual([]);
  });

  test.each([
    ["a/+", "a/b", true],
    ["a/+", "a/b/c", false],
    ["a/#", "a", true],
    ["a/#", "ab", false],
    ["a.b", "axb", false],
    ["#", "$SYS/x", false],
  ])("%s against %s is %s", (filter, topic, matches) => {
    expect(topicPattern(filter).test(topic)).toBe(matches);
  });

  test("packets are read the same wherever the stream is cut", () => {
    const message = { topic: "t", payload: "\xff".repeat(200), retain: true };
    const bytes = `${encodePublish(message, true)}\xc0\x00`;
    for (let cut = 0; cut <= bytes.length; cut++) {
      const reader = new PacketReader();
      const packets = [...reader.read(bytes.slice(0, cut)), ...reader.read(bytes.slice(cut))];
      expect(packets).toEqual([{ type: "publish", ...message }, { type: "ping" }]);
    }
  });
});

describe("links", () => {
  test("messages stay whole and in order on a lossy link that splits every write", async () => {
    const code = `${CONNECT} var sent = 0;
      clock.subscribe("n", function (text) { print(parseInt(text), text.length); });
      setTimeout(setInterval, 20000, function () {
        clock.publish("n", String(sent++).padEnd(700, "z"));
      }, 50);`;
    const link = { preset: "weak-signal", splitChance: 1 };
    const { texts } = await run({ duration: "40s", nodes: [{ code, link }] });
    expect(texts.length).toBeGreaterThan(300);
    expect(texts).toEqual(texts.map((_text, index) => `${index} 700`));
  });

  test.each([
    ["40ms", 43],
    ["0ms", 2],
  ])(
    "with a Nagle stall of %s, a write behind an unanswered one takes %d ms",
    async (nagleStall, ms) => {
      const code = `${CONNECT} clock.subscribe("echo", print);
      setTimeout(clock.publish, 5000, "unheard", ""); setTimeout(clock.publish, 5001, "echo", "");`;
      const { log } = await run({ nodes: [{ code, link: { preset: "ideal", nagleStall } }] });
      expect(log[2].atMs - log[1].atMs).toBeCloseTo(ms, 1);
    },
  );

  test.each([
    ["ESP32", "4 536 475"],
    ["ESP8266_4MB", "4 268 268 268 207"],
  ])("%s reads CONNACK alone, and coalesced segments in pieces: %s", async (board, sizes) => {
    const code = String.raw`var socket = require("net").connect("mqtt://any:1883", function () {
        socket.write("\x10\x0d\x00\x04MQTT\x04\x02\x00\x00\x00\x01a\x82\x06\x00\x01\x00\x01t\x00");
        socket.write(E.toString(0x30, 0xeb, 7, 0, 1, "t", { data: 0, count: 1000 }));
      });
      socket.on("data", function (bytes) { print(bytes.length); });`;
    expect((await run({ nodes: [{ code, board, link: "ideal" }] })).texts.join(" ")).toBe(sizes);
  });

  test("an app can read its own row of the gateway's status", async () => {
    const code = `${CONNECT} clock.subscribe("driftlock/status/+", function (row) { print(row); });`;
    const { texts } = await run({ nodes: [{ code }] });
    expect(JSON.parse(texts.at(-1) ?? "")).toMatchObject({ id: "a", status: "synced" });
  });
});
