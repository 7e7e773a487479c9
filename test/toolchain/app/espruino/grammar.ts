/**
 * Writes small programs from a seed, in all the forms that docs/internals/language.md mends or
 * accepts. They report through `out(value)`, and `t(value)` reports and returns, to show the order
 * of events.
 */

/** The first file is the app. */
export type Files = Record<string, string>;

const NUMBERS = `1 2 3 7 10 255 1000 1e3 6e8 600000000 2147483647 2147483648 4294967296 0x1f 0b101
  0o17 1_000 .5 0.1 0.3 1.25 2.5e2 1e-6 1e-7 0.30000000000000004 3.141592653589793 1e15 1e21
  123456789012345680000 9007199254740991 1.5e300 2e-300`.split(/\s+/);

const COMMON = `var a = 1, b = 2, c = 3, s = "s", arr = [1, 2, 3], o = { x: 1, y: 2, in: { z: 3 } };
var nil = null, u8 = new Uint8Array([1, 9, 3]), fs = [];
var acc = { n: 1, get g() { return t(this.n); }, set g(v) { this.n = t(v); }, get fn() { var n = this.n; return () => n; } };
function bump() { a = (a + 1) % 9; o.x = 5; arr[0] = 4; s += "!"; o.late = 1; return 2; }
function swap() { arr = [7, 8, 9]; o = { x: 4, y: 6, in: { z: 1 } }; return 1; }
function all(...items) { out(items); return items.length; }`;

export function generateProgram(seed: number): Files {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const below = (count: number) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % count;
  };
  const one = (words: string) => words.split(" ")[below(words.split(" ").length)];
  const any = (...choices: (() => string)[]) => choices[below(choices.length)]();
  const some = (most: number, make: () => string, glue = ", ") =>
    Array.from({ length: 1 + below(most) }, make).join(glue);
  const maybe = (text: string) => (below(2) ? text : "");
  const isTypeScript = seed % 5 === 0;
  let names = 0;
  const fresh = () => `v${names++}`;

  let depth = 0;
  /** The numeric variables in scope, beside a, b and c. */
  let locals: string[] = [];
  let jumps: string[] = [];
  const within = (added: string[], allowed: string[], make: () => string) => {
    const outer = [locals, jumps];
    [locals, jumps] = [[...locals, ...added], allowed];
    const text = make();
    [locals, jumps] = outer;
    return text;
  };
  const nested = (most: number, leaf: () => string, make: () => string) => {
    if (depth >= most) return leaf();
    depth++;
    const text = make();
    depth--;
    return text;
  };

  const variable = () => one(["a", "b", "c", ...locals, ...locals].join(" "));
  const index = () =>
    any(
      () => one("0 1 2 bump() swap() t(1)"),
      () => `(${num()}) & 1`,
      () => `t(0), 1`,
    );
  const place = () =>
    any(
      () => one("a b c o.x o.y o.in.z acc.g u8[1] o['x'] o[t('y')] acc[t('g')]"),
      () => `arr[${index()}]`,
      () => `t(o).x`,
    );
  const list = (): string =>
    any(
      () => one("arr u8 [1,2,3] t(arr)"),
      () => `[${num()}, ${num()}, ...${one("arr u8")}]`,
      () => `(function () { return arguments; })(4, 5, ${num()})`,
    );
  const items = () =>
    some(3, () =>
      any(
        value,
        () => `...${list()}`,
        () => `...${one('"ab" s []')}`,
      ),
    );

  const leaf = () => any(variable, () => one("1 2 3 5 bump() swap() o.x arr[0] acc.g t(4)"));
  const num = (): string =>
    nested(4, leaf, () =>
      any(
        leaf,
        () => `t(${num()})`,
        () => `(${num()} ${one("+ - & | ^ << >> >>>")} ${num()})`,
        () => `(${num()} ${one("+ -")} ${num()} * ${one("2 3")} % 7)`,
        () => `(${place()} ${one("= += -= |= &= ^= <<= >>= ||= &&= ??=")} ${num()} & 15)`,
        () => `(${place()} ${one("*= %= **=")} 1)`,
        () => `(${place()}${one("++ --")} / 1)`,
        () => `(${one("++ -- ~ +")}${place()})`,
        () => `(${value()} ? ${num()} : ${num()})`,
        () => `(${num()} ${one("&& || ?? ,")} ${num()})`,
        () =>
          `(${one("nil?.x o?.x o.no?.[bump()] o.in?.z nil?.(bump()) bump?.() o.no?.a.b acc?.fn?.()")} ?? ${num()})`,
        () => `${one("arr u8")}[${index()}]`,
        () => `all(${items()})`,
        () => `Math.max(...${list()})`,
        () => `(${num()} ${one("< <= === !== == >")} ${num()} ? 1 : 0)`,
        () => `((${num()} & 3) ** 2)`,
        () => `(() => ${num()})()`,
        () => "acc.fn()",
      ),
    );
  /** Node itself misorders a plain key that comes twice after a spread, so each comes once. */
  const members = () => {
    const keys = ["p", "'r s'", "default", "q"];
    const shorthands = ["a", "b", "c", "nil"];
    return some(4, () => member(keys.pop(), shorthands.pop()));
  };
  const member = (key = "", shorthand = "") =>
    any(
      () => `${key}: ${value()}`,
      () => shorthand,
      () => `[${one("'k' t('p') s")}]: ${value()}`,
      () => `...${one("o o.in nil t(o.in) undefined {n:acc.g}")}`,
      () => `["k" + ${num()}]: 1`,
    );
  const value = (): string =>
    nested(4, leaf, () =>
      any(
        num,
        num,
        () => one('s nil undefined true "" new~Date(0) ({valueOf:()=>0})').replace("~", " "),
        () =>
          `\`${some(3, () => `${maybe("-")}\${${any(num, () => one("s nil undefined arr [] ({valueOf:()=>1,toString:()=>t('T')})"))}}`, "")}${maybe("\\n'")}\``,
        () => `[${items()}]`,
        () => `({ ${members()} })`,
        () => `(s + ${num()})`,
        () => `(s += ${num()})`,
        () => `typeof ${any(place, () => "nowhere")}`,
        () => `(${one("'x' 'no' 'late'")} in o)`,
        () => `(delete o.${one("late no")})`,
        () => `(o.late = ${num()})`,
        () => `void ${num()}`,
        () => `!${value()}`,
      ),
    );

  /** A pattern, a value that fits it, and the names that it binds. */
  const pattern = (): [string, string, string[]] => {
    const [p, q, r] = [fresh(), fresh(), fresh()];
    const shapes = [
      () => [
        `[${p}, ${q} = ${num()}, ...${r}]`,
        any(list, () => one('"abcd" [1] [1,undefined,2]')),
      ],
      () => [`[${p}, , [${q}, ${r} = ${p}] = [${num()}]]`, one("[1,2] [1,2,[3,4]] t([5])")],
      () => [`{ x: ${p}, no: ${q} = ${num()}, ...${r} }`, one("o t(o) {x:1,no:null,z:2}")],
      () => [`{ [t("x")]: ${p}, in: { z: ${q} }, ...${r} }`, one("o t(o)")],
      () => [`{ g: ${p}, n: ${q}, no: { length: ${r} } = "abc" }`, "acc"],
    ];
    const [shape, source] = shapes[below(shapes.length)]();
    return [shape, source, [p, q, r]];
  };
  const destructuring = () => {
    const [shape, source, bound] = pattern();
    const show = `out([${bound}]);`;
    return any(
      () => `${one("var let const")} ${shape} = ${source}; ${show}`,
      () => `let ${bound}; ${maybe("all")}(${shape} = ${source}); ${show}`,
      () => `((${shape}) => { ${show} })(${source});`,
      () => `(function (n, ${shape} = ${source}) { ${show} })(${num()});`,
      () =>
        `for (${one("var let const")} ${shape} of [${source}, ${source}]) { ${show} ${maybe(`fs.push(() => ${bound[0]});`)} }`,
      () => `try { throw ${source}; } catch (${shape}) { ${show} }`,
      () =>
        `[${place()}, ${place()}] = ${any(
          () => `[${num()}, ${num()}]`,
          () => "[b, a]",
          list,
        )};`,
      () => `({ x: ${place()}, no: ${place()} = ${num()} } = o);`,
    );
  };

  const body = (...added: string[]) =>
    within(added, ["return"], () => `${block()} return ${num()};`);
  const functions = () => {
    const [f, p, q] = [fresh(), fresh(), fresh()];
    const passed = () => some(3, num);
    return any(
      () => `out(${f}(${passed()})); function ${f}(${p}, ${q} = ${p} + ${num()}) { ${body(p, q)} }`,
      () => `const ${f} = (${p}, ...${q}) => { out(${q}); ${body(p)} }; out(${f}(${passed()}));`,
      () =>
        `out((function (${p}, ${q}${maybe(" = 7")}) { out([arguments.length, [...arguments], (() => arguments[1])()]); ${body(p)} })(${passed()}));`,
      () =>
        `out(({ n: ${num()}, m(${p} = this.n) { return [${p}, (() => this.n)(), [1].map(() => this.n)]; } }).m());`,
      () =>
        `out((function ${f}(${p}) { return ${p} ? ${f}(${p} - 1) + ${within([p], [], num)} : 0; })(2));`,
      () =>
        `(function () { out(${p}); ${p} = ${num()}; ${q}(); if (${value()}) { var ${p} = 9; } function ${q}() { out(${p}); } out(${p}); })();`,
      () =>
        `(function () { out(typeof c); var c = 8; { let c = 6; fs.push(() => c); } ${within([], [], block)} out(c); })();`,
      () =>
        `function ${f}(${p}) { this.n = 1; return ${p}; } out(new ${f}(${one("5 s nil arr o.in undefined")}));`,
      () =>
        `out(new (class { constructor(${p}) { this.n = 1; return ${p}; } })(${any(num, () => one("s nil arr"))}));`,
      () =>
        `const ${f} = function () { "use strict"; return ${one("!this this?.x this===undefined (this??o.in).z")}; }; out([${f}(), ${f}.call(o)]);`,
      () => `out((function () { return\n${num()}; })());`,
      () => `out((function (${p} = () => b) { var b = 50; return [${p}(), b]; })());`,
      () =>
        `const ${f} = { n: 2, get [${one("'k' t('k')")}]() { return this.n; }, ...o.in, set k(v) { this.n = v; }, get "a b"() { return 4; }, get if() { return 5; } }; ${f}.k = ${num()}; out([${f}.k, ${f}["a b"], ${f}.if]);`,
      () =>
        `const ${f} = { __proto__: { m() { return this.n; }, get v() { return this.n; } }, n: ${num()}, m() { super.n = 3; return super.m() + super.v; } }; out(${f}.m());`,
    );
  };

  const classes = () => {
    const [A, B, C, it] = [fresh(), fresh(), fresh(), fresh()];
    const inner = () => within([], [], num);
    const own = (parent: string) =>
      [
        maybe(
          `f${parent} = ${any(
            inner,
            () => "this.n",
            () => "[]",
            () => "{ ...o.in }",
          )};`,
        ),
        maybe(`${one("blank ['lit'] [t('key')]")}${maybe(` = ${inner()}`)};`),
        maybe(`arrow = () => super.m(1) + this.n;`),
        maybe(
          `constructor(...r) { ${maybe("t(0);")} super(${one("...r r[0] 5,...r")}); this.n += ${inner()}; }`,
        ),
        maybe(
          `m(p) { return super.m(${one("p ...[p] ...arguments")}) + ${any(
            inner,
            () => "super.v",
            () => "(() => super['m'](2))()",
          )}; }`,
        ),
        maybe(
          `get v() { return super.v + ${inner()}; } set v(p) { super.v ${one("= += ||=")} p; }`,
        ),
        maybe(`static sm() { return super.sm() + ${one("1 this.count super.count super.sg")}; }`),
        maybe(`static count = ${inner()};`),
        maybe(`static { out(this.sm()); }`),
        maybe(`[${one("'extra' t('extra')")}]() { return 1; }`),
      ].join("\n");
    const use = () =>
      any(
        () => `out(${it}.m(${num()}));`,
        () => `out(${it}.v);`,
        () => `${maybe("out")}(${it}.v ${one("= += -=")} ${num()});`,
        () => `${it}.v++;`,
        () => `out(${it}.arrow?.());`,
        () => `${one(`${A} ${B} ${C}`)}.count ${one("= +=")} ${num()};`,
        () => `out([${C}.sm(), ${B}.sg, ${A}.count, ${B}.count, ${C}.count]);`,
        () => `${A}.added = ${num()}; out(${C}.added);`,
        () => `out([${it} instanceof ${A}, ${it} instanceof ${C}, ${it}.constructor === ${C}]);`,
        () => `for (const key in ${it}) out(key);`,
        () => `out({ ...${it} });`,
      );
    return `class ${A} { n = 1; static count = ${inner()};
      constructor(p = 2) { this.n = p; } m(p) { return t(this.n + p); }
      get v() { return ${one("this.n t(this.n)")}; } set v(p) { this.n = t(p); }
      static sm() { return this.count; } static get sg() { return this.count + 1; } }
      class ${B} extends ${A} { ${own(A)} }
      ${any(
        () => `class ${C}`,
        () => `const ${C} = class`,
      )} extends ${B} { ${own(B)} }
      const ${it} = new ${one(`${B} ${C} ${C}`)}(${any(
        num,
        () => `...${list()}`,
        () => "",
      )});
      ${some(4, use, " ")} out(${it});`;
  };

  const loop = () => {
    const i = fresh();
    const inside = (...added: string[]) =>
      within(
        added,
        [...jumps, "break", "continue"],
        () => `${maybe(`fs.push(() => ${i});`)} ${block()}`,
      );
    return any(
      () => `for (${one("let var")} ${i} = 0; ${i} < 3; ${i}++) { ${inside(i)} }`,
      () =>
        `for (let ${i} = 0, end = 4; ${i} < end; ${i}++) { fs.push(() => ${i} + end); ${i}++; ${inside(i)} }`,
      () =>
        `for (${one("let const var")} ${i} of ${one("[1,2] [...u8] new~Uint8Array(2)").replace("~", " ")}) { ${inside(i)} }`,
      () => `for (const ${i} in ${one("{p:1,q:2} [5,6] nil 'ab'")}) { out(${i}); ${inside()} }`,
      () => `let ${i} = 0; while (${i}++ < 2) { let blank; out(blank); blank = 1; ${inside(i)} }`,
      () =>
        `let ${i} = 0; do { const copy = ${i}; fs.push(() => copy); ${inside(i)} } while (++${i} < 2);`,
    );
  };
  const jump = () => {
    const kind = one(["throw", ...jumps, ...jumps].join(" "));
    return `if (${num()} & 1) ${kind}${/throw|return/.test(kind) ? ` ${num()}` : ""};`;
  };
  const switching = () => {
    const arm = () => within([], [...jumps, "break"], () => `{ ${block()} } ${maybe("break;")}`);
    const label = () =>
      any(
        () => one("0 1 2 3"),
        () => one("0 1 2 3"),
        num,
        () => "(t(0), 1)",
      );
    return `switch (${any(() => `${num()} & 3`, place)}) { ${some(3, () => `case ${label()}: ${arm()}`, " ")} ${maybe(`default: ${arm()}`)} }`;
  };
  const trying = () => {
    const caught = () =>
      any(
        () => `catch (e) { out(e); ${block()} }`,
        () => `catch { ${block()} }`,
      );
    const last = () => `finally { ${block()} ${maybe(jump())} }`;
    return `try { ${block()} ${jump()} } ${any(caught, last, () => `${caught()} ${last()}`)}`;
  };
  const typed = () => {
    const [E, K] = [fresh(), fresh()];
    return any(
      () =>
        `${maybe("const")} enum ${E} { P, Q = ${one("5 1e3 -1")}, R, S = "s" } out([${E}.P, ${E}.R, ${E}.S]);`,
      () => `enum ${E} { P = 1 << 2, Q = P | 1 } out([${E}[${E}.Q], ${E}["P"]]);`,
      () => `class ${E} { d: number = 1; constructor(public p: number, private q = ${num()}) {} }
        class ${K} extends ${E} { constructor(readonly r: number) { super(r + 1); } } out(new ${K}(${num()} as number));`,
      () => "out([lib.count, lib.next(), count, next(), count, main(), Kind.B]);",
    );
  };

  const simple = () =>
    any(
      () => `out(${value()});`,
      () => `${num()};`,
      () => `${place()} ${one("= += -=")} ${num()};`,
      () => `${place()};`,
      () => `bits(${maybe("-")}${NUMBERS[below(NUMBERS.length)]});`,
      () =>
        `bits(${any(
          () => "-0",
          () => `${one("2 0.5 (-2) 4")} ** (${maybe("-")}(${num()} & 255))`,
          () => `${one("3 (-3) 1.5 10")} ** (${num()} & 15)`,
          () => `Math.pow(${one("4 9 6.25")}, t(0.5))`,
          () => `Math.sqrt((${num()} & 255) ** 2)`,
        )});`,
    );
  const shadowing = () => {
    const name = one("b c");
    const f = fresh();
    return any(
      () => `{ let ${name} = 7; fs.push(() => ${name}); ${block()} }`,
      () => `{ out(${f}()); function ${f}() { return ${num()}; } }`,
    );
  };
  const statement = (): string =>
    nested(3, simple, () =>
      any(
        simple,
        simple,
        destructuring,
        functions,
        loop,
        switching,
        trying,
        shadowing,
        () => (jumps.length > 0 ? jump() : simple()),
        () => `if (${value()}) { ${block()} } else { ${block()} }`,
        () => (depth < 3 ? classes() : simple()),
        isTypeScript ? typed : simple,
      ),
    );
  const block = () => some(2, statement, "\n");

  const steps = Array.from({ length: 4 }, () => `try { ${statement()} } catch (e) { out(e); }`);
  const app = [
    COMMON,
    ...steps,
    "out([a, b, c, s, arr, o, acc.n, u8[1], fs.map((f) => f())]);",
  ].join("\n");
  if (!isTypeScript) return { "app.js": app };
  return {
    "app.ts": `import main, { count, next, Kind } from "./lib"; import * as lib from "./lib";\n${app}`,
    "lib.ts": `export let count = ${below(5)}; const a = 40; export enum Kind { A, B }
      export function next(): number { return ++count; } export default () => a + count;`,
  };
}
