import { expect, test } from "vitest";
import { describeOnEspruino, temporaryFolder } from "../../support/espruino.js";
import { CONNECT, run } from "../run.js";
import { interpreter } from "./interpreter/engines.js";

/** Each mistake is on the third line, and more of the user's lines run after it. */
const CASES = [
  ["a bad time", "\nclock.at(undefined, print);", "bad time"],
  [
    "a bad time in a listener",
    'clock.on("sync", function () {\nclock.at(NaN, print); });',
    "bad time",
  ],
  [
    "a string thrown by a listener",
    'clock.on("sync", function () {\nthrow "jammed"; });',
    "jammed",
  ],
  ["an alarm with no function", "\nclock.every(500, undefined);", "not a function"],
  ["a listener that is none", '\nclock.on("sync", 5);', "not a function"],
  ["Promise.reject", '\nPromise.reject("jammed");', "jammed"],
  [
    "a rejection passed down a chain",
    'new Promise(function (yes, no) { setTimeout(function () {\nno("jammed");\nif (yes) print(1); }, 9); }).then(print);',
    "jammed",
  ],
];

function defineCases(engine: object) {
  test.each(CASES)("%s names the user's line", async (_, mistake, cause) => {
    const code = `${CONNECT}\n${mistake}\nclock.on("sync", function () {\nprint(2); });`;
    const { violations } = await run({ duration: "2s", nodes: [{ code }], ...engine });
    expect(violations[0].message).toMatch(new RegExp(`^app.js:3:.*${cause}`));
  });
}

defineCases({});
describeOnEspruino("on the interpreter", () => defineCases({ interpreter }));

test.each([
  ["\nclock.at(nil, print)", /^app.lua:3: /],
  ['clock.on("sync", function()\nclock.at(nil, print)\nprint(1) end)', /^app.lua:3: /],
  ["clock.now()\nerror('jammed')", /^app.lua:3: jammed/],
  // No call of the user's is under way, and the last one is not to blame.
  ["clock.every(500, nil)\nclock.now()", /^driftlock.lc:0: attempt to call .*a nil/],
])("Lua: %j", async (mistake, message) => {
  const code = `local clock = require("driftlock").connect()\n${mistake}`;
  const app = `${temporaryFolder({ "app.lua": code })}/app.lua`;
  const { violations } = await run({ duration: "4s", nodes: [{ board: "NODEMCU_LUA", app }] });
  expect(violations[0].message).toMatch(message);
});
