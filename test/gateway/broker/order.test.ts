import { createConnection } from "node:net";
import { generate } from "mqtt-packet";
import { beforeEach, expect, test } from "vitest";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { bareClient, publish, sleeper, soon, subscribe, timeRequest } from "./bare-client.js";

beforeEach(withoutThreads);

const counted = (length: number, prefix = "") => Array.from({ length }, (_, at) => prefix + at);
const CLEAN = { clean: true };

test("mixed QoS and retained traffic reaches every subscriber whole, and in one order", async () => {
  const site = await startRig();
  const readers = [
    await bareClient(site, "kept", {}, subscribe("app/#"), subscribe("app/+", 0)),
    await bareClient(site, "clean", CLEAN, subscribe("app/#", 2)),
    await bareClient(site, "plain", CLEAN, subscribe("+/+", 0)),
  ];
  const writers = [await bareClient(site, "a"), await bareClient(site, "b")];
  const sent = ["a", "b"].map((name) =>
    counted(300, name).map((text, at) =>
      publish(`app/${name}`, text, { qos: at % 3, retain: at % 5 < 2 }),
    ),
  );
  await Promise.all(writers.map((writer, at) => writer.exchange(...sent[at])));
  for (const reader of readers) await reader.exchange();

  const order = readers[0].texts();
  for (const name of "ab")
    expect(order.filter((text) => text[0] === name)).toEqual(counted(300, name));
  for (const reader of readers) expect(reader.texts()).toEqual(order);
  expect(readers.map((reader) => reader.messages().filter(({ qos }) => qos === 1).length)).toEqual([
    400, 400, 0,
  ]);
  expect(readers[0].messages().some(({ retain }) => retain)).toBe(false);
  const answers = () => writers[0].packets.filter(({ cmd }) => /puback|pubrec/.test(cmd));
  const asked = sent[0].filter(({ qos }) => qos > 0).map(({ messageId }) => messageId);
  await soon(() => expect(answers().map(({ messageId }) => messageId)).toEqual(asked));
});

test("a repeat at QoS 2 is answered and not delivered, until its id is released", async () => {
  const site = await startRig();
  const lamp = await bareClient(site, "lamp", CLEAN, subscribe("app"));
  const message = publish("app", "once", { qos: 2 });
  await lamp.exchange(message, message, { cmd: "pubrel", messageId: message.messageId });
  expect([lamp.texts(), lamp.got("pubrec").length, lamp.got("pubcomp").length]).toEqual([
    ["once"],
    2,
    1,
  ]);
  await lamp.exchange(message);
  expect(lamp.texts()).toEqual(["once", "once"]);
});

test("what waits and what is retained come before the reply to any later packet", async () => {
  const site = await startRig();
  await sleeper(site, "lamp", "command");
  const server = await bareClient(site, "server");
  // More than a backlog may hold, and more than a socket takes at once.
  const settings = counted(15).map((at) =>
    publish(`set/${at}`, at.padEnd(200_000), { retain: true }),
  );
  await server.deliver(...counted(300).map((text) => publish("command", text)), ...settings);

  const lamp = await bareClient(site, "lamp", {}, subscribe("set/#", 0), timeRequest("lamp"));
  expect(lamp.packets.map(({ cmd, topic }) => topic ?? cmd)).toEqual([
    "connack",
    ...Array(300).fill("command"),
    "suback",
    ...settings.map(({ topic }) => topic),
    "driftlock/time/lamp",
    "pingresp",
  ]);
  expect(lamp.texts().slice(0, 300)).toEqual(counted(300));
});

test.each([
  ["a/#", ["a", "a/", "a/b", "a/b/c"]],
  ["a/+", ["a/", "a/b"]],
  ["+", ["a", "ab"]],
  ["#", ["a", "a/", "a/b", "a/b/c", "ab", "tür/ü"]],
  ["$own/#", ["$own/a"]],
  ["tür/+", ["tür/ü"]],
])("%s matches the same topics live and retained", async (filter, matched) => {
  const site = await startRig();
  const live = await bareClient(site, "live", CLEAN, subscribe(filter));
  const topics = ["a", "a/", "a/b", "a/b/c", "ab", "tür/ü", "$own/a"];
  await live.deliver(...topics.map((topic) => publish(topic, topic, { retain: true })));
  const late = await bareClient(site, "late", CLEAN, subscribe(filter));
  expect([live.texts(), late.texts()]).toEqual([matched, matched]);
  expect(late.messages().every(({ retain, qos }) => retain && qos === 1)).toBe(true);
});

test.each([
  ["a wildcard in a topic", publish("a/+", "")],
  ["a topic of 101 levels", publish(`${"a/".repeat(100)}a`, "")],
  ["a filter with # inside", subscribe("a/#/b")],
  ["a filter with + inside a level", subscribe("a+")],
  ["a broker's packet", { cmd: "pingresp" }],
])("%s closes the connection, and is counted", async (_name, packet) => {
  const site = await startRig();
  const lamp = await bareClient(site, "lamp");
  lamp.send(packet);
  await lamp.closed;
  expect(lamp.ackedIds()).toEqual([]);
  expect(await site.metrics()).toContain('{cause="malformed"} 1');
});

test("a subscribed client that closes right after a burst loses none of it, even if it is back at once", async () => {
  const site = await startRig();
  const reader = await bareClient(site, "reader", CLEAN, subscribe("app", 0));
  const { username, password } = issueCredentials(site.dataDir, "lamp");
  const will = { topic: "app", payload: "will" };
  const login = {
    cmd: "connect",
    clientId: "lamp",
    username,
    password: Buffer.from(password),
    will,
  };
  const socket = createConnection({ host: "127.0.0.1", port: site.gateway.mqttPort });
  socket.write(Buffer.concat([login, subscribe("app", 0)].map((packet) => generate(packet))));
  await soon(() => expect(socket.readableLength).toBe(9));
  const texts = counted(500).map((text) => text.padEnd(100));
  const burst = [...texts.map((text) => publish("app", text, { qos: 0 })), { cmd: "disconnect" }];
  socket.write(Buffer.concat(burst.map((packet) => generate(packet))), () => socket.destroy());

  await bareClient(site, "lamp", CLEAN, publish("app", "back", { qos: 0 }));
  await reader.exchange();
  expect(reader.texts()).toEqual([...texts, "back"]);
});
