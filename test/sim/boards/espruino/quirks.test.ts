import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../scenario/scratch.js";
import { run } from "../../run.js";

const write = scratchFolder();
const { ESPRUINO_BIN } = process.env;

/** Each script passes its results to `say`. */
const QUIRKS: [name: string, code: string, said: unknown[]][] = [
  [
    "a handle is one above the highest in use, the running timer's included",
    `var a = setTimeout(function () {}, 1), b = setTimeout(function () {}, 1); clearTimeout(b);
    var c = setTimeout(function () { say(a, b, c, setTimeout(function () {}, 1)); }, 20);`,
    [1, 2, 2, 3],
  ],
  [
    "an interval may change its own period, and a timer may be text",
    `var n = 0, t = setInterval(function () { n++; changeInterval(t, 1000); }, 5);
    setTimeout("clearInterval(t); say(n)", 100);`,
    [1],
  ],
  [
    "toFixed never carries",
    `say.apply(0, [[0.996, 2], [21.96, 1], [21.46, 1], [29.7, 0], [-2.5, 0], [-0.001, 2], [7, 3],
      [0.0996, 3], [1.3, 5], [1234.5678, 2]].map(function (x) { return x[0].toFixed(x[1]); }));`,
    ["0.99", "21.9", "21.5", "29", "-2", "-0.00", "7.000", "0.099", "1.30000", "1234.57"],
  ],
  [
    "a date keeps its fraction",
    `var d = new Date(86400123.5);
    say(d.getTime(), d - new Date(0), d.getMilliseconds(), d, d.toUTCString(), d instanceof Date);`,
    [86400123.5, 86400123.5, 123, "1970-01-02T00:00:00.123Z", "Fri, 2 Jan 1970 00:00:00 GMT", true],
  ],
  [
    "the time zone moves local fields and parsing",
    `E.setTimeZone(-5.5); var d = new Date(86400000);
    say(d.toString(), d.toLocalISOString(), d.getDay(), d.getUTCDay(), d.getTimezoneOffset(),
      new Date(1970, 0, 1).getTime(), Date.parse("1970-01-01T00:00:00"), Date.parse("1970-01-01"),
      Date.parse("1970-01-01T00:00:00Z"), d.setHours(1));`,
    [
      ...["Thu Jan 1 1970 18:30:00 GMT-0530", "1970-01-01T18:30:00.000-0530", 4, 5, 330],
      ...[19_800_000, 19_800_000, 19_800_000, 0, 25_200_000],
    ],
  ],
  [
    "eval sees the globals, and gives the last value",
    'var n = 2; eval("var m = n * 3"); say(eval("m++; m + 1;"), eval("({ a: 1 })").a, m, eval("[n, m].join()"));',
    [8, 1, 7, "2,7"],
  ],
  [
    "an opened file is appended to, and read by lines",
    `var S = require("Storage"); S.open("log", "w").write("a\\n"); S.open("log", "a").write(12);
    var f = S.open("log", "r");
    say(f.getLength(), f.readLine(), f.read(9), f.read(1), S.read("log"), S.list(/log/),
      S.list(/log/, { sf: true }), (f.erase(), S.list(/log/)));`,
    [4, "a\n", "12", null, null, ["log\x01"], ["log"], []],
  ],
  [
    "an ArrayBuffer has a length, and is stored as its bytes",
    `var S = require("Storage"), b = new Uint8Array([65, 66]).buffer;
    S.write("bytes", b, 0, 4); S.write("bytes", b, 2); say(b.length, S.read("bytes"));`,
    [2, "ABAB"],
  ],
  [
    "process.memory adds up",
    "var m = process.memory(); say(m.free > 0, m.free + m.usage === m.total);",
    [true, true],
  ],
];

const SAY = 'function say() { print("SAID" + JSON.stringify([].slice.call(arguments))); }\n';
const saidIn = (output: string) => JSON.parse(/SAID(.*)/.exec(output)?.[1] ?? '"nothing"');

test.each(QUIRKS)("emulated: %s", async (_name, code, said) => {
  const { texts, violations } = await run({ nodes: [{ code: SAY + code }] });
  expect([violations, saidIn(texts.join("\n"))]).toEqual([[], said]);
});

test.skipIf(!ESPRUINO_BIN).each(QUIRKS)("on the real interpreter: %s", (_name, code, said) => {
  const path = write("quirk.js", SAY + code);
  const options = { cwd: dirname(path), encoding: "utf8", timeout: 20_000 } as const;
  expect(saidIn(execFileSync(ESPRUINO_BIN as string, [path], options))).toEqual(said);
});
