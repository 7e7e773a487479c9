/**
 * Uses of each built-in, by the member's name. `§NAME` stands for each value of that set in turn.
 * Fractions are written as divisions, since Espruino reads most decimal literals inexactly.
 */

export const VALUE_SETS: Record<string, string[]> = {
  ANY: `undefined; null; true; 0; 2; -1; 2.5; NaN; ""; "2"; "b"; []; [2]; [1, 2]; ({})`.split("; "),
  AT: `undefined; null; 0; 1; 3; 9; -1; -9; 1.5; NaN; Infinity; "2"`.split("; "),
  END: "undefined; null; 0; 2; 9; -2".split("; "),
  PART: `""; "a"; "bc"; "cd"; "abcabcd"; 1; undefined`.split("; "),
  NUMBER: `0; 7; -7; 0.5; -2.5; 1 / 10; 2 / 3; 1 / 10 + 2 / 10; 2196 / 100; 99999995 / 1e8; 1 / 1e7;
    1 / 3e9; 2147483648; 1798690776123456 / 1000; 9007199254740992; 1e21; 1e22 / 3; 1e15 * 1e15; NaN;
    -Infinity`.split(/;\s+/),
  NUMERAL:
    `""; " "; "21"; " 21"; "21 "; "21\\n"; "010"; "08"; "-010"; "0x1F"; "0X"; "0b11"; "0o7"; "1e3";
    "1e"; "0e5"; ".5"; "5."; "."; "-"; "+3"; "0.3"; "-0"; "01.5"; "21.5 C"; "1,5"; "Infinity";
    "4294967298"; "9007199254740993"; "99999999999999999999"; "1e400"; "1".repeat(80)`.split(
      /;\s+/,
    ),
  X: `0; 1; -1; 0.5; -2.5; 2.5; 25; 1000; NaN; Infinity; undefined; null; "010"; new Date(5)`.split(
    "; ",
  ),
  PATTERN:
    `/b/; /b/g; /B/gi; /[a-b]+/g; /(a)(b)/; /(\\w)(\\d)/g; /^a/g; /c$/; /\\d$/; /x|c/g; /a.*c/;
    /[^a]/g; /\\s+/; /x/g; /a+a/; /((a)b)/; /[.\\-]/g; /\\x61/`.split(/;\s+/),
  LIST: `[]; [3, 1, 2]; [1, , 3, ,]; [undefined, null, "a", NaN]; new Int8Array([3, -1, 2])`.split(
    "; ",
  ),
  TYPED: `Uint8Array Uint8ClampedArray Int8Array Uint16Array Int16Array Uint32Array Int32Array
    Float32Array Float64Array`.split(/\s+/),
  VALUE:
    `undefined; null; 1 / 3; NaN; "a\\"\\n\\x01\\x0b\\x7f"; []; ({}); [1, "a", [2], undefined]; [1, , 3];
    ({ a: 1, b: "x", c: { d: [] }, e: undefined }); ({ a: 1, b: 2, c: 3, d: 4, e: 5, f: 6 });
    ({ 20: 1, b: 2, 3: 3 }); new Int16Array([1, 258]); new Uint8Array(2); new Uint8Array([1]).buffer;
    new Date(0); [new Date(0)]; ({ get a() { return 1; }, b: 2 }); "ab".match(/b/); new Point(1);
    new DataView(new ArrayBuffer(1)); ring()`.split(/;\s+(?!})/),
  TIME: "0; -1; 86400123.5; 1774745999999; 1774746000000; 1792889999999; 1792890000000; -1e14".split(
    "; ",
  ),
  ZONE: `E.setTimeZone(0); E.setTimeZone(-5.5); E.setDST(60, 60, 4, 0, 2, 0, 120, 4, 0, 9, 0, 180)`.split(
    "; ",
  ),
};

/** What the cases may use. */
export const HELPERS = `
function Point(x) { this.x = x; }
Point.prototype.size = function () { return this.x; };
function ring() { var a = { n: 1 }; a.self = a; return a; }
function calls(list, method, edit) {
  var seen = [];
  var result = list[method](function (value, index) {
    seen.push(value, index);
    return edit ? edit(list, value, index) : value > 1;
  });
  return [result, seen];
}
function after(value, edit) { return [edit(value), value]; }
function keysIn(value, edit) {
  var seen = [];
  for (var key in value) { seen.push(key); if (edit) edit(value, key); }
  return seen;
}
function near(value) { return Math.round(value * 1e9); }
function bytes() { return new Uint8Array([1, 2, 3, 4, 5, 6, 7, 200]).buffer; }
`;

const each = (names: string, cases: (name: string) => string[]) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, cases(name.split(".").pop()!)]));
const within = (owner: string, names: string) => names.replace(/\w+/g, `${owner}.$&`);
const onLists = (names: string) => `${within("Array", names)} ${within("ArrayBufferView", names)}`;
const FIELDS = "FullYear Month Date Hours Minutes Seconds Milliseconds";

const STRINGS = {
  String: ["String()", "String(§ANY)", "String(§NUMBER)", "typeof new String(1)"],
  "String.fromCharCode": ["String.fromCharCode(§ANY, 321)"],
  ...each(within("String", "charAt charCodeAt"), (name) => [`"abcd".${name}(§AT)`]),
  ...each(within("String", "slice substr substring"), (name) => [`"abcd".${name}(§AT, §END)`]),
  ...each(within("String", "indexOf lastIndexOf includes startsWith endsWith"), (name) => [
    `"abcabc".${name}(§PART, §END)`,
    `"".${name}(§PART)`,
  ]),
  ...each(within("String", "padStart padEnd"), (name) => [
    `"ab".${name}(§END)`,
    `"ab".${name}(7, "xy")`,
    `"ab".${name}(4, 0)`,
  ]),
  "String.concat": ['"a".concat(§ANY, 1 / 3)'],
  "String.repeat": ['"ab".repeat(§AT)'],
  "String.split": [
    '"abcabc".split(§PART)',
    '"".split(§PART)',
    '"a/b/c".split("/", 2)',
    '"aaa".split("aa")',
    '",a,,".split(",")',
    '"ab1 c-abc".split(§PATTERN)',
  ],
  "String.match": ['"ab1 c-abc".match(§PATTERN)', '"abcabc".match(§PART)', '"ab".match(/x*/g)'],
  ...each(within("String", "replace replaceAll"), (name) => [
    `"ab1 c-abc".${name}(§PATTERN, "[$1$&$$]")`,
    `"ab1 c-abc".${name}(§PATTERN, function (a, b, c) { return [a, b, c]; })`,
    `"abcabc".${name}("b", §ANY)`,
    `"abcabc".${name}("cd", "x")`,
    `"abc".${name}("b", "$&$")`,
    `"abc".${name}(/b/, "$")`,
  ]),
  ...each(within("String", "toLowerCase toUpperCase trim"), (name) => [
    `" \\t\\x0baZ_\\xa0\\r\\n".${name}()`,
  ]),
  "String.removeAccents": [
    "(function () { for (var s = '', i = 190; i < 256; i++) s += String.fromCharCode(i); return s.removeAccents(); })()",
  ],
  "String.valueOf": ['"a".valueOf()'],
  RegExp: ["new RegExp(§ANY).source", 'RegExp("a", "gi").test("A")', 'new RegExp("[a").test("a")'],
  "RegExp.source": ["/a\\/b/.source", 'new RegExp("a/b").source'],
  "RegExp.flags": ["/a/.flags", "/a/gi.flags", "/a/g.global", '"" + /a/'],
  "RegExp.exec": [
    '§PATTERN.exec("ab1 c-abc")',
    '§PATTERN.exec("")',
    'after(/b/g, function (r) { return [r.exec("abb"), r.lastIndex, r.exec("abb"), r.exec("abb"), r.lastIndex]; })[0]',
  ],
  "RegExp.test": [
    '["ab?", "a{2}", "(a|b)c", "(ab)+", "^a|^b", "\\\\bb", "(", "a*$", "^$"].map(function (p) { return new RegExp(p).exec(§PART); })',
    '/^.$/.test("\\n")',
    "/\\d/.test(§ANY)",
  ],
};

const ARRAYS = {
  Array: [
    "Array(§ANY)",
    "new Array(1, 2)",
    "[[].constructor === Array, Array == [].constructor, new Uint8Array(1).constructor === Uint8Array]",
  ],
  "Array.isArray": ["Array.isArray(§LIST)", "(function () { return Array.isArray(arguments); })()"],
  ...each(onLists("every some filter find findIndex forEach map"), (name) => [
    `calls(§LIST, "${name}")`,
    `[1].${name}(1)`,
    `[1].${name}(function () {}, 1)`,
    `calls([1, 2, 3, 4], "${name}", function (a, v, i) { if (v < 3) a.splice(i, 1); })`,
    `calls([1, 2, 3, 4], "${name}", function (a, v, i) { if (v === 2) a.splice(i + 1, 1); })`,
    `calls([1, 2, 3], "${name}", function (a) { a.shift(); })`,
    `calls([1, 2], "${name}", function (a, v) { if (v < 4) a.push(v + 2); })`,
  ]),
  ...each(onLists("indexOf includes"), (name) => [`§LIST.${name}(§ANY)`, `§LIST.${name}(3, §END)`]),
  ...each(onLists("join"), () => ["§LIST.join(§END)", "[1 / 3, [2, [null]], {}].join()"]),
  ...each(onLists("slice"), () => [
    "§LIST.slice(§END, §END)",
    "(function () { return [].slice.call(arguments, 1); })(1, 2)",
  ]),
  ...each(onLists("fill"), () => ["§LIST.fill(7, §END)", "[1, 2, 3].fill(7, §AT, §END)"]),
  ...each(onLists("reduce"), () => [
    "§LIST.reduce(function (a, b, i) { return [a, b, i]; }, §END)",
  ]),
  ...each(onLists("reverse"), () => ["§LIST.reverse()"]),
  ...each(onLists("sort"), () => [
    "§LIST.sort()",
    "§LIST.sort(function (a, b) { return a > b; })",
    "[10, 9, 1 / 3, 1].sort(§END)",
    '[{ n: "a", s: 5 }, { n: "b", s: 5 }].sort(function (x, y) { return y.s - x.s; })',
  ]),
  "Array.concat": ["[1, , 2].concat(§ANY, [[3]])", "[].concat(§LIST)"],
  ...each(within("Array", "push pop shift unshift"), (name) =>
    ["[]", "[3, 1]", "[, 1, ,]"].map(
      (list) => `after(${list}, function (a) { return a.${name}(8, 9); })`,
    ),
  ),
  "Array.splice": [
    "after([1, 2, 3, 4], function (a) { return a.splice(§AT, 2, 8); })",
    "after([1, 2, 3, 4], function (a) { return [a.splice(3, undefined), a.splice(1, 0), a.splice(2, null), a.splice()]; })",
  ],
};

const BINARY = {
  ...each(VALUE_SETS.TYPED.join(" "), (name) => [
    `new ${name}([1.5, 2.5, -1, 300, "010", NaN, 5e9])`,
    `new ${name}(bytes())`,
    `after(new ${name}(2), function (a) { a[0] = 7 / 4; a[1] = "1e1"; return a[2]; })`,
  ]),
  "ArrayBufferView.buffer": ["new Uint8Array(§ANY).buffer", "Uint16Array(bytes(), 2, 2)"],
  ...each(within("ArrayBufferView", "byteLength byteOffset length"), (name) => [
    `new Uint16Array(bytes(), 2).${name}`,
  ]),
  "ArrayBufferView.set": [
    "after(new Uint8Array(3), function (a) { a.set(§ANY, 2); })",
    "after(new Uint8Array(bytes()), function (a) { a.set(a.subarray(0, 3), 1); })",
  ],
  "ArrayBufferView.subarray": [
    "new Uint8Array(bytes()).subarray(§END, -3)",
    "new Uint8Array(bytes()).subarray(§END)",
  ],
  ArrayBuffer: [
    "new ArrayBuffer(§AT)",
    "bytes().slice(6)",
    "after(bytes(), function (b) { b[1] = 9; return [b[0], b[8]]; })",
  ],
  ...each(within("ArrayBuffer", "byteLength length"), (name) => [`bytes().${name}`]),
  DataView: [
    "new DataView(bytes(), 2).byteLength",
    "new DataView(bytes(), 2, 1).getUint16(1)",
    "new DataView([])",
  ],
  ...each(
    within(
      "DataView",
      "Float32 Float64 Int8 Int16 Int32 Uint8 Uint16 Uint32".replace(/\w+/g, "get$& set$&"),
    ),
    (name) =>
      name.startsWith("get")
        ? [0, 8, -1].map(
            (at) =>
              `[new DataView(bytes()).${name}(${at}), new DataView(bytes()).${name}(${at}, true)]`,
          )
        : ["0, -2.5", '0, "010", true', "8, 1"].map(
            (values) => `after(bytes(), function (b) { new DataView(b).${name}(${values}); })`,
          ),
  ),
};

const OBJECTS = {
  Object: [
    "Object(§ANY)",
    "[new Point(1) instanceof Point, [] instanceof Array, {} instanceof Object, ({}).constructor === Object]",
  ],
  ...each(within("Object", "keys values entries getOwnPropertyNames"), (name) => [
    `Object.${name}(§ANY)`,
    `Object.${name}({ 20: 1, b: 2, 3: 3 })`,
    `Object.${name}(new Date(5))`,
    `Object.${name}(after({ a: 1 }, function (o) { o[20] = o.b = o["3"] = 2; delete o[3]; o[3] = 4; })[1])`,
  ]),
  "Object.assign": ["Object.assign({ 9: 1 }, §ANY, { 2: 2 })", "Object.assign(§ANY, { a: 1 })"],
  "Object.create": [
    "Object.create(§ANY)",
    "typeof Object.create(null).hasOwnProperty",
    "Object.create({ a: 1 }).a",
  ],
  "Object.fromEntries": [
    'Object.fromEntries([["b", 1], [5, 2], ["a", 3], 4])',
    "Object.fromEntries(§ANY)",
  ],
  "Object.defineProperty": [
    'after(Object.defineProperty({}, "a", { value: 1, enumerable: false }), function (o) { o.a++; })',
    'after(Object.defineProperty({}, "a", { value: 1, writable: false }), function (o) { o.a = 2; })',
    'Object.defineProperty({}, "a", { get: function () { return 2; } }).a',
    'Object.defineProperty(§ANY, "a", {})',
  ],
  "Object.defineProperties": ["Object.defineProperties({}, { b: { value: 1 }, a: { value: 2 } })"],
  "Object.getOwnPropertyDescriptor": [
    "Object.getOwnPropertyDescriptor({ b: 1, 2: 2, bc: 3 }, §PART)",
    "Object.getOwnPropertyDescriptor({ 2: 2 }, 2)",
  ],
  "Object.getOwnPropertyDescriptors": ["Object.getOwnPropertyDescriptors({ b: 1, get c() {} })"],
  "Object.getPrototypeOf": ["Object.getPrototypeOf(new Point(1)) === Point.prototype"],
  "Object.setPrototypeOf": [
    "Object.setPrototypeOf({}, { a: 1 }).a",
    "Object.setPrototypeOf([], {})",
  ],
  "Object.__proto__": ["new Point(1).__proto__ === Point.prototype"],
  "Object.hasOwnProperty": ["({ a: 1, 1: 2 }).hasOwnProperty(§PART)", "[1].hasOwnProperty(§END)"],
  "Object.clone": [
    "({ 9: 1, 2: [] }).clone()",
    "[1, 2].clone()",
    "new Point(2).clone().size()",
    '"a".clone()',
  ],
  "Object.toString": [
    "[1, [2]].toString()",
    "Object.prototype.toString.call([1])",
    "(§NUMBER).toString(16)",
    "(255).toString(§END)",
    "(2.5).toString(2)",
  ],
  "Object.valueOf": ["[1].valueOf()"],
  ...each(within("Object", "on addListener prependListener"), (name) => [
    `({}).${name}(1, Point)`,
    `({}).${name}("a", 1)`,
  ]),
  "Object.emit": ['({}).emit("a", 1, 2, 3, 4)', '({}).emit("a", 1, 2, 3, 4, 5)'],
  ...each(within("Object", "removeListener removeAllListeners"), (name) => [
    `({}).${name}("a", Point)`,
  ]),
  "Function.apply": [
    "Math.max.apply(0, §LIST)",
    "Math.max.apply(0, new Uint8Array(256))",
    "String.fromCharCode.apply(0, new Uint8Array(257))",
    "Math.max.apply(0, null)",
  ],
  "Function.call": ["(function (a) { return [this, typeof this, a]; }).call(5, 6)"],
  "Function.bind": ["(function (a, b) { return [this.x, a, b]; }).bind({ x: 1 }, 2)(3)"],
  Boolean: ["Boolean(§ANY)", "new Boolean(0)"],
  ...each("Error TypeError SyntaxError ReferenceError InternalError", (name) => [
    `after(new ${name}("a"), function (e) { return [e.name, e.type, e.message, "" + e, e instanceof Error, Object.keys(e)]; })[0]`,
    `"" + ${name}(§END)`,
  ]),
  ...each(within("Error", "type toString"), () => [
    "undefined.a",
    "({}).a()",
    "nothing",
    "after(undefined, function (o) { o.a = 1; })",
  ]),
};

const NUMBERS = {
  Number: [
    "Number()",
    "Number(§ANY)",
    "Number(§NUMERAL)",
    "Number(new Date(5))",
    "Number([true])",
    "typeof new Number(1)",
  ],
  ...each(
    within("Number", "MAX_VALUE MIN_VALUE NaN NEGATIVE_INFINITY POSITIVE_INFINITY"),
    (name) => [`Number.${name}`],
  ),
  "Number.toFixed": ["(§NUMBER).toFixed(§END)", "(2 / 3).toFixed(30)"],
  "Number.valueOf": ["(2).valueOf()"],
  ...each("Infinity NaN undefined", (name) => [name]),
  ...each("parseInt parseFloat isFinite isNaN", (name) => [
    `${name}(§NUMERAL)`,
    `${name}(§ANY)`,
    `${name}(1 / 1e7)`,
    `${name}("0x1f", §END)`,
    `${name}("-z1", 36)`,
  ]),
  ...each(within("Math", "E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2"), (name) => [`Math.${name}`]),
  ...each(within("Math", "abs ceil floor round sign"), (name) => [`Math.${name}(§X)`]),
  // The last bit of these depends on the board's C library.
  ...each(within("Math", "acos asin atan cos exp log sin tan"), (name) => [
    `near(Math.${name}(§X % 7 / 3))`,
  ]),
  "Math.atan2": ["near(Math.atan2(§X, -2))"],
  "Math.sqrt": ["near(Math.sqrt(§X))", "[4, 16, 64, 100].map(Math.sqrt)"],
  "Math.pow": [
    "Math.pow(§X, 3)",
    "near(Math.pow(§X, -1))",
    "Math.pow(2, 32)",
    "Math.pow(10, 10)",
    "Math.pow(0, §X)",
  ],
  ...each(within("Math", "max min"), (name) => [
    `Math.${name}()`,
    `Math.${name}(§X, 1)`,
    `Math.${name}(1, 2, §X)`,
  ]),
  "Math.clip": ["Math.clip(§X, 0, 2)", "Math.clip(1, §X)"],
  "Math.wrap": ["Math.wrap(§END, 4)", "Math.wrap(7, §END)", "Math.wrap(370, 360)"],
  encodeURIComponent: ['encodeURIComponent("a b/_~!*\'()&\\n")', "encodeURIComponent(§ANY)"],
  decodeURIComponent: ['decodeURIComponent("a%20b+%2f")', 'decodeURIComponent("\\xe9")'],
  btoa: ["btoa(§LIST)", "btoa(§PART)", 'btoa("\\xff\\x00")'],
  atob: ['["", "YQ==", "YQ", "YW I=", "/wA="].map(atob)', "atob(1)"],
};

const JSON_TEXTS =
  String.raw`21.5 C; [1,]; {"a":1,}; {a:1}; {1:1}; 'a'; 0x1F; 010; -; - 5; -0; .5; 1e2; 0.3; +1; [1 2]; [1;
  {"a"}; {"a":1; ; nul; undefined; NaN; true!; /* c */ 1; "a; "\x41\101\q\/\n"; "\u0041"; "\u00"; {"20":1,"b":2,"3":3};
  [[],{},null,false]; 12345678901234567890; <html>; {"a":-}`
    .split(/;\s/)
    .map((text) => text.trim());

const JSON_CASES = {
  "JSON.parse": [
    ...JSON_TEXTS.map((text) => `JSON.parse(${JSON.stringify(text)})`),
    "JSON.parse(§ANY)",
    `JSON.parse('{"a":1,"a":2}').a`,
    'JSON.parse("1", function () { return 2; })',
  ],
  "JSON.stringify": [
    "JSON.stringify(§VALUE)",
    "JSON.stringify(§VALUE, null, 1)",
    "JSON.stringify(§NUMBER)",
    'JSON.stringify([1], ["a"], §ANY)',
    'JSON.stringify([Point, { f: Point, constructor: 1 }, "\\xe9"])',
    "JSON.stringify({ a: { toJSON: function (key) { return [key, new Date(0)]; } } })",
  ],
};

const DATE_TEXTS =
  `2026-07-01; 2026-07-01T19:00:00; 2026-07-01 19:00:00; 2026-07-01T19:00; 2026-07-01T19:00Z;
  2026-07-01T19:00:00Z; 2026-07-01T19:00:08.123Z; 2026-07-01T19:00:00.57+02:00; 2026-07-01T19:00:00-0530;
  2026-07-01T19:00:00+2; 2026-07; 2026/07/01; 2026-14-40; Aug 9, 1995; August 9, 1995 13:30:00;
  Wed, 09 Aug 1995 13:30:00 GMT; Wed, 9 Aug 1995 13:30:00 GMT+0430; Wed, 9 Aug 1995 13:30:00 EST;
  Wed Aug 9 1995 13:30:00 GMT+0000; tomorrow; 2026-03-29T02:30:00; 2026-10-25T02:30:00`.split(
    /;\s+/,
  );

const DATES = {
  Date: [
    "new Date(§ANY)",
    "(§ZONE, new Date(2026, §END))",
    "(§ZONE, new Date(26, 1, 30, 25, -1, 61, 1.5))",
    "Date(0)",
    "new Date(new Date(0))",
    "new Date(4e16)",
    "new Date(2026, 0, 1, 700)",
  ],
  "Date.now": ["typeof Date.now()"],
  "Date.parse": [...DATE_TEXTS.map((text) => `(§ZONE, Date.parse("${text}"))`), "Date.parse(§ANY)"],
  ...each(within("Date", `${FIELDS} Day`.replace(/\w+/g, "get$& getUTC$&")), (name) => [
    `(§ZONE, new Date(§TIME).${name}())`,
  ]),
  ...each(
    within(
      "Date",
      "getTime valueOf getTimezoneOffset getIsDST toString toUTCString toISOString toJSON toLocalISOString",
    ),
    (name) => [`(§ZONE, new Date(§TIME).${name}())`],
  ),
  ...each(within("Date", `${FIELDS} Time`.replace(/\w+/g, "set$&")), (name) => [
    `(§ZONE, new Date(1774742400000.5).${name}(§END))`,
    `(§ZONE, new Date(1774742400000).${name}(3, 4, "5", 6))`,
  ]),
  "E.setTimeZone": ["(E.setTimeZone(§END / 4), new Date(0).getTimezoneOffset())"],
  "E.setDST": [
    "E.setDST(60)",
    "(E.setDST(0, 60, 4, 0, 2, 0, 120, 4, 0, 9, 0, 180), new Date(0).toString())",
    "(E.setDST(60, 600, 0, 0, 9, 0, 120, 0, 0, 3, 0, 180), new Date(§TIME).toString())",
    "(E.setDST(60, -300, 1, 0, 2, 0, 120, 0, 0, 10, 0, 120), [1772953199999, 1772953200000, 1793512799999, 1793512800000].map(function (ms) { return new Date(ms).toString(); }))",
    "(E.setDST(30, 120, 4, 4, 2, 1, 120, 4, 0, 11, 0, 0), new Date(§TIME).toString())",
  ],
};

const OPERATORS = {
  "number to text": [
    '"" + (§NUMBER)',
    '(§NUMBER) + "s"',
    "`${§NUMBER}`",
    'after({ s: "" }, function (o) { var s = ""; s += 1 / 3; o.s += 2 / 3; o["s"] += 1; return s; })',
    "after({}, function (o) { o[1 / 3] = 1; return o[1 / 3]; })",
  ],
  "text to number": [
    "+§NUMERAL",
    "-§NUMERAL * 1",
    "§NUMERAL * 1",
    "§NUMERAL | 0",
    "~§NUMERAL",
    "§NUMERAL == 8",
    "§NUMERAL > 9",
    "after({ n: §NUMERAL }, function (o) { var n = o.n; return [n++, n, o.n--]; })",
  ],
  ...each("+ - < >= == ===", (operator) => [`§ANY ${operator} §ANY`]),
  "dates as operands": [
    '"" + new Date(5)',
    "+new Date(5)",
    "new Date(5) - new Date(2)",
    "new Date(5) === new Date(5)",
    "new Date(5) == new Date(5)",
    "new Date(5) < new Date(6)",
  ],
  "typed arrays as operands": [
    "new Uint8Array(1) === new Uint8Array(1)",
    "new Uint8Array(1) === new Int8Array(1)",
    "new Uint8Array(1) == new Int8Array(1)",
    "[new Uint8Array(1)].indexOf(new Uint8Array(1))",
  ],
  "for-in": [
    "keysIn(§ANY)",
    "keysIn({ 20: 1, b: 2, 3: 3 })",
    "keysIn(new Point(1))",
    "keysIn(Object.assign(Object.create({ a: 1 }), { a: 2 }))",
    "keysIn({ a: 1, b: 2, c: 3 }, function (o, key) { delete o[key]; })",
    "keysIn({ a: 1, b: 2, c: 3 }, function (o) { delete o.b; })",
    "keysIn({ a: 1 }, function (o) { o.b = 1; })",
  ],
  "a function's name": [
    "Point.name",
    "(function (o) { return new o.name(1); })({ name: Point })",
    'after(function f() {}, function (f) { f.name = "g"; return f.name; })',
  ],
  "an array's length": ['after([1], function (a) { a["len" + "gth"] = 0; })'],
};

export const CASES: Record<string, string[]> = {
  ...STRINGS,
  ...ARRAYS,
  ...BINARY,
  ...OBJECTS,
  ...NUMBERS,
  ...JSON_CASES,
  ...DATES,
  ...OPERATORS,
};

/** Each is given to `console.log`. */
export const PRINTED = ["§VALUE", "§NUMBER", 'new TypeError("a")', '["\\x011\\x01\\xe9"]'];

/** Uses that hang or corrupt a board, or that the default engine cannot follow. */
export const REFUSED = [
  ["Function", 'new Function("return 1")'],
  ["Function.replaceWith", "Point.replaceWith(ring)"],
  ["a function as text", '"" + Point'],
  ["Uint24Array", "new Uint24Array(1)"],
  ["an unaligned view", "new Uint16Array(bytes(), 1)"],
  ["a value past a buffer's end", "new DataView(bytes()).getUint32(6)"],
  ["a negative offset", "new Uint8Array(2).set([1], -1)"],
  ["a negative count", "[1].splice(0, -1)"],
  ["an array's method on an object", "[].slice.call({ length: 0 })"],
  ["empty padding", '"a".padEnd(3, "")'],
  ["an empty match", '"a".split(/x*/)'],
  ["an empty pattern", '"a".replaceAll("", "b")'],
  ["an integer key", 'Object.fromEntries([["1", 2]])'],
  ["an invalid date", "new Date(NaN).getHours()"],
  ["a bad escape", 'decodeURIComponent("%zz")'],
  ["bad base 64", 'atob("a*b")'],
];
