/** An MQTT client that sends only what it is told to, and shows every packet in its order. */
import { once } from "node:events";
import { connect } from "node:net";
import { generate, type Packet, parser } from "mqtt-packet";
import { expect, onTestFinished, vi } from "vitest";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { request } from "../wire-samples.js";

export const soon = (check: () => unknown) => vi.waitFor(check, { interval: 2, timeout: 20_000 });

let lastId = 0;
const nextId = () => (lastId = (lastId % 65_535) + 1);

/** At QoS 1, unless `fields` says otherwise. */
export const publish = (topic: string, payload: string | Buffer, fields = {}) => ({
  cmd: "publish",
  topic,
  payload,
  qos: 1,
  messageId: nextId(),
  ...fields,
});

export const subscribe = (topic: string, qos = 1) => ({
  cmd: "subscribe",
  messageId: nextId(),
  subscriptions: [{ topic, qos }],
});

export const timeRequest = (name: string) =>
  publish(`driftlock/sync/${name}`, request(), { qos: 0 });

interface Site {
  gateway: { mqttPort: number };
  dataDir: string;
}

/** Its session is kept, unless `fields` says otherwise. `first` goes in the login's own segment. */
export async function bareClient(site: Site, name: string, fields = {}, ...first: object[]) {
  const socket = connect({ host: "127.0.0.1", port: site.gateway.mqttPort, noDelay: true });
  onTestFinished(() => void socket.destroy());
  // A reset is one way of being closed.
  socket.on("error", () => {});
  const packets: Packet[] = [];
  const incoming = parser().on("packet", (packet) => packets.push(packet));
  socket.on("data", (chunk) => incoming.parse(chunk));
  const closed = new Promise((resolve) => socket.once("close", resolve));
  const send = (...sent) => socket.write(Buffer.concat(sent.map((packet) => generate(packet))));
  const got = (cmd: string) => packets.filter((packet) => packet.cmd === cmd);
  const messages = () => got("publish").filter(({ topic }) => !topic.startsWith("driftlock/"));

  /** Resolves once the broker has handled all of it. */
  async function exchange(...sent) {
    const count = got("pingresp").length;
    send(...sent, { cmd: "pingreq" });
    while (got("pingresp").length === count) await once(socket, "data");
  }

  const { username, password } = issueCredentials(site.dataDir, name);
  const login = { clientId: name, username, password: Buffer.from(password), clean: false };
  await exchange({ cmd: "connect", ...login, ...fields }, ...first);
  return {
    socket,
    closed,
    packets,
    send,
    got,
    exchange,
    messages,
    isResumed: packets[0].sessionPresent,
    texts: () => messages().map(({ payload }) => String(payload)),
    ackedIds: () => got("puback").map(({ messageId }) => messageId),
    acknowledgeAll: () =>
      exchange(
        ...messages().flatMap(({ qos, messageId }) => (qos ? { cmd: "puback", messageId } : [])),
      ),
    async deliver(...sent) {
      const count = got("puback").length + sent.length;
      send(...sent);
      await soon(() => expect(got("puback")).toHaveLength(count));
    },
    async leave() {
      send({ cmd: "disconnect" });
      await closed;
    },
  };
}

/** Leaves a kept session behind. */
export async function sleeper(site: Site, name: string, filter: string, fields = {}) {
  await (await bareClient(site, name, fields, subscribe(filter))).leave();
}
