import { expect, test } from "vitest";
import { Broker, BrokerDisk } from "../../../sim/engine/broker.js";
import { EventQueue } from "../../../sim/engine/event-queue.js";
import { encodePublish, PacketReader, type Qos } from "../../../sim/engine/mqtt.js";

const field = (text: string) => String.fromCharCode(0, text.length) + text;
const packet = (header: number, body: string) => String.fromCharCode(header, body.length) + body;
const subscribe = (filter: string, qos = "\x01") => packet(0x82, `\0\x09${field(filter)}${qos}`);
const publish = (header: number, topic: string, rest: string) =>
  packet(header, field(topic) + rest);
const [NEW_SESSION, OLD_SESSION] = ["\x20\x02\0\0", "\x20\x02\x01\0"];
const [PING, PONG, DISCONNECT] = ["\xc0\0", "\xd0\0", "\xe0\0"];

function setUp() {
  const [queue, disk] = [new EventQueue(), new BrokerDisk()];
  let broker = new Broker(queue, disk);
  return {
    restart() {
      broker.kill();
      broker = new Broker(queue, disk);
    },
    command: (payload: string, qos: Qos = 1, retain = false) =>
      broker.publish({ topic: "cmd", payload, qos, retain }, { sentMs: 0 }),
    /** Returns a function that sends bytes, and gives the packets that came since its last call. */
    join(isClean = false) {
      const heard: string[] = [];
      const session = broker.accept({
        send: (bytes) => heard.push(bytes),
        deliver: (...delivery) => heard.push(encodePublish(...delivery)),
        close: () => heard.push("closed"),
      });
      const send = (bytes: string) => {
        for (const each of new PacketReader().read(bytes))
          broker.receive(session, each, { sentMs: 0 });
      };
      send(packet(0x10, `${field("MQTT")}\x04${isClean ? "\x02" : "\0"}\0\0${field("a")}`));
      return (bytes = "") => (send(bytes), heard.splice(0));
    },
  };
}

test("a publish at QoS 1 is acknowledged, and goes on at the QoS of each subscription", () => {
  const say = setUp().join();
  say(subscribe("one") + subscribe("zero", "\0"));
  expect(say(publish(0x32, "one", "\0\x07x") + publish(0x3a, "zero", "\0\x08y"))).toEqual([
    "\x40\x02\0\x07",
    publish(0x32, "one", "\0\x01x"),
    "\x40\x02\0\x08",
    publish(0x30, "zero", "y"),
  ]);
});

test("a kept session gets what it missed at QoS 1, through a restart, before any other reply", () => {
  const { join, command, restart } = setUp();
  const say = join();
  expect(say(subscribe("cmd"))).toEqual([NEW_SESSION, "\x90\x03\0\x09\x01"]);
  command("acknowledged");
  command("unanswered");
  say(`\x40\x02\0\x01${DISCONNECT}`);
  command("missed");
  command("at QoS 0", 0);
  restart();
  command("after the restart");
  expect(join()(PING)).toEqual([
    OLD_SESSION,
    publish(0x3a, "cmd", "\0\x02unanswered"),
    publish(0x32, "cmd", "\0\x03missed"),
    publish(0x32, "cmd", "\0\x04after the restart"),
    PONG,
  ]);
});

test("a clean session and UNSUBSCRIBE both end the waiting", () => {
  const { join, command } = setUp();
  join()(subscribe("cmd") + DISCONNECT);
  command("discarded");
  expect(join(true)(DISCONNECT)).toEqual([NEW_SESSION, "closed"]);
  const say = join();
  expect(say()).toEqual([NEW_SESSION]);
  say(subscribe("cmd") + packet(0xa2, `\0\x0a${field("cmd")}`) + DISCONNECT);
  command("unheard");
  expect(join()()).toEqual([OLD_SESSION]);
});

test("a retained message outlives a restart, and only a replay of it is flagged", () => {
  const { join, command, restart } = setUp();
  command("on", 1, true);
  restart();
  const say = join();
  expect(say(subscribe("cmd") + PING).slice(2)).toEqual([publish(0x33, "cmd", "\0\x01on"), PONG]);
  command("off", 0, true);
  expect(say()).toEqual([publish(0x30, "cmd", "off")]);
});
