/** Holds both engines to answers.json. RECORD_ANSWERS=1 with ESPRUINO_BIN writes it again. */
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { dateClass } from "../../../../../sim/boards/espruino/library/date.js";
import { Zone } from "../../../../../sim/boards/espruino/library/zone.js";
import { Realm } from "../../../../../sim/boards/espruino/realm.js";
import { describeOnEspruino, runEspruino } from "../../../../support/espruino.js";
import { run } from "../../../run.js";
import { CASES, HELPERS, PRINTED, REFUSED, VALUE_SETS } from "./cases.js";
import { seededCases } from "./seeded.js";

const ANSWERS_URL = new URL("answers.json", import.meta.url);
const SEPARATOR = " ¦ ";
/** V8's own, those that only firmware calls, and one that the build refuses. */
const UNLISTED = /^(constructor|length|name|prototype|\$\w+|BYTES_PER_ELEMENT)$/;
const USES_PER_BOARD = 150;

/** Shows a value exactly, with few of the built-ins that are under test. */
const PRELUDE = `${HELPERS}
function show(value, depth) {
  var text = "", key, i;
  if (typeof value === "number" && isFinite(value) && value !== (value | 0)) {
    for (i = 0; value !== Math.floor(value); i--) value *= 2;
    for (; value % 2 === 0 && Math.abs(value) > 9007199254740992; i++) value /= 2;
    return i ? value.toString(16) + "p" + i : value.toString(10);
  }
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "function";
  if (typeof value !== "object" || value === null) return "" + value;
  if (depth > 5) return "...";
  if (value.byteLength !== undefined && value.length !== undefined) {
    for (i = 0; i < value.length; i++) text += (i ? "," : "") + show(value[i], 0);
    return "<" + text + ">";
  }
  var keys = Object.keys(value), isArray = Array.isArray(value);
  for (i = 0; i < keys.length; i++) {
    key = keys[i];
    text += (i ? "," : "") + (isArray && key === "" + i ? "" : key + ":") + show(value[key], depth + 1);
  }
  return isArray ? "[" + text + "]" + (value.length === i ? "" : value.length) : "{" + text + "}";
}
function t(use) {
  E.setTimeZone(0);
  try { print("=", show(use(), 0)); } catch (error) { print("= throws", "" + error); }
}
`;

function expand(template: string): string[] {
  const [mark, name] = /§([A-Z]+)/.exec(template) ?? [];
  if (!mark) return [template];
  return VALUE_SETS[name].flatMap((value) => expand(template.replace(mark, () => value)));
}

const templates = new Set(Object.values({ ...CASES, ...seededCases() }).flat());
const statements = new Map([
  ...[...templates].map(
    (each) => [each, expand(each).map((use) => `t(function () { return ${use}; });`)] as const,
  ),
  ...PRINTED.map(
    (each) => [`print(${each})`, expand(each).map((use) => `print("=", ${use});`)] as const,
  ),
]);
const uses = [...statements.values()].flat();

function answersIn(lines: string[]): string[] {
  return `\n${lines.join("\n")}`.split("\n= ").slice(1);
}

/** The uses whose answers are not the recorded ones. */
function differences(answers: string[]) {
  const record = JSON.parse(readFileSync(ANSWERS_URL, "utf8"));
  const recorded = [...statements].flatMap(([template, { length }]) =>
    Array.from({ length }, (_, index) => record[template]?.split(SEPARATOR)[index]),
  );
  return uses.flatMap((use, index) =>
    answers[index] === recorded[index] && index in answers
      ? []
      : [`${use} gave ${answers[index]}, not ${recorded[index]}`],
  );
}

describeOnEspruino("the real interpreter", () => {
  test("gives the recorded answers", async () => {
    const answers = answersIn(await runEspruino(PRELUDE + uses.join("\n")));
    expect(answers).toHaveLength(uses.length);
    if (process.env.RECORD_ANSWERS) {
      const left = [...answers];
      const rows = [...statements].map(([key, { length }]) => [
        key,
        left.splice(0, length).join(SEPARATOR),
      ]);
      writeFileSync(ANSWERS_URL, `${JSON.stringify(Object.fromEntries(rows), null, 2)}\n`);
    }
    expect(differences(answers)).toEqual([]);
  });
});

async function emulate(code: string) {
  return run({ nodes: [{ code, board: "LINUX", handlerTime: "0s" }], duration: "1s" });
}

test("the default engine gives the recorded answers", async () => {
  const answers = [];
  for (let first = 0; first < uses.length; first += USES_PER_BOARD) {
    const { texts, violations } = await emulate(
      PRELUDE + uses.slice(first, first + USES_PER_BOARD).join("\n"),
    );
    expect(violations).toEqual([]);
    answers.push(...answersIn(texts));
  }
  expect(differences(answers)).toEqual([]);
});

// Linux has the C library's functions, so these are from the series in Espruino's source.
test("a Pico's angles come from short series", async () => {
  const code =
    "print(Math.atan(1), Math.sin(1.5), Math.cos(-5), Math.atan2(-3, -2), Math.asin(0.5))";
  const { texts } = await run({ nodes: [{ code, board: "PICO_R1_3" }] });
  expect(texts).toEqual(["0.77290595166 0.99747486493 0.28366218546 -2.15879892930 0.52359877559"]);
});

test("every member that the realm offers has a case", () => {
  const { builtIns, natives } = new Realm();
  const ArrayBufferView = { prototype: Object.getPrototypeOf(natives.Uint8Array.prototype) };
  const globals = { ...builtIns, Date: dateClass(natives, Date.now, new Zone()), ArrayBufferView };
  const offered = Object.entries(globals).flatMap(([name, global]) => {
    const members = [global, Object(global).prototype].flatMap((owner) =>
      Object.getOwnPropertyNames(Object(owner)),
    );
    const owner = name.replace(/^\w+Error$/, "Error");
    return [
      ...(typeof global === "object" ? [] : [name]),
      ...members.filter((member) => !UNLISTED.test(member)).map((member) => `${owner}.${member}`),
    ];
  });
  expect(offered).toContain("String.split");
  const refused = REFUSED.map(([name]) => name);
  expect(offered.filter((name) => !(name in CASES) && !refused.includes(name))).toEqual([]);
});

test.each(REFUSED)(
  "%s fails loudly where it is not emulated, even in a try",
  async (_name, use) => {
    const { violations } = await emulate(
      `${HELPERS.replaceAll("\n", "")}\ntry { ${use}; } catch (error) {}`,
    );
    expect(violations[0].message).toMatch(/app.js:2:\d+: Error: not emulated: /);
  },
);
