import { expect, test } from "vitest";
import { CLOSING } from "../../../../firmware/core/clock.js";
import { joinMutex } from "../../../../firmware/core/mutex/mutex.js";
import { boot, dice, emit, wait } from "../../../support/stage.js";
import { Circle, messagesOf } from "./circle.js";

test("a member that is down blocks every grant, and they go on once it is back", () => {
  const circle = new Circle();
  circle.lock("1");
  circle.run(120_000, "3");
  expect(circle.holders).toEqual([]);
  circle.boot("3");
  circle.run(1000);
  expect(circle.holders).toEqual(["1"]);
});

test("a holder that reboots gives up the lock, and its next token is higher", () => {
  const circle = new Circle();
  circle.lock("1");
  circle.run();
  circle.lock("2");
  circle.boot("1");
  circle.lock("1");
  circle.run(1000);
  expect(circle.holders).toEqual(["2"]);
  circle.holding[0].release();
  circle.run();
  const tokens = circle.grants.map(({ token }) => token);
  expect(circle.holders).toEqual(["1"]);
  expect(tokens).toEqual([...new Set(tokens)].sort((a, b) => a - b));
});

test("all but the holder reboot at once, and hear every old frame again: it stays the only one", () => {
  const circle = new Circle();
  for (const id of ["2", "3", "1"]) {
    circle.holding[0]?.release();
    circle.lock(id);
    circle.run(1000);
  }
  const old = [...circle.delivered];
  for (const id of ["2", "3"]) circle.boot(id);
  for (const id of ["2", "3"]) circle.lock(id);
  for (let round = 0; round < 2; round++) {
    for (const packet of old) circle.deliver(packet);
    circle.run(10_000);
    expect(circle.holders).toEqual(["1"]);
  }
  circle.holding[0].release();
  circle.run();
  expect(circle.holders).toHaveLength(1);
});

test("under any mix of loss, replay, reordering and reboots, it is safe and then goes on", () => {
  for (let seed = 1; seed <= 300; seed++) {
    const circle = new Circle();
    const { stage, ids, delivered, grants } = circle;
    const below = dice(seed);
    const pick = <Item>(list: Item[]) => list[below(list.length)];
    for (let step = 0; step < 300; step++) {
      const roll = below(100);
      if (roll < 2) circle.boot(pick(ids));
      else if (roll < 8) circle.lock(pick(ids), { timeoutMs: 500 + below(9000) });
      else if (roll < 12) circle.holding[0]?.release();
      else if (roll < 15) stage.packets.shift();
      else if (roll < 23) circle.deliver(pick(delivered));
      else if (roll < 28 || stage.packets.length === 0) wait(stage, 300);
      else circle.deliver(roll < 40 ? pick(stage.packets) : stage.packets[0]);
      if (circle.holders.length > 1) throw new Error(`two holders with seed ${seed}`);
    }
    circle.run(20_000);
    circle.holding[0]?.release();
    for (const id of ids) circle.lock(id);
    for (let round = 0; round < ids.length; round++) {
      circle.run();
      circle.holding[0].release();
    }
    const tokens = grants.map(({ token }) => token);
    expect(tokens, `seed ${seed}`).toEqual([...new Set(tokens)].sort((a, b) => a - b));
    expect(circle.printed).toEqual([]);
  }
});

test("a request can time out or be cancelled, and neither touches a grant", () => {
  const circle = new Circle();
  const cancelHolder = circle.lock("1", { timeoutMs: 500 });
  circle.run();
  circle.lock("2", { timeoutMs: 500 });
  circle.lock("3")();
  cancelHolder();
  circle.run(1000);
  expect([circle.holders, circle.failures]).toEqual([["1"], ["2 timeout"]]);
  circle.grants[0].release();
  circle.grants[0].release();
  circle.lock("3");
  circle.run();
  expect(circle.grants.map(({ id }) => id)).toEqual(["1", "3"]);
});

test("locks with different names are held at once", () => {
  const circle = new Circle();
  circle.lock("1");
  circle.lock("2", {}, "pump");
  circle.run();
  expect(circle.holders.sort()).toEqual(["1", "2"]);
});

test("a ninth open request is refused, and so is one behind a silent member's backlog", () => {
  const circle = new Circle();
  const cancels = Array.from({ length: 9 }, () => circle.lock("1"));
  circle.run(0, "3");
  expect(circle.failures).toEqual(["1 queue full"]);
  for (const cancel of cancels) cancel();
  circle.lock("1");
  circle.run(0, "3");
  expect(circle.failures).toHaveLength(2);
  circle.run(2000);
  circle.lock("1");
  circle.run();
  expect(circle.holders).toEqual(["1"]);
});

test("requests from a member that confirms nothing are not answered without end", () => {
  const circle = new Circle(["1", "2"]);
  for (let at = 0; at < 200; at += 2) {
    const text = JSON.stringify([1, "2", 1, 1, 0, 0, at, [1, at + 2, "bus"], [3, at + 3, at + 2]]);
    circle.deliver({ from: "2", topic: "site-mutex/line/1", text });
  }
  expect(circle.stage.packets.flatMap(messagesOf)).toHaveLength(24);
});

test("closing fails what waits, and leaves a grant held", () => {
  const circle = new Circle();
  circle.lock("1");
  circle.lock("1");
  circle.run();
  emit(circle.stage, "1", CLOSING);
  circle.lock("1");
  circle.run();
  expect([circle.holders, circle.failures]).toEqual([["1"], ["1 closed", "1 closed"]]);
});

test("a full Storage delays a message, and loses none", () => {
  const circle = new Circle();
  circle.orders["1"].raise(5000);
  circle.lock("1");
  circle.stage.isStorageFull = true;
  expect(() => circle.pass("1", "2")).toThrow("Storage is full");
  circle.stage.isStorageFull = false;
  circle.run(1000);
  expect(circle.holders).toEqual(["1"]);
});

test("members whose lists differ are told so, and are granted nothing", () => {
  const circle = new Circle();
  circle.boot("1", ["2", "1"]);
  circle.lock("1");
  circle.run(20_000);
  expect(circle.holders).toEqual([]);
  expect(circle.printed).toContainEqual({ id: "2", warning: "mutex: member lists differ" });
});

test("a member whose Storage was erased says so, until all have restarted", () => {
  const circle = new Circle();
  circle.boot("1");
  circle.run(1000);
  circle.stage.files = {};
  circle.boot("1");
  circle.lock("1");
  circle.run(2000);
  const warning = "mutex: Storage was erased; restart all members";
  expect([circle.holders, circle.printed]).toEqual([[], [{ id: "1", warning }]]);
  for (const id of ["2", "3"]) circle.boot(id);
  circle.run(2000);
  expect(circle.holders).toEqual(["1"]);
});

test.each([
  "",
  "null",
  "12",
  '{"0":1,"length":1e9}',
  '[2,"2",1,1,0,0,0]',
  '[1,"2",1e15,1,0,"1 2 3",0]',
  '[1,"2",1,1,0,0,0,[1,1e15,"bus"]]',
  '[1,"2",1,1,0,0,0,[1,5,"a/b"]]',
  '[1,"2",1,1,0,0,0,[9,5,1]]',
  '[1,"2",1,1,0,0,0,null]',
])("the frame %j is reported once, and changes nothing", (text) => {
  const circle = new Circle();
  for (let each = 0; each < 2; each++)
    circle.deliver({ from: "", topic: "site-mutex/line/1", text });
  circle.lock("1");
  circle.run();
  expect(circle.printed).toEqual([{ id: "1", warning: "mutex: malformed frame" }]);
  expect(circle.holding.map(({ token }) => token)).toEqual([2 * 16]);
});

test.each([
  [["1"], /2 to 16/],
  [["2", "3"], /with this board/],
  [["1", "1", "2"], /once/],
  [Array.from({ length: 17 }, (_, at) => `${at}`), /2 to 16/],
  ["1 2", /list/],
  [["1", "2", "2"], /repeated name 2/],
  [["1", "a/+"], /bad or repeated name a/],
])("the list %j is refused", (ids, message) => {
  expect(() => new Circle().boot("1", ids as string[])).toThrow(message);
});

test("a name is joined once in a boot, and a lock needs a plain name and a function", () => {
  const { port, order } = boot(new Circle().stage, "1");
  const mutex = joinMutex(port, order, "line", ["1", "2"]);
  expect(() => joinMutex(port, order, "line", ["1", "2"])).toThrow(/repeated name line/);
  expect(() => mutex.lock("a b", () => {})).toThrow(/name a b/);
  expect(() => mutex.lock("bus", () => {}, { holdMsMax: 1 } as never)).toThrow(/option holdMsMax/);
  expect(() => mutex.lock("bus", undefined)).toThrow(/needs a function/);
});
