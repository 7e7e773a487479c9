/** How the client logs in, loses a connection, gets it back and closes it. */
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import type { ClientCase } from "./platforms.js";
import { connack, message, type Peer, PINGRESP } from "./scripted-broker.js";

const PRINT_EVENTS = `clock.on("connect", function () { console.log("connect"); });
  clock.on("disconnect", function (cause) { console.log("disconnect " + cause); });`;

const NOT_AUTHORISED = 5;

/** The true time of the scripted gateway. */
function gatewayMs() {
  return Date.UTC(2030, 0) + performance.now();
}

/** Answers every sync request, as docs/internals/protocol.md says. */
function serveTime(peer: Peer) {
  let answered = 0;
  function answer() {
    for (const { payload } of peer.publishes("driftlock/sync/").slice(answered)) {
      const [format, bootId, sequence] = `${payload}`.split(",");
      const timeUs = gatewayMs() * 1000;
      const fields = [format, 1, Math.ceil(timeUs), Math.floor(timeUs), bootId, sequence];
      peer.send(message("driftlock/time/lamp", fields.join()));
      answered++;
    }
  }
  peer.socket.on("data", answer);
  answer();
}

export const CONNECTION_CASES: ClientCase[] = [
  {
    name: "waits longer after each refused login, says why, and never claims to be connected",
    app: PRINT_EVENTS,
    async check({ broker, printed }) {
      // A slow host only lengthens a wait, so only the least of each is checked.
      let peer = await broker.next();
      for (const waitMsMin of [500, 1000, 2000]) {
        const refusedMs = performance.now();
        peer.send(connack(NOT_AUTHORISED));
        await peer.closed();
        expect(peer.packets.map(({ cmd }) => cmd)).toEqual(["connect"]);
        peer = await broker.next();
        expect(peer.openedMs - refusedMs).toBeGreaterThan(waitMsMin * 0.99);
      }
      peer.send(connack());
      expect(await printed(4)).toEqual([
        ...Array(3).fill("driftlock: login refused: 5"),
        "connect",
      ]);
    },
  },
  {
    name: "logs in with a kept session, and a will that names this boot",
    app: "",
    settings: { username: "site-user", password: "pässword" },
    async check({ broker }) {
      const peer = await broker.accept();
      const bootId = `${peer.publishes("driftlock/sync/lamp")[0].payload}`.split(",")[1];
      expect(Number(bootId)).toBeGreaterThan(0);
      expect(await peer.packet("connect")).toMatchObject({
        protocolId: "MQTT",
        protocolVersion: 4,
        clean: false,
        keepalive: 45,
        clientId: "lamp",
        username: "site-user",
        password: Buffer.from("pässword"),
        will: { topic: "driftlock/leave/lamp", payload: Buffer.from(`1,${bootId}`), retain: false },
      });
    },
  },
  ...[
    { kind: "packet", bytes: 100, notices: [] },
    { kind: "skipped packet", bytes: 300, notices: ["driftlock: skipped 306 bytes"] },
  ].map(
    ({ kind, bytes, notices }): ClientCase => ({
      name: `reconnects after half a ${kind}, with its subscriptions restored`,
      app: `${PRINT_EVENTS}
      clock.subscribe("in/a", function (text) {
        console.log(text);
        clock.subscribe("in/late", function (text) { console.log(text); });
      });`,
      settings: { packetBytesMax: 200 },
      async check({ broker, printed }) {
        const first = await broker.accept();
        first.send(message("in/a", "before"));
        await first.packet("subscribe", 3);
        first.socket.end(message("in/a", "x".repeat(bytes)).subarray(0, bytes / 2));

        const second = await broker.accept();
        expect(second.filters()).toEqual([
          "driftlock/time/lamp",
          "driftlock/desk/lamp",
          "in/a",
          "in/late",
        ]);
        expect(await second.packet("connect")).toEqual(await first.packet("connect"));
        second.send(message("in/late", "after"));
        const expected = ["connect", "before", ...notices, "disconnect closed", "connect", "after"];
        expect(await printed(expected.length)).toEqual(expected);
      },
    }),
  ),
  {
    name: "reconnects after a reset, and after a length that is no length",
    app: PRINT_EVENTS,
    async check({ broker, printed }) {
      (await broker.accept()).socket.resetAndDestroy();
      (await broker.accept()).send(Buffer.from([0x30, 0xff, 0xff, 0xff, 0xff, 0x01]));
      await broker.accept();
      expect(await printed(5)).toEqual([
        "connect",
        "disconnect closed",
        "connect",
        "disconnect bad packet",
        "connect",
      ]);
    },
  },
  {
    name: "close sends what waits, says goodbye, and calls back once the broker has hung up",
    app: `clock.subscribe("in/stop", function (text) {
      for (var i = 0; i < 10; i++) clock.publish("out/" + i, text);
      clock.close({ sleepMs: 600000 }, function () { console.log("closed " + clock.publish("out/late", "x")); });
    });`,
    async check({ broker, printed }) {
      const peer = await broker.accept();
      const payload = Buffer.alloc(1000, "x");
      peer.send(message("in/stop", payload));
      await peer.packet("pingreq");
      peer.send(PINGRESP);
      await peer.packet("disconnect");
      const { will } = await peer.packet("connect");
      expect(peer.packets.slice(-13)).toMatchObject([
        ...Array.from({ length: 10 }, (_, index) => ({ topic: `out/${index}`, payload })),
        { topic: "driftlock/leave/lamp", payload: Buffer.from(`${will?.payload},600000`) },
        { cmd: "pingreq" },
        { cmd: "disconnect" },
      ]);
      expect(await printed(0)).toEqual([]);

      peer.socket.end();
      await printed(1);
      // Past the longest first back-off.
      await sleep(1600);
      expect(await printed(1)).toEqual(["closed false"]);
      expect(broker.peers).toHaveLength(1);
    },
  },
  {
    name: "keeps its bound and its connection when the app calls a slow setTime",
    // The Linux target's clock cannot be set, so this gives it one that can, as a board's can.
    prelude: `var readHostTime = getTime, offsetS = 0;
    global.getTime = function () { return readHostTime() + offsetS; };
    global.setTime = function (timeS) {
      for (var untilS = readHostTime() + 0.2; readHostTime() < untilS; );
      offsetS = timeS - readHostTime();
    };`,
    app: `${PRINT_EVENTS}
    clock.on("sync", function () { console.log("sync"); });
    clock.on("fault", function () { console.log("fault"); });
    clock.subscribe("in/set", function (text) {
      var before = clock.now();
      setTime(getTime() + Number(text));
      clock.publish("out/set", JSON.stringify({ offsetS: offsetS, moved: clock.now() - before, bounds: clock.bounds() }));
    });`,
    async check({ broker, printed }) {
      const peer = await broker.accept();
      serveTime(peer);
      await printed(2);
      for (const [index, byS] of [3600, -7200].entries()) {
        const askedMs = gatewayMs();
        peer.send(message("in/set", `${byS}`));
        const { offsetS, moved, bounds } = JSON.parse(
          `${(await peer.published("out/", index + 1))[index].payload}`,
        );
        expect(offsetS / 3600).toBeCloseTo(Math.sign(byS));
        expect(bounds.latest).toBeGreaterThan(askedMs + 200);
        expect(bounds.earliest).toBeLessThan(gatewayMs());
        expect(moved).toBeGreaterThanOrEqual(0);
        expect(moved).toBeLessThan(gatewayMs() - askedMs);
        await peer.published("driftlock/sync/", peer.publishes("driftlock/sync/").length + 2);
      }
      expect(await printed(2)).toEqual(["connect", "sync"]);
    },
  },
];
