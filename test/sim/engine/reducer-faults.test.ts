/** What the faults in a reducer do to a script, seen through a stand-in for driftlock-group. */
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { run } from "../run.js";

const modules = {
  "driftlock-group": `exports.join = function () {
    return { lock: function () {}, replicate: function (name, initial, reducer, options) {
      return { on: function () {}, reduce: reducer, version: options && options.version };
    } };
  };`,
};
const START = `var clock = require("driftlock").connect();
  var group = require("driftlock-group").join(require("driftlock-order").attach(clock), "g");
  var sum = group.replicate("sum", 0, function (state, command) { return state + command; });`;

const { ESPRUINO_BIN } = process.env;

describe.for(["emulator", "interpreter"])("on the %s", (engine) => {
  const interpreter = engine === "interpreter" ? resolve(ESPRUINO_BIN ?? "") : undefined;
  const onEngine = test.skipIf(interpreter && !ESPRUINO_BIN);
  const play = (code: string, faults: object[]) =>
    run({ duration: "4.9s", interpreter, nodes: [{ code: START + code }], faults }, { modules });

  onEngine("a shortage abandons the handler, and cancels its interval", async () => {
    const { texts, broken } = await play(
      // The clock's listener would clear the flags.
      `E.removeAllListeners("errorFlag");
      setInterval(function () {
        try { print(sum.reduce(1, 2)); } catch (error) { print("caught"); } finally { print("done"); }
      }, 1000);
      setTimeout(function () {
        print(process.memory().free, E.getErrorFlags().join(), E.getErrorFlags().length);
        try { throw "own"; } catch (error) { print(error); }
      }, 2500);
      setTimeout(function () { print(sum.reduce(2, 2), process.memory().free > 7); }, 4500);`,
      [{ at: "1.8s", kind: "memory-shortage", free: 7, for: "1s" }],
    );
    expect(texts).toEqual(["3", "done", "7 LOW_MEMORY,MEMORY 0", "own", "4 true"]);
    expect(broken.filter((promise) => promise !== "agreement")).toEqual([]);
  });

  onEngine("an unlike reducer ignores or throws, and an upgrade raises the version", async () => {
    const { texts } = await play(
      `print(sum.version);
      setInterval(function () { try { print(sum.reduce(1, 2)); } catch (error) { print(error); } }, 1000);`,
      [
        { at: "0.8s", kind: "unlike-reducer", for: "1s" },
        { at: "1.8s", kind: "unlike-reducer", does: "throw", for: "1s" },
        { at: "4s", kind: "upgrade" },
      ],
    );
    expect(texts.slice(1, 4)).toEqual(["undefined", "unknown command", "3"]);
    expect([texts[0], texts.at(-1)]).toEqual(["undefined", "2"]);
  });
});
