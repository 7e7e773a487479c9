import { expect, test } from "vitest";
import { PacketReader } from "../../../sim/engine/mqtt.js";

const field = (text: string) => String.fromCharCode(0, text.length) + text;
const packet = (header: number, body: string) => String.fromCharCode(header, body.length) + body;
const connect = (flags: number, ...strings: string[]) =>
  packet(0x10, field("MQTT") + String.fromCharCode(4, flags, 0, 45) + strings.map(field).join(""));
const subscribe = (filter: string, qos = "\0", id = "\0\x01") =>
  packet(0x82, id + field(filter) + qos);
const typesOf = (bytes: string) => new PacketReader().read(bytes).map(({ type }) => type);

test.each([
  ["a reserved flag", connect(0x03, "a")],
  ["a retained will with no will", connect(0x22, "a")],
  ["a will with a wildcard", connect(0x06, "a", "+", "")],
  ["a password with no user", connect(0x42, "a", "secret")],
  ["a user that is only announced", connect(0x82, "a")],
  ["a user that is not announced", connect(0x02, "a", "user")],
  ["a null in a topic", packet(0x30, field("a\0b"))],
  ["packet id 0", subscribe("a", "\0", "\0\0")],
  ["QoS 3", subscribe("a", "\x03")],
  ...["", "a#", "#/a", "a/+b", "a\0"].map((each) => [JSON.stringify(each), subscribe(each)]),
  ["a ping with a body", packet(0xc0, "x")],
])("MQTT 3.1.1 forbids %s", (_, bytes) => {
  expect(typesOf(bytes)).toEqual(["malformed"]);
});

test("a full login and every form of filter are read", () => {
  const filters = ["#", "+", "/", "a/+/b/#", "+/+", "a//b"];
  const login = connect(0xe6, "a", "will", "", "user", "secret");
  expect(typesOf(login + filters.map((each) => subscribe(each, "\x02")).join(""))).toEqual([
    "connect",
    ...filters.map(() => "subscribe"),
  ]);
});
