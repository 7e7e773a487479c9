/** QoS 1, retained messages and the kept session, packet by packet. */
import { expect } from "vitest";
import type { ClientCase } from "./platforms.js";
import { command, message, type Peer, PINGRESP, puback, suback } from "./scripted-broker.js";

const PRINT = `function show(text, topic, isRetained) { console.log(topic + "=" + text + (isRetained ? " retained" : "")); }`;
const REFUSED = 0x80;

function sent(peer: Peer, kind: string) {
  return peer.packets.filter(({ cmd }) => cmd === kind);
}

function leftFilters(peer: Peer) {
  return peer.packets.flatMap((each) => (each.cmd === "unsubscribe" ? each.unsubscriptions : []));
}

export const DELIVERY_CASES: ClientCase[] = [
  {
    name: "sends what it took offline, and after a reconnect what is unacknowledged, in order",
    app: `["a", "b", "c"].forEach(function (text) {
      clock.publish("out/r", text, { qos: 1, retain: text === "c" }, function (error) { console.log(text + " " + error); });
    });`,
    async check({ broker, printed }) {
      const first = await broker.accept();
      const [a, ...rest] = await first.published("out/", 3);
      expect(a).toMatchObject({ qos: 1, dup: false, retain: false });
      first.socket.end(puback(a.messageId));
      const second = await broker.accept();
      expect(second.publishes("out/")).toMatchObject([
        { payload: Buffer.from("b"), dup: true, messageId: rest[0].messageId },
        { payload: Buffer.from("c"), dup: true, messageId: rest[1].messageId, retain: true },
      ]);
      expect(await printed(1)).toEqual(["a undefined"]);
      second.send(...rest.map(({ messageId }) => puback(messageId)));
      expect(await printed(3)).toEqual(["a undefined", "b undefined", "c undefined"]);
    },
  },
  {
    name: "says why it cannot take a message",
    app: `var text = E.toString({ data: 120, count: 100 });
    console.log([text + text + text, text, text, "fits"].map(function (each) {
      return clock.publish("out/a", each, { qos: 1 }, print);
    }).concat(clock.publish("out/#", "x", print)).join());`,
    settings: { packetBytesMax: 200 },
    async check({ printed }) {
      expect(await printed(4)).toEqual([
        "false,true,false,true,false",
        ...["message too large", "too much is waiting", "bad topic"].map(
          (why) => `driftlock: ${why}`,
        ),
      ]);
    },
  },
  {
    name: "sends bytes as bytes and a number as digits, and throws on anything else",
    app: `clock.on("connect", function () {
      var words = new Uint16Array([1, 0xff02, 3]);
      [new Uint8Array([0, 200]), words.subarray(1, 2), words.buffer, new Uint8Array(0), -21.5].forEach(function (data) {
        clock.publish("out/a", data);
      });
      [[{ a: 1 }], [[1]], [], [NaN], ["x", { qos: 2 }], ["x", { retian: true }], ["x", true], ["x", { qos: 0 }, print]].forEach(function (given) {
        try { clock.publish("out/bad", given[0], given[1], given[2]); } catch (error) { console.log(error); }
      });
      try { clock.subscribe("in/a", print, { qos: 1 }); } catch (error) { console.log(error); }
      clock.publish("out/end", "");
    });`,
    async check({ broker, printed }) {
      const published = await (await broker.accept()).published("out/", 6);
      const digits = Buffer.from("-21.5").toString("hex");
      expect(published.map(({ payload }) => payload.toString("hex"))).toEqual([
        "00c8",
        "02ff",
        "010002ff0300",
        "",
        digits,
        "",
      ]);
      const options = ["qos", "retian", "true", "qos"].map((name) => `bad option ${name}`);
      expect(await printed(9)).toEqual(
        [...Array(4).fill("bad data"), ...options, "subscribe has no options"].map(
          (why) => `driftlock: ${why}`,
        ),
      );
    },
  },
  {
    name: "keeps JSON in UTF-8 both ways",
    app: `clock.subscribe("in/a", function (text) {
      var unit = JSON.parse(text).unit;
      clock.publish("out/a", JSON.stringify([unit, unit === "°C 🌡", "€", "\\\\u00C2\\\\u00B0", "\\xe9\\xff"]));
    });`,
    async check({ broker }) {
      const peer = await broker.accept();
      peer.send(message("in/a", '{"unit":"°C 🌡"}'));
      const [{ payload }] = await peer.published("out/", 1);
      expect(JSON.parse(`${payload}`)).toEqual(["°C 🌡", true, "€", "\\u00C2\\u00B0", "\xe9\xff"]);
    },
  },
  {
    name: "gives each handler a retained message once, and each change",
    app: `${PRINT} clock.subscribe("in/#", show); clock.subscribe("in/#", show);
    clock.subscribe("in/mode", show);
    clock.subscribe("more", function () { clock.subscribe("in/mode", function (text) { console.log("new " + text); }); });`,
    async check({ broker, printed }) {
      const first = await broker.accept();
      const mode = (text: string) => message("in/mode", text, true);
      first.send(mode("on"), mode("on"), message("more", ""), mode("on"), message("in/b", "1"));
      await printed(3);
      first.socket.end();
      const second = await broker.accept();
      second.send(mode("on"), message("in/b", "1", true), mode("off"), message("in/b", "1"));
      expect(await printed(6)).toEqual([
        ...["in/mode=on retained", "new on", "in/b=1"],
        ...["in/mode=off retained", "new off", "in/b=1"],
      ]);
    },
  },
  {
    name: "leaves a filter once its last handler has cancelled, and reports a refused one",
    app: `${PRINT} var cancels = [clock.subscribe("in/a", show), clock.subscribe("in/a", function () { console.log("second"); })];
    clock.subscribe("in/cancel", function () { cancels[0](); cancels.shift()(); });
    clock.on("denied", function (filter) { console.log("denied " + filter); });`,
    async check({ broker, printed }) {
      const peer = await broker.accept();
      const request = await peer.packet("subscribe", 4);
      expect(request.subscriptions).toEqual([{ topic: "in/cancel", qos: 1 }]);
      expect((await peer.packet("subscribe")).subscriptions[0].qos).toBe(0);
      peer.send(message("in/cancel", ""), message("in/a", "1"), message("in/cancel", ""));
      peer.send(message("in/a", "2"), suback(request.messageId, REFUSED));
      expect(await printed(3)).toEqual([
        "second",
        "driftlock: subscription refused: in/cancel",
        "denied in/cancel",
      ]);
      await peer.packet("unsubscribe");
      expect(leftFilters(peer)).toEqual(["in/a"]);
    },
  },
  {
    name: "acknowledges a command after its handler, holds an early one, and passes over a long one",
    app: `${PRINT} clock.subscribe("in/start", function () {
      clock.publish("out/handled", "");
      clock.subscribe("in/late", show);
    });`,
    settings: { packetBytesMax: 400 },
    async check({ broker, printed }) {
      const peer = await broker.accept();
      peer.send(command(1, "in/late", "early"), command(0x8002, "in/start", ""));
      peer.send(command(3, "in/late", "next"), command(4, "in/late", "x".repeat(500)));
      expect(await printed(3)).toEqual([
        "in/late=early",
        "in/late=next",
        "driftlock: skipped 511 bytes",
      ]);
      await peer.packet("puback", 4);
      expect(sent(peer, "puback").map(({ messageId }) => messageId)).toEqual([0x8002, 1, 3, 4]);
      const order = peer.packets.map((each) => (each.cmd === "publish" ? each.topic : each.cmd));
      expect(order.indexOf("out/handled")).toBeLessThan(order.indexOf("puback"));
    },
  },
  {
    name: "close waits for commands and acknowledgements, and leaves an earlier app's filters",
    app: `clock.subscribe("in/a", function (text) { clock.publish("out/done", text, { qos: 1 }); });
    clock.on("connect", function () { clock.close({}, function () { console.log("closed"); }); });`,
    async check({ broker, printed }) {
      const peer = await broker.accept();
      await peer.packet("pingreq");
      peer.send(command(1, "old/x", ""), command(2, "in/a", "go"), PINGRESP);
      await peer.packet("pingreq", 2);
      expect(leftFilters(peer)).toEqual(
        expect.arrayContaining(["#", "old/#", "old/+", "+/x", "old/x"]),
      );
      expect(sent(peer, "puback")).toHaveLength(2);
      peer.send(PINGRESP, message("in/a", "again"));
      const answers = await peer.published("out/", 2);
      expect(sent(peer, "disconnect")).toEqual([]);
      peer.send(...answers.map(({ messageId }) => puback(messageId)));
      await peer.packet("disconnect");
      peer.socket.end();
      expect(await printed(2)).toEqual([
        "driftlock: dropped a message on old/x: no subscription",
        "closed",
      ]);
      expect(peer.publishes("driftlock/sync/")).toHaveLength(1);
    },
  },
];
