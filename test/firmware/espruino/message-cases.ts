/** What the client does with messages on one good connection. */
import { expect } from "vitest";
import type { ClientCase } from "./platforms.js";
import { connack, message } from "./scripted-broker.js";

const PRINT = `clock.subscribe("in/#", function (text, topic) { console.log(topic + "=" + text); });`;
const ECHO = `clock.subscribe("in/#", function (text, topic) { clock.publish("out/" + topic, text); });`;

/** Its period is prime, so a lost or repeated read changes it. */
function pattern(bytes: number) {
  return Buffer.from(Array.from({ length: bytes }, (_, index) => index % 251));
}

export const MESSAGE_CASES: ClientCase[] = [
  {
    name: "reads packets that come a byte at a time, or cut anywhere",
    app: PRINT,
    async check({ broker, printed }) {
      const peer = await broker.next();
      const long = "x".repeat(130);
      await peer.sendInPieces(Buffer.concat([connack(), message("in/a", long)]), 1);
      await peer.sendInPieces(Buffer.concat([message("in/b", "2"), message("in/c", "")]), 7);
      expect(await printed(3)).toEqual([`in/a=${long}`, "in/b=2", "in/c="]);
    },
  },
  {
    name: "reads 200 packets that come in one write with the login's answer",
    app: PRINT,
    async check({ broker, printed }) {
      const texts = Array.from({ length: 200 }, (_, index) => `${index}`);
      (await broker.next()).send(connack(), ...texts.map((text) => message("in/n", text)));
      expect(await printed(200)).toEqual(texts.map((text) => `in/n=${text}`));
    },
  },
  {
    name: "gives each unanswered subscription a packet id of its own",
    app: `${PRINT} clock.subscribe("other", print);`,
    async check({ broker }) {
      const peer = await broker.accept();
      const sent = await Promise.all([1, 2, 3].map((count) => peer.packet("subscribe", count)));
      const ids = sent.map(({ messageId }) => messageId);
      expect(new Set([0, ...ids]).size).toBe(4);
    },
  },
  {
    name: "carries long payloads both ways, at each edge of the length field",
    app: ECHO,
    settings: { packetBytesMax: 20_000 },
    async check({ broker }) {
      const peer = await broker.accept();
      // The topic takes 6 bytes of a packet on the way in, and 10 on the way out.
      const sizes = [128, 16_384].flatMap((edge) => [11, 10, 7, 6].map((less) => edge - less));
      for (const [index, bytes] of sizes.entries()) {
        peer.send(message("in/a", pattern(bytes)));
        const { payload } = (await peer.published("out/", index + 1))[index];
        expect(payload.toString("hex")).toBe(pattern(bytes).toString("hex"));
      }
    },
  },
  {
    name: "skips a packet past packetBytesMax, and reads the next",
    app: PRINT,
    settings: { packetBytesMax: 200 },
    async check({ broker, printed }) {
      const peer = await broker.accept();
      const fits = "x".repeat(194);
      // Were any of it read as packets, these would be delivered.
      const decoys = Buffer.concat(Array(500).fill(message("in/d", "no")));
      peer.send(message("in/a", fits), message("in/b", `${fits}x`), message("in/c", decoys));
      peer.send(message("in/e", "intact"));
      expect(await printed(4)).toEqual([
        `in/a=${fits}`,
        "driftlock: skipped 201 bytes",
        "driftlock: skipped 5006 bytes",
        "in/e=intact",
      ]);
    },
  },
  {
    name: "carries every byte value unchanged, and takes a retained message",
    app: ECHO,
    async check({ broker }) {
      const peer = await broker.accept();
      const bytes = Buffer.from(Array.from({ length: 256 }, (_, index) => index));
      peer.send(message("in/a", bytes, true));
      expect(await peer.published("out/", 1)).toMatchObject([{ payload: bytes, retain: false }]);
    },
  },
  {
    name: "sends and matches Unicode as UTF-8",
    app: `clock.subscribe("küche/+", function (text, topic) {
      clock.publish("out/" + topic, text);
      clock.publish("out/温度", "21 °C 🌡 " + (text === "grüß €"));
    });`,
    async check({ broker }) {
      const peer = await broker.accept();
      expect(peer.filters()).toContain("küche/+");
      peer.send(message("küche/tür", "grüß €"));
      const sent = await peer.published("out/", 2);
      expect(sent.map(({ topic, payload }) => [topic, `${payload}`])).toEqual([
        ["out/küche/tür", "grüß €"],
        ["out/温度", "21 °C 🌡 true"],
      ]);
    },
  },
  {
    name: "gives each message to the filters that match it",
    app: `["a/+/c", "a/#", "+", "a/b", "+/+"].forEach(function (filter) {
      clock.subscribe(filter, function (text, topic) { console.log(topic + " " + filter); });
    });`,
    async check({ broker, printed }) {
      const topics = ["a", "a/b", "a/b/c", "a//c", "a/b/c/d", "b/b/c", "/a", "A"];
      (await broker.accept()).send(...topics.map((topic) => message(topic, "")));
      expect(await printed(12)).toEqual([
        ...["a a/#", "a +"],
        ...["a/b a/#", "a/b a/b", "a/b +/+"],
        ...["a/b/c a/+/c", "a/b/c a/#", "a//c a/+/c", "a//c a/#", "a/b/c/d a/#"],
        ...["/a +/+", "A +"],
      ]);
    },
  },
  {
    name: "keeps bad topics and filters from the broker",
    app: `clock.on("connect", function () {
      ["", "a#", "a/#/b", "#/", "a+", "+a", "a/b+/c", "++", "##", "+/#", "#"].forEach(function (filter) {
        try { clock.subscribe(filter, function () {}); } catch (error) { console.log(error); }
      });
      console.log(["", "out/#", "out/+/a", "out/a"].map(function (topic) {
        return clock.publish(topic, "x");
      }).join());
    });`,
    async check({ broker, printed }) {
      const peer = await broker.accept();
      const bad = ["", "a#", "a/#/b", "#/", "a+", "+a", "a/b+/c", "++", "##"];
      expect(await printed(10)).toEqual([
        ...bad.map((filter) => `driftlock: bad filter ${filter}`),
        "false,false,false,true",
      ]);
      await peer.published("out/", 1);
      expect(peer.filters()).toEqual(["driftlock/time/lamp", "driftlock/desk/lamp", "+/#", "#"]);
      expect(peer.publishes("").map(({ topic }) => topic)).toEqual([
        "driftlock/sync/lamp",
        "out/a",
      ]);
    },
  },
  {
    name: "refuses to publish when offline or backed up, and sends all that it accepted",
    app: `console.log("offline " + clock.publish("out/early", "x"));
    clock.subscribe("in/flood", function (text) {
      var accepted = 0;
      while (accepted < 100 && clock.publish("out/a", text)) accepted++;
      console.log("accepted " + accepted);
      clock.subscribe("in/marker", function () {});
    });`,
    settings: { packetBytesMax: 1200 },
    async check({ broker, printed }) {
      const peer = await broker.accept();
      // A packet takes 310 bytes, so three fit, even beside the clock's own that have yet to leave.
      // The second round shows that the room comes back.
      for (const round of [1, 2]) {
        peer.send(message("in/flood", pattern(300)));
        await peer.packet("subscribe", 2 + round);
        expect(peer.publishes("out/")).toHaveLength(3 * round);
      }
      expect(await printed(3)).toEqual(["offline false", "accepted 3", "accepted 3"]);
    },
  },
  {
    name: "reports a handler that throws, and still serves the others and the next packet",
    app: `clock.on("connect", function () { throw new Error("bad listener"); });
    clock.subscribe("in/a", function () { throw new Error("bad handler"); });
    ${ECHO}`,
    async check({ broker, printed }) {
      const peer = await broker.accept();
      // Of two errors in one turn of its loop, Espruino prints only the last.
      await printed(1, "Uncaught");
      peer.send(message("in/a", "1"), message("in/b", "2"));
      await peer.published("out/", 2);
      expect(await printed(2, "Uncaught")).toEqual([
        expect.stringContaining("bad listener"),
        expect.stringContaining("bad handler"),
      ]);
      peer.send(message("in/c", "3"));
      expect((await peer.published("out/", 3)).map(({ payload }) => `${payload}`).join()).toBe(
        "1,2,3",
      );
      expect(broker.peers).toHaveLength(1);
    },
  },
];
