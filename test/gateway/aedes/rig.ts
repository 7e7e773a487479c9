/** A router with hooks that allow everything, and clients on sockets in memory. */
import { Duplex } from "node:stream";
import { generate, type Packet, parser } from "mqtt-packet";
import { expect, onTestFinished, vi } from "vitest";
import { Router } from "../../../gateway/aedes/router.js";

export const soon = (check: () => unknown) => vi.waitFor(check, { interval: 2, timeout: 3000 });

export const publish = (topic: string, payload: string, fields = {}) => ({
  cmd: "publish",
  topic,
  payload,
  ...fields,
});

export const subscribe = (filters: string[], qos = 0) => ({
  cmd: "subscribe",
  messageId: 1,
  subscriptions: filters.map((topic) => ({ topic, qos })),
});

export async function startRouter(hooks = {}) {
  const router = await Router.start({ loginMsMax: 10_000, loginBytesMax: 100 });
  onTestFinished(() => router.close());
  const allow = () => true;
  const defaults = { mayPublish: allow, maySubscribe: allow, mayReceive: allow };
  router.setHooks({ logIn: () => "accepted", ...defaults, ...hooks });

  function open() {
    const inbox: Packet[] = [];
    const incoming = parser().on("packet", (packet) => inbox.push(packet));
    let finishWrite = () => {};
    const socket = new Duplex({
      read() {},
      write(chunk, _encoding, done) {
        incoming.parse(chunk);
        if (peer.isReading) done();
        else finishWrite = done;
      },
    });
    const owner = { read: vi.fn(() => socket.read()), onBuffered: vi.fn() };
    const peer = {
      socket,
      owner,
      client: router.attach(socket, owner),
      isReading: true,
      finishWrite: () => finishWrite(),
      /** All in one chunk. */
      send: (...packets) => socket.push(Buffer.concat(packets.map((packet) => generate(packet)))),
      got: (cmd: string) => inbox.filter((packet) => packet.cmd === cmd),
      texts: () => peer.got("publish").map(({ payload }) => String(payload)),
      async subscribe(filters: string[], qos = 0) {
        peer.send(subscribe(filters, qos));
        await soon(() => expect(peer.got("suback")).not.toEqual([]));
        return peer;
      },
    };
    return peer;
  }

  async function logIn(username: string, fields = {}) {
    const peer = open();
    peer.send({ cmd: "connect", clientId: "id", username, ...fields });
    await soon(() => expect(peer.got("connack")).toHaveLength(1));
    return peer;
  }
  return { router, open, logIn };
}
