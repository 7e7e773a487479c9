import { crc32 } from "node:zlib";
import { describe, expect, test } from "vitest";
import { upgradeText, values } from "../../../firmware/core/values/host.js";
import { Random } from "../../../sim/physics/random.js";
import { buildLuaApp } from "../../../toolchain/app/lua/app.js";
import { temporaryFolder } from "../../support/espruino.js";
import { onLua, onNode, testInJavaScript, testInLua } from "./platforms.js";
import { asJavaScript, asLua, drawDouble, drawValue, NUMBERS, plain } from "./samples.js";

const random = Random.fromSeed(Number(process.env.VALUES_SEED ?? 1));
/** Espruino hides this key from its JSON and from `for…in`. */
const HIDDEN = [1, 0.1].map((item) => new Map([["constructor", item]]));
const samples = [NUMBERS, HIDDEN, ...Array.from({ length: 24 }, () => drawValue(random))];

describe("the canonical text", () => {
  test("is ASCII JSON of the same value", () => {
    const doubles = Array.from({ length: 20_000 }, () => drawDouble(random));
    for (const value of [...samples, doubles].map(plain)) {
      const text = values.toCanonical(value);
      expect(text).toMatch(/^[ -~]+$/);
      expect(JSON.parse(text)).toEqual(value);
    }
  });

  test("has a fixed form, which stored digests depend on", () => {
    const value = { b: [21.5, 0.1 + 0.2, 1e21, -0], é: "😀\n", 10: null, a: undefined, 9: {} };
    expect(values.toCanonical(value)).toBe(
      String.raw`{"9":{},"10":null,"b":[21.5,0.30000000000000004,1e21,0],"\u00E9":"\uD83D\uDE00\n"}`,
    );
    expect(values.sizeOf('{"a":[1,2]}')).toBe(11 + 4 * 16);
    const texts = ["[1,2]", "[[]]", "[0.5]", "[0.30000000000000004]", "[1e21]", '"\\u00E9"'];
    const works = [37, 2 * 36, 3 * 21 + 85, 3 * 37 + 300, 3 * 22 + 85 + 8 * 21, 3 * 8 + 200];
    expect(texts.map(values.workOf)).toEqual(works);
  });
});

describe("generated values", () => {
  const expected = samples.map((sample) => {
    const text = values.toCanonical(plain(sample));
    return `${text} ${crc32(text)} ${values.sizeOf(text)} ${values.workOf(text)} true`;
  });
  testInJavaScript(
    "are written alike, and read back",
    `function record(entries) {
      var made = {};
      entries.forEach(function (entry) { made[entry[0]] = entry[1]; });
      return made;
    }
    function show(value) {
      var text = values.toCanonical(value);
      var isSame = values.toCanonical(values.fromCanonical(text)) === text;
      print([text, values.digest(text), values.sizeOf(text), values.workOf(text), isSame].join(" "));
    }
    ${samples.map((sample) => `show(${asJavaScript(sample)});`).join("\n")}`,
    expected,
  );
  testInLua(
    "are written alike, and read back",
    `local function show(value)
      local text = values.toCanonical(value)
      local isSame = values.toCanonical(values.fromCanonical(text)) == text
      print(("%s %.0f %d %d %s"):format(text, values.digest(text), values.sizeOf(text), values.workOf(text), tostring(isSame)))
    end
    ${samples.map((sample) => `show(${asLua(sample)})`).join("\n")}`,
    expected,
  );
});

describe("generated runs of one reducer", () => {
  const KEYS = ["pump", "fan", "10", "9", "2", "é", "Z", "k".repeat(80)];
  const commands = Array.from({ length: 14 }, (_, id) =>
    values.toCanonical({
      id,
      key: KEYS[random.below(KEYS.length)],
      rank: random.below(3),
      amount: random.below(2000) / 100,
    }),
  );
  const initial = '{"counts":{},"owner":null,"queue":[],"seen":[],"sum":0}';
  const javaScript = `function reducer(state, command) {
      if (command.id % 7 === 6) throw "no " + command.id;
      state.queue.push({ id: command.id, rank: command.rank });
      state.queue.sort(function (a, b) { return a.rank - b.rank; });
      state.sum += command.amount;
      state.seen = [];
      if (command.rank === 0) return;
      // Indexes take their place at once. Other new keys come last until the step ends.
      if (/^\\d/.test(command.key)) state.counts[command.key] = command.id;
      for (var key in state.counts) state.seen.push(key);
      state.first = Object.keys(state.counts)[0];
      state.counts[command.key] = command.id;
      return state;
    }
    var text = ${JSON.stringify(initial)};
    ${JSON.stringify(commands)}.forEach(function (command) {
      var outcome = values.step(reducer, text, command);
      text = outcome.text || text;
      print(outcome.text || outcome.error);
    });`;
  const expected = onNode(javaScript);

  testInJavaScript("give the same states", javaScript, expected);
  testInLua(
    "give the same states",
    `local function reducer(state, command)
      if command.id % 7 == 6 then error("no " .. command.id, 0) end
      table.insert(state.queue, { id = command.id, rank = command.rank })
      table.sort(state.queue, function(a, b) return a.rank < b.rank end)
      state.sum = state.sum + command.amount
      state.seen = {}
      if command.rank == 0 then return end
      if tonumber(command.key) then state.counts[command.key] = command.id end
      for key in pairs(state.counts) do table.insert(state.seen, key) end
      state.first = state.seen[1]
      state.counts[command.key] = command.id
      return state
    end
    local text = ${asLua(initial)}
    for _, command in ipairs(${asLua(commands)}) do
      local outcome = values.step(reducer, text, command)
      text = outcome.text or text
      print(outcome.text or outcome.error)
    end
    assert(rawget(_G, "pairs") == nil and rawget(_G, "table") == nil)`,
    expected,
  );
});

test("an empty array in TypeScript for NodeMCU stays a list", async () => {
  const app = `declare const values: { toCanonical(this: void, value: unknown): string };
    const group = { replicate: (initial: unknown) => print(values.toCanonical(initial)) };
    group.replicate({ items: [] as number[], names: {} });`;
  const { code } = await buildLuaApp(`${temporaryFolder({ "app.ts": app })}/app.ts`);
  expect(onLua(code)).toEqual(['{"items":[],"names":{}}']);
});

describe("a value that would change", () => {
  const refusals = (cases: string[][]) =>
    cases.map(([, what]) => `driftlock: ${what} cannot be replicated`);
  const inJavaScript = [
    ["{ a: [1, NaN] }", "NaN at .a[1]"],
    ["-Infinity", "-Infinity"],
    ["[1, undefined]", "undefined at [1]"],
    ["new Array(2)", "undefined at [0]"],
    ["{ run: function () {} }", "a function at .run"],
    ["{ at: new Date(0) }", "a date at .at"],
    ["[new Uint8Array(2)]", "a typed array at [0]"],
    ["new Error('x')", "an instance"],
    ["named", "a list with named keys"],
    ["cycle", `a cycle at ${"[0]".repeat(16)}`],
    [`${"[".repeat(17)}${"]".repeat(17)}`, `nesting over 16 deep at ${"[0]".repeat(16)}`],
    ["{ text: String.fromCharCode(0xd8ff) }", "broken Unicode at .text"],
  ];
  testInJavaScript(
    "is refused by name",
    `var cycle = [], named = [1];
    cycle.push(cycle);
    named.extra = 1;
    [${inJavaScript.map(([code]) => code)}].forEach(function (value) {
      print(values.step(function () { return value; }, "0", "0").error.message);
    });`,
    refusals(inJavaScript),
  );

  const inLua = [
    ["{ a = { 1, 0 / 0 } }", "NaN at .a[2]"],
    ["-1 / 0", "-Infinity"],
    ["{ 1, nil, 3 }", "a hole at [2]"],
    ["{ 1, name = 2 }", "a table with mixed keys"],
    ["{ run = print }", "a function at .run"],
    ["setmetatable({}, {})", "an instance"],
    [`{ ["${"1".repeat(32)}"] = 1 }`, `the key at .${"1".repeat(32)}`],
    ["{ __proto__ = 1 }", "the key at .__proto__"],
    ["cycle", `a cycle at ${"[1]".repeat(16)}`],
    ...["\\255", "\\195", "\\192\\128", "\\237\\160\\128", "\\195\\169\\169"].map((bytes) => [
      `{ text = "${bytes}" }`,
      "broken Unicode at .text",
    ]),
  ];
  testInLua(
    "is refused by name",
    `local cycle = {} cycle[1] = cycle
    for _, value in ipairs({ ${inLua.map(([code]) => code)} }) do
      print(values.step(function() return value end, "0", "0").error)
    end`,
    refusals(inLua),
  );

  test.each(["__proto__", "1".repeat(32)])("Node refuses %s, a key that Espruino lacks", (key) => {
    expect(() => values.toCanonical(JSON.parse(`{"${key}":{}}`))).toThrow(`key at .${key}`);
  });
});

test.each([
  ["Node", String.raw`[{"b":"\u00e9\u20ac","a":0.1}]`, { a: 0.1, b: "é€" }],
  ["Node, in Latin-1", String.raw`["caf\u00e9 100%"]`, "café 100%"],
  ["Espruino", String.raw`[{"\u00C3\u00A9":[1.5,null],"2":"%41"}]`, { é: [1.5, null], 2: "%41" }],
  ["Lua", String.raw`[{"a":"\u00f0\u009f\u0098\u0080\u000a","b":1e+20}]`, { a: "😀\n", b: 1e20 }],
  ["Lua, of nil", "[null]", null],
])("a text of group format 1 from %s becomes canonical", (_, oldText, value) => {
  expect(upgradeText(oldText)).toBe(values.toCanonical(value));
});

test("a text of group format 1 that is now too deep stays whole", () => {
  const deep = `${"[".repeat(20)}1${"]".repeat(20)}`;
  expect(upgradeText(`[${deep}]`)).toBe(deep);
});
