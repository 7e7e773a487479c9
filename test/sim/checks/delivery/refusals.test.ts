/** A run fails where the gateway's own broker would refuse or drop something. */
import { expect, test } from "vitest";
import { EmbeddedRules } from "../../../../sim/engine/embedded-rules.js";
import { CONNECT, run } from "../../run.js";

const LISTENER = `${CONNECT} clock.subscribe("cmd", print);`;
const crash = (length: string) => [{ at: "5s", kind: "crash", for: length }];

test.each([
  [
    "refuses a subscription to driftlock/time/b: the topic is reserved",
    { nodes: [{ code: `${CONNECT} clock.subscribe("driftlock/time/b", print);` }] },
  ],
  [
    "refuses a message on driftlock/mine: the topic is reserved",
    {
      nodes: [{ code: `${CONNECT} clock.on("sync", () => clock.publish("driftlock/mine", "x"));` }],
    },
  ],
  [
    "cannot keep a message on cmd: too much is waiting",
    {
      nodes: [{ code: LISTENER }],
      faults: crash("1h"),
      inputs: [{ at: "6s", every: "1ms", topic: "cmd", payload: "x".repeat(1000), qos: 1 }],
    },
  ],
  [
    "drops a message on cmd: it has waited for 7d",
    {
      duration: "169.01h",
      nodes: [{ code: LISTENER }],
      faults: crash("169h"),
      inputs: [{ at: "6s", topic: "cmd", payload: "go", qos: 1 }],
    },
  ],
])("the gateway %s", async (words, written) => {
  expect((await run(written)).violations).toMatchObject([
    { promise: "delivery", node: "a", message: `the gateway ${words}` },
  ]);
});

test("a wildcard does not bring another board's protocol messages", async () => {
  const code = `${CONNECT} clock.subscribe("driftlock/+/b", (text, topic) => print(topic));`;
  const { texts } = await run({ nodes: [{ code }, {}] });
  expect([...new Set(texts)]).toEqual(["driftlock/status/b"]);
});

test("what is replaced, cleared or acknowledged makes room again", () => {
  const rules = new EmbeddedRules(() => {});
  const big = { payload: "x".repeat(250_000), retain: true };
  const retain = (topic: string, more = {}) => rules.takePublish("a", { ...big, topic, ...more });
  const topics = Array.from({ length: 17 }, (_, index) => `t${index}`);
  expect(topics.filter((topic) => !retain(topic))).toEqual(["t16"]);
  expect([retain("t0"), retain("t1", { payload: "" }), retain("t16")]).toEqual([true, true, true]);

  const messages = topics.map((topic) => ({ ...big, topic, origin: { sentMs: 0 } }));
  const holdForBoth = (message) => rules.hold("a", message, 0) && rules.hold("b", message, 0);
  expect(messages.findIndex((message) => !holdForBoth(message))).toBe(16);
  rules.release("a", messages[0]);
  expect(holdForBoth(messages[16])).toBe(false);
  rules.release("b", messages[0]);
  expect(holdForBoth(messages[16])).toBe(true);
});
