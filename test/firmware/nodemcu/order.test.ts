import fc from "fast-check";
import { expect, test } from "vitest";
import { luaLiteral, quoteLua } from "../../../toolchain/install/lua-literal.js";
import { ATTACH, PROFILE, syncedBoard } from "./rig.js";

const stampOf = (node: string, lamport: number, causes = {}) => ({
  node,
  lamport,
  vector: { [node]: lamport },
  causes,
});

test("JSON comes back as it went, but for null", () => {
  const rig = syncedBoard(ATTACH, { heapBytes: Infinity });
  const leaf = fc.oneof(
    fc.boolean(),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.string({ unit: "binary" }),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie("value")),
      fc.dictionary(fc.string(), tie("value")),
    ),
  }));
  const property = fc.property(value, (each) => {
    const text = JSON.stringify([each]);
    expect(JSON.parse(rig.evaluate(`json.toJson(json.fromJson(${luaLiteral(text)}))`))).toEqual(
      JSON.parse(text),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['["\\u20ac\\ud83d\\ude00\\/"]', '["€😀/"]'],
  ['{"b":1,"a":null,"c":[null,2]}', '{"b":1,"c":[null,2]}'],
  ["[2208988800000.123]", "[2208988800000.123]"],
])("%s is read as %s", (text, expected) => {
  const written = syncedBoard(ATTACH).evaluate(`json.toJson(json.fromJson(${quoteLua(text)}))`);
  expect(JSON.parse(written)).toEqual(JSON.parse(expected));
});

test("what is no JSON stays text", () => {
  const rig = syncedBoard(ATTACH);
  for (const text of [
    "12 apples",
    "[1,]",
    "[1",
    '{"a"}',
    '["a',
    "[0x1]",
    "[]x",
    '["\\q"]',
    "[".repeat(999),
  ]) {
    expect(rig.evaluate(`json.fromJson(${quoteLua(text)})`)).toBe(text);
  }
});

test("a published stamp keeps every digit of its bounds", () => {
  const rig = syncedBoard(ATTACH);
  const bounds = rig.board.observeClock()!.bounds();
  rig.board.type('order.publish("t", { on = true })');
  expect(JSON.parse(rig.published("t")[0].payload)).toMatchObject({
    data: { on: true },
    stamp: { node: "lua", lamport: 1, vector: { lua: 1 }, ...bounds },
  });
});

test("causal delivery waits for a cause, and a bad stamp costs only itself", () => {
  const rig = syncedBoard(
    `${ATTACH} order.subscribe("t", function(data) print(data) end, { causal = true })`,
  );
  rig.deliver("t", JSON.stringify({ data: "effect", stamp: stampOf("b", 9, { "a/t": 5 }) }));
  rig.deliver("t", JSON.stringify({ data: "cause", stamp: stampOf("a", 5) }));
  rig.runFor(10);
  rig.deliver("t", '{"data":"odd","stamp":7}');
  expect(rig.lines).toEqual(["cause", "effect", "driftlock: stamp refused: malformed", "odd"]);
  expect(rig.failures).toEqual([]);
});

test("a power cut that tears the newer mark repeats no stamp", () => {
  const rig = syncedBoard(ATTACH);
  const { files } = rig.board.storage;
  const used = Number(rig.evaluate("order.event().lamport"));
  // The next write would have gone to the other file.
  files.set(files.has("driftlock.order0") ? "driftlock.order1" : "driftlock.order0", "[1,3");
  rig.board.boot();
  rig.runFor(2000);
  expect(Number(rig.evaluate("order.event().lamport"))).toBeGreaterThan(used + 1000);
});

test("a full file system throws before a stamp is given", () => {
  const rig = syncedBoard(ATTACH, { profile: { ...PROFILE, storageBytes: 40_000 } });
  rig.board.type('local log = file.open("log", "w") while log:write(("x"):rep(1000)) do end');
  expect(rig.evaluate("pcall(order.event)")).toBe(
    "false\tdriftlock: cannot write driftlock.order1",
  );
});
