import { expect, test } from "vitest";
import {
  DESK_PARTS,
  loadModule,
  MQTT_PARTS,
} from "../../../../toolchain/install/espruino-modules.js";
import { describeOnEspruino, runEspruino } from "../../../support/espruino.js";
import { run } from "../../run.js";

const PRELUDE = `var S = require("Storage"); S.eraseAll();
  function say() { print("SAID" + JSON.stringify([].slice.call(arguments))); }
  function text(length) { return "x".repeat(length); }
  function stats() {
    var s = S.getStats();
    return [S.getFree(), s.fileBytes, s.fileCount, s.trashBytes, s.trashCount].join();
  }
  function tried(fn) { try { return fn(); } catch (error) { return error.message; } }\n`;

/** The answers are those of the Linux interpreter, which has 256 KB in pages of 1 KB. */
const CASES: [name: string, code: string, said: unknown[]][] = [
  [
    "a file takes a header and whole words, and a rewrite leaves the old copy",
    `var said = [stats()];
    ["a", "a", "bcdef"].forEach(function (bytes) { S.write("f", bytes); said.push(stats()); });
    S.compact(); say(said, stats());`,
    [
      ["262144,0,0,0,0", "262108,36,1,0,0", "262108,36,1,0,0", "262068,40,1,36,1"],
      "262104,40,1,0,0",
    ],
  ],
  [
    "a rewritten file is listed last",
    'S.write("a", "1"); S.write("b", "1"); S.write("a", "2"); say(S.list());',
    [["b", "a"]],
  ],
  [
    "a write that finds no room compacts",
    `for (var i = 0; i < 3; i++) S.write("f", "" + i, 0, 100000); say(stats());`,
    ["162112,100032,1,0,0"],
  ],
  [
    "a rewrite that cannot fit loses the file",
    `S.write("big", "1", 0, 262000); S.write("f", "old");
    say(tried(function () { S.write("f", text(200)); }), S.read("f"), stats());`,
    ["Unable to find or create file", null, "76,262032,1,36,1"],
  ],
  [
    "flash is written once",
    `S.write("f", "ab", 0, 4);
    say([["c", 1], ["cde", 2], ["cd", 2], ["x", -1]].map(function (part) {
      return tried(function () { return S.write("f", part[0], part[1]); });
    }), S.read("f"), tried(function () { S.write("g", "x", 1); }), tried(function () { S.write("g", ""); }));`,
    [
      ["File already written with different data", "Too much data for file size", true, false],
      ...["abcd", "Unable to find or create file", "Can't create zero length file"],
    ],
  ],
  [
    "an opened file takes whole chunks, and a write may not outgrow the next",
    `var f = S.open("log", "w"); f.write(text(990)); var one = stats(); f.write("a\\n");
    var two = stats(); f.write("b\\nc"); f = S.open("log", "r"); f.read(989);
    say(one, two, f.readLine(), f.readLine(), f.read(5), f.getLength(), S.list(), S.list(undefined, { sf: false }),
      tried(function () { S.open("log", "a").write(text(2500)); }), (f.erase(), stats()));`,
    [
      ...["261120,1024,1,0,0", "260096,2048,2,0,0", "xa\n", "b\n", "c", 995, ["log\x01"], []],
      ...["Too much data for file size", "259072,0,0,3072,3"],
    ],
  ],
  [
    "byte 255 ends an opened file",
    'S.open("log", "w").write("a\\xffb"); say(S.open("log", "r").read(9));',
    ["a"],
  ],
  [
    "writeJSON leaves the quotes off keys",
    `S.writeJSON("j", { 7: null, a: ["b", { "c d": 'e":' }] }); say(S.read("j"), S.readJSON("j"));`,
    ['{7:null,a:["b",{"c d":"e\\":"}]}', { 7: null, a: ["b", { "c d": 'e":' }] }],
  ],
  [
    "readArrayBuffer gives the bytes",
    `S.write("f", [1, 200]);
    say(new Uint8Array(S.readArrayBuffer("f")).join(), S.readArrayBuffer("none"));`,
    ["1,200", null],
  ],
  [
    "a seeded mix of calls on a nearly full Storage",
    `var seed = 1, sum = 0, errors = 0;
    function next(count) { seed = (seed * 75 + 74) % 65537; return seed % count; }
    S.write("ballast", "1", 0, 254000);
    for (var i = 0; i < 400; i++) {
      var name = "f" + next(6), kind = next(8), bytes = i + text(next(kind > 4 ? 700 : 1800));
      try {
        if (kind === 0) S.erase(name);
        else if (kind < 5) S.write(name, bytes);
        else S.open("log" + next(2), kind === 5 ? "w" : "a").write(bytes);
      } catch (error) { errors++; }
      sum = (sum * 7 + S.getFree() + S.getStats().trashCount) % 1000003;
    }
    say(sum, errors, stats(), S.list().length);`,
    [182760, 45, "792,260328,8,1024,1", 8],
  ],
];

const saidIn = (lines: string[]) => JSON.parse(/SAID(.*)/.exec(lines.join("\n"))?.[1] ?? "null");

test.each(CASES)("%s", async (_name, code, said) => {
  const node = { code: PRELUDE + code, board: "LINUX", handlerTime: "0s" };
  const { texts, violations } = await run({ nodes: [node] });
  expect([violations, saidIn(texts)]).toEqual([[], said]);
});

describeOnEspruino("on the real interpreter", () => {
  test.each(CASES)("%s", async (_name, code, said) => {
    expect(saidIn(await runEspruino(PRELUDE + code))).toEqual(said);
  });
});

test("the modules, the boot code and the app take their room", async () => {
  const code = 'var S = require("Storage"); print(S.list().join()); print(S.getStats().fileBytes);';
  const { texts } = await run({ nodes: [{ code }] });
  expect(texts[0]).toBe(
    `.bootcde,${MQTT_PARTS},${DESK_PARTS},driftlock,driftlock-esp32,driftlock.app,driftlock.json`,
  );
  expect(Number(texts[1])).toBeGreaterThan(loadModule("driftlock").length + code.length);
});

test("an app that does not fit Storage fails", async () => {
  const code = `print("${"x".repeat(48 * 1024)}")`;
  const { violations, texts } = await run({ nodes: [{ code, board: "PICO_R1_3" }] });
  expect(violations[0].message).toMatch(/take \d+ bytes of Storage, and the board has 49152/);
  expect(texts).toEqual([]);
});

const LOGGER = `var S = require("Storage"), clock = require("driftlock").connect();
  clock.every(1000, function (timeMs) {
    S.write("big", "1", 0, 30000);
    S.writeJSON("last", timeMs);
    S.open("log", timeMs % 5000 ? "a" : "w").write(timeMs + "\\n");
    if (timeMs % 20000 == 0) S.compact();
  });`;

test("an app that logs compacts Storage again and again, and moves no code", async () => {
  const nodes = [{ code: LOGGER, board: "ESP8266_4MB" }];
  const faults = [{ at: "30s", kind: "reboot" }];
  const { violations, warnings } = await run({ duration: "1min", nodes, faults });
  expect(violations).toEqual([]);
  expect(warnings).toContainEqual(expect.objectContaining({ message: "Compacting..." }));
});

test("an ESP8266 makes room between handlers, so that no write has to", async () => {
  const code = `var S = require("Storage");
    setInterval(function () {
      var freeBytes = S.getFree();
      S.write("f", "1", 0, 1000);
      if (S.getFree() > freeBytes) print("compacted in a write");
    }, 1000);`;
  const { texts, warnings } = await run({
    duration: "10min",
    nodes: [{ code, board: "ESP8266_4MB" }],
  });
  expect([texts, warnings[0].message]).toEqual([[], "Compacting..."]);
});

test.each([
  ["ESP32", [expect.stringContaining('A compaction moved "late" in Storage')]],
  ["PICO_R1_3", []],
])("code behind an erased file is moved, which only an ESP minds (%s)", async (board, messages) => {
  const code = `var S = require("Storage"), name = "late";
    S.write("early", "1"); S.write(name, "exports.f=function(){}"); require(name);
    S.compact(); S.erase("early"); S.compact();`;
  const { violations } = await run({ nodes: [{ code, board }] });
  expect(violations.map(({ message }) => message)).toEqual(messages);
});

test("a compaction under a running app is a warning", async () => {
  const code = 'for (var i = 0; i < 4; i++) require("Storage").write("f", "1", 0, 12000);';
  const { warnings } = await run({ nodes: [{ code, board: "PICO_R1_3" }] });
  expect(warnings).toMatchObject([{ node: "a", message: "Compacting..." }]);
});
