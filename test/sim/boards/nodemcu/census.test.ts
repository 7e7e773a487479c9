import { readdirSync, readFileSync } from "node:fs";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { Heap } from "../../../../sim/boards/nodemcu/heap.js";
import { luaApp, startBoard } from "../../../firmware/nodemcu/rig.js";
import { MEASURED } from "./measured/apps.js";

const folder = new URL("measured/", import.meta.url);
/** The release that was measured, which a board compiled for itself. */
const measured = Object.fromEntries(
  readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder), "latin1")]),
);
const PARTS = ["driftlock-alarms", "driftlock-topics", "driftlock-rare"];

function count(code: string, source: "files" | "lfs") {
  const { board, runFor, failures } = startBoard(code, { heapBytes: Infinity });
  board.lfs.clear();
  const { files } = board.storage;
  const names = [...luaApp(code).modules, ...PARTS];
  for (const name of files.keys()) if (name.endsWith(".lc")) files.delete(name);
  for (const name of names) {
    files.set(`${name}.lua`, measured[`${name}.lua`]);
    if (source === "lfs") board.lfs.set(name, measured[`${name}.lua`]);
  }
  const init = measured["init.lua"].replace("FILES", names.join(" "));
  files.set("init.lua", init.replace("MODULES", luaApp(code).modules.join(" ")));
  board.boot();
  runFor(60_500);
  expect(failures).toEqual([]);
  return [board.heapBytes, board.heapPeakBytes];
}

describe.each(["files", "lfs"] as const)("against NodeMCU's own Lua, from %s", (source) => {
  let base: number[];
  beforeAll(() => {
    // That Lua had no network stack.
    const spy = vi.spyOn(Heap.prototype, "holdForNetwork").mockReturnValue();
    base = count(MEASURED[0].code, source);
    return () => spy.mockRestore();
  });

  test.each(MEASURED)("$name: never too little, nor half too much", (app) => {
    for (const [index, bytes] of count(app.code, source).entries()) {
      const real = app[source][index];
      expect(bytes).toBeGreaterThanOrEqual(real);
      expect(bytes).toBeLessThanOrEqual(1.3 * real);
      // From files, the peak without an app is the compiler's, which is over before an app starts.
      if (source === "files" && index === 1) continue;
      expect(bytes - base[index]).toBeLessThanOrEqual(1.5 * (real - MEASURED[0][source][index]));
    }
  });
});
