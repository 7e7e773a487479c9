/** A TCP server on loopback that decodes MQTT, and sends only what a test tells it to. */
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { generate, type IPublishPacket, type Packet, parser } from "mqtt-packet";
import { type Rig, waitUntil } from "../../../benchmarks/rig/rig.js";

/** Long enough that the board mostly reads each piece alone. No outcome depends on it. */
const PIECE_GAP_MS = 5;

export function message(topic: string, payload: string | Buffer, retain = false) {
  return generate({ cmd: "publish", topic, payload, qos: 0, dup: false, retain });
}

/** A message at QoS 1. */
export function command(messageId: number, topic: string, payload: string, retain = false) {
  return generate({ cmd: "publish", topic, payload, qos: 1, messageId, dup: false, retain });
}

export function puback(messageId = 0) {
  return generate({ cmd: "puback", messageId });
}

export function suback(messageId = 0, granted = 1) {
  return generate({ cmd: "suback", messageId, granted: [granted] });
}

export const PINGRESP = generate({ cmd: "pingresp" });

export function connack(returnCode = 0) {
  return generate({ cmd: "connack", returnCode, sessionPresent: false });
}

export class Peer {
  readonly packets: Packet[] = [];
  readonly openedMs = performance.now();
  isClosed = false;

  constructor(readonly socket: Socket) {
    const decoder = parser().on("packet", (packet) => this.packets.push(packet));
    socket.on("data", (bytes) => decoder.parse(bytes));
    socket.on("close", () => (this.isClosed = true));
    // A board that is stopped resets its connection.
    socket.on("error", () => {});
  }

  /** Waits for the board's `count`th packet of this kind. */
  async packet<Kind extends Packet["cmd"]>(kind: Kind, count = 1) {
    const found = () => this.packets.filter(({ cmd }) => cmd === kind)[count - 1];
    await waitUntil(
      () => found() !== undefined,
      () => `No ${kind} number ${count} in: ${this.packets.map(({ cmd }) => cmd)}`,
    );
    return found() as Extract<Packet, { cmd: Kind }>;
  }

  publishes(topicStart: string) {
    return this.packets.filter(
      (packet): packet is IPublishPacket =>
        packet.cmd === "publish" && packet.topic.startsWith(topicStart),
    );
  }

  /** Waits for `count` messages on topics that start so. */
  async published(topicStart: string, count: number) {
    await waitUntil(
      () => this.publishes(topicStart).length >= count,
      () => `Only ${this.publishes(topicStart).length} of ${count} messages on ${topicStart}`,
    );
    return this.publishes(topicStart);
  }

  filters() {
    return this.packets.flatMap((packet) =>
      packet.cmd === "subscribe" ? packet.subscriptions.map(({ topic }) => topic) : [],
    );
  }

  /** All in one write. */
  send(...packets: Buffer[]) {
    this.socket.write(Buffer.concat(packets));
  }

  async sendInPieces(bytes: Buffer, pieceBytes: number) {
    for (let start = 0; start < bytes.length; start += pieceBytes) {
      this.send(bytes.subarray(start, start + pieceBytes));
      await sleep(PIECE_GAP_MS);
    }
  }

  closed() {
    return waitUntil(
      () => this.isClosed,
      () => "The board kept the connection open",
    );
  }
}

export async function startScriptedBroker(rig: Rig) {
  const peers: Peer[] = [];
  const server = createServer({ noDelay: true }, (socket) => peers.push(new Peer(socket)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  rig.defer(() => {
    server.close();
    for (const { socket } of peers) socket.destroy();
  });

  let takenCount = 0;
  /** The next connection, once its login has come. */
  async function next() {
    await waitUntil(
      () => peers.length > takenCount,
      () => `No connection number ${takenCount + 1}`,
    );
    const peer = peers[takenCount++];
    await peer.packet("connect");
    return peer;
  }

  /** Accepts the next login. The first sync request follows the subscriptions. */
  async function accept() {
    const peer = await next();
    peer.send(connack());
    await peer.published("driftlock/sync/", 1);
    return peer;
  }

  return { port: (server.address() as AddressInfo).port, peers, next, accept };
}
