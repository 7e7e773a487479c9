import { describe, expect, test } from "vitest";
import { Random } from "../../../../sim/physics/random.js";
import { boards, envelope, stampFrom, type TestBoard } from "./rig.js";

const CAUSAL = { causal: true };
const shown = (inbox: ReturnType<TestBoard["listen"]>) =>
  inbox.map(({ data, missedCause }) => `${data}${missedCause ? "!" : ""}`).join(" ");

/** `a` asks, and `b` answers once it has heard. */
function conversation(askTopic = "chat/a") {
  const [a, b, reader] = boards("a", "b", "reader");
  b.listen("#");
  const ask = a.send(askTopic, "ask");
  b.hear(ask);
  return { a, reader, ask, answer: b.send("chat/b", "answer") };
}

describe("plain delivery", () => {
  test("messages come as they arrive, with the sender's stamp", () => {
    const { reader, ask, answer } = conversation();
    const inbox = reader.listen("chat/+");
    reader.hear(answer, ask, ask);
    expect(shown(inbox)).toBe("answer ask ask");
    expect(inbox[0]).toMatchObject({ stamp: JSON.parse(answer.text).stamp, topic: "chat/b" });
  });

  test.each([
    ...["on", "", "12 apples", "21.5", "null", "{broken"].map((text) => [text, text]),
    ...[[1, 2], { data: 1, unit: "C" }, { celsius: 21, stamp: 1700 }, { data: 1, stamp: 0 }].map(
      (value) => [JSON.stringify(value), value],
    ),
  ] as [string, unknown][])("the plain message %j arrives whole, with no stamp", (text, data) => {
    const [a] = boards("a");
    const inboxes = [a.listen("t"), a.listen("t", CAUSAL)];
    a.hear({ topic: "t", text });
    for (const inbox of inboxes) expect(inbox).toEqual([{ data, topic: "t" }]);
    expect(a.order.event().lamport).toBe(1);
  });

  test.each([0, "", false, null, undefined])("the data %j survives", (data) => {
    const [a, b] = boards("a", "b");
    const inbox = b.listen("t");
    b.hear(a.send("t", data));
    expect(inbox[0].data).toBe(data);
  });

  test("a message that could not be sent is nobody's cause", () => {
    const [a, b] = boards("a", "b");
    const inbox = b.listen("t", CAUSAL);
    a.isOnline = false;
    expect(a.order.publish("t", "lost")).toBe(false);
    a.isOnline = true;
    b.hear(a.send("t", "sent"));
    expect(shown(inbox)).toBe("sent");
  });

  test("events, sends and receipts are reported to the gateway", () => {
    const [a] = boards("a");
    a.listen("t");
    const { life } = a.order.event(7);
    a.hear(a.send("t"));
    const reports = a.sent.filter(({ topic }) => topic === "site/event/a");
    const stampAt = (count: number) =>
      stampFrom("a", count, { vector: { a: count }, life, lives: ` a:${life},` });
    expect(reports.map(({ text }) => JSON.parse(text))).toEqual([
      [1, stampAt(1), 7, 0, 0],
      [1, stampAt(2), "t", 1, 0],
      [1, stampAt(3), "t", ["a", 2, life], 0],
    ]);
  });
});

describe("causal delivery", () => {
  test("a retained message does not wait for those that it took the place of", () => {
    const [a, b] = boards("a", "b");
    const inbox = b.listen("state", { causal: true });
    a.send("state", "off");
    const retained = { ...a.send("state", "on"), isRetained: true };
    b.hear(retained, a.send("state", "dim"), retained);
    expect(inbox.map(({ data, missedCause }) => [data, missedCause])).toEqual([
      ["on", undefined],
      ["dim", undefined],
    ]);
  });

  test("a message that is held when its subscription is cancelled is not delivered", () => {
    const [a, b] = boards("a", "b");
    const heard: unknown[] = [];
    const cancel = b.order.subscribe("t", (data) => heard.push(data), { causal: true });
    const [first, , third] = [1, 2, 3].map((count) => a.send("t", count));
    b.hear(first, third);
    cancel();
    b.wait(3000);
    expect(heard).toEqual([1]);
  });

  test.each(["chat/+", "chat/#", "+/+", "#"])(
    "on %s an answer waits for its question",
    (filter) => {
      const { reader, ask, answer } = conversation();
      const inbox = reader.listen(filter, CAUSAL);
      reader.hear(answer, answer);
      expect(reader.order.event().vector).toEqual({ reader: 1 });
      reader.hear(ask, ask, answer);
      reader.wait(5000);
      expect(shown(inbox)).toBe("ask answer");
    },
  );

  test("a cause outside the filter is not waited for", () => {
    const { reader, answer } = conversation("private");
    const inbox = reader.listen("chat/#", CAUSAL);
    reader.hear(answer);
    expect(shown(inbox)).toBe("answer");
    expect(reader.timerCount).toBe(0);
  });

  test("a lost cause is given up after 2 s, and is still delivered if it comes", () => {
    const { reader, ask, answer } = conversation();
    const inbox = reader.listen("chat/+", CAUSAL);
    reader.hear(answer);
    reader.wait(1999);
    expect(inbox).toEqual([]);
    reader.wait(1);
    reader.hear(ask, ask);
    expect(shown(inbox)).toBe("answer! ask");
  });

  test("the timer of a message that has gone cuts no other's wait short", () => {
    const { reader, ask, answer } = conversation();
    const inbox = reader.listen("chat/+", CAUSAL);
    const causes = { "c/chat/c": 8 };
    reader.hear(envelope("chat/c", 9, stampFrom("c", 9, { causes })));
    reader.hear(envelope("chat/c", 8, stampFrom("c", 8)));
    reader.wait(1900);
    reader.hear(answer);
    reader.wait(1900);
    reader.hear(ask);
    expect(shown(inbox)).toBe("8 9 ask answer");
  });

  test("the 17th held message forces the oldest out, and none is lost", () => {
    const [a, reader] = boards("a", "reader");
    const inbox = reader.listen("t", CAUSAL);
    const [, ...rest] = Array.from({ length: 18 }, (_, index) => a.send("t", index));
    reader.hear(...rest.slice(0, 16));
    expect(inbox).toEqual([]);
    reader.hear(rest[16]);
    expect(shown(inbox)).toBe("1! 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17");
  });

  test("a handler that throws loses no other message", () => {
    const { reader, ask, answer } = conversation();
    reader.order.subscribe(
      "chat/+",
      (data) => {
        throw data;
      },
      CAUSAL,
    );
    reader.hear(answer, ask);
    expect(reader.errors).toEqual(["ask", "answer"]);
  });

  test("a stamp names the latest causes that fit in 500 bytes", () => {
    const [a] = boards("a");
    for (let index = 1; index < 200; index++) a.send(`topic/${index}`);
    const { causes } = JSON.parse(a.send("last").text).stamp;
    expect(JSON.stringify(causes).length).toBeGreaterThan(480);
    expect(JSON.stringify(causes).length).toBeLessThanOrEqual(500);
    expect(Object.values(causes)).toEqual(Array.from({ length: 27 }, (_, index) => 173 + index));
  });

  test("shuffled and repeated talk comes out once each, causes first", () => {
    for (let seed = 1; seed <= 200; seed++) {
      const random = Random.fromSeed(seed);
      const below = (limit: number) => Math.floor(random.next() * limit);
      const [reader, ...talkers] = boards("reader", "a", "b", "c");
      const inbox = reader.listen("chat/+", CAUSAL);
      const pasts = talkers.map(() => new Set<number>());
      const messages: { topic: string; text: string; past: number[] }[] = [];
      for (const talker of talkers) talker.listen("chat/+");
      for (let index = 0; index < 10; index++) {
        const [who, heard] = [below(3), below(index)];
        if (index > 0) {
          talkers[who].hear(messages[heard]);
          for (const cause of [heard, ...messages[heard].past]) pasts[who].add(cause);
        }
        messages.push({ ...talkers[who].send(`chat/${below(2)}`, index), past: [...pasts[who]] });
        pasts[who].add(index);
      }
      const arrivals = [...messages, ...messages.slice(4)];
      while (arrivals.length > 0) reader.hear(...arrivals.splice(below(arrivals.length), 1));
      const order = inbox.map(({ data }) => data as number);
      expect(order.toSorted(), `seed ${seed}`).toEqual([...messages.keys()]);
      const early = order.filter((index, place) =>
        messages[index].past.some((cause) => order.indexOf(cause) > place),
      );
      expect(early, `seed ${seed}`).toEqual([]);
      expect(shown(inbox)).not.toContain("!");
    }
  });
});
