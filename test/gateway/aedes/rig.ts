/** An acceptor with hooks that allow everything, and clients on sockets in memory. */
import { Duplex } from "node:stream";
import { generate, type Packet, parser } from "mqtt-packet";
import { expect, onTestFinished, vi } from "vitest";
import { Acceptor } from "../../../gateway/aedes/acceptor.js";

export const soon = (check: () => unknown) => vi.waitFor(check, { interval: 2, timeout: 3000 });

export async function startAcceptor(hooks = {}) {
  const acceptor = await Acceptor.start(
    { loginMsMax: 10_000, loginBytesMax: 100 },
    { logIn: async () => "accepted", takeWill() {}, ...hooks },
  );
  onTestFinished(() => acceptor.close());

  function open() {
    const inbox: Packet[] = [];
    const incoming = parser().on("packet", (packet) => inbox.push(packet));
    const socket = new Duplex({
      read() {},
      write(chunk, _encoding, done) {
        incoming.parse(chunk);
        done();
      },
    });
    const owner = { read: vi.fn(() => socket.read()), onConnected: vi.fn(), onPacket: vi.fn() };
    const peer = {
      socket,
      owner,
      client: acceptor.attach(socket, owner),
      /** All in one chunk. */
      send: (...packets) => socket.push(Buffer.concat(packets.map((packet) => generate(packet)))),
      got: (cmd: string) => inbox.filter((packet) => packet.cmd === cmd),
    };
    return peer;
  }

  async function logIn(username: string, fields = {}) {
    const peer = open();
    peer.send({ cmd: "connect", clientId: "id", username, ...fields });
    await soon(() => expect(peer.got("connack")).toHaveLength(1));
    return peer;
  }
  return { acceptor, open, logIn };
}
