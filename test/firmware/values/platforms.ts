/** Runs a program that has `values`, and gives the lines that it prints. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { values } from "../../../firmware/core/values/host.js";
import { interpreter } from "../../sim/boards/interpreter/engines.js";
import { run } from "../../sim/run.js";
import { describeOnEspruino, temporaryFolder } from "../../support/espruino.js";
import { startBoard } from "../nodemcu/rig.js";

export function onNode(code: string): string[] {
  const lines: string[] = [];
  new Function("values", "print", code)(values, (line: unknown) => lines.push(String(line)));
  return lines;
}

export async function runOnEspruino(code: string, node = {}, rest = {}) {
  // The build mends the order of keys and ties in an app that names `replicate`.
  const app = `var values = require("driftlock-values"); values.replicate = 0; ${code}`;
  const path = join(temporaryFolder({ "app.js": app }), "app.js");
  return run({ duration: "1s", nodes: [{ board: "ESP32", app: path, ...node }], ...rest });
}

async function onEspruino(code: string, rest = {}): Promise<string[]> {
  const { violations, texts } = await runOnEspruino(code, {}, rest);
  expect(violations).toEqual([]);
  return texts;
}

export function onLua(code: string, heapBytes = 1_000_000): string[] {
  const rig = startBoard(`values = require("driftlock-values") ${code}`, { heapBytes });
  rig.runFor(5000);
  expect(rig.failures).toEqual([]);
  return rig.lines;
}

export function testInJavaScript(name: string, code: string, expected: string[]): void {
  test(`${name}: Node`, () => expect(onNode(code)).toEqual(expected));
  test(`${name}: emulated Espruino`, async () => expect(await onEspruino(code)).toEqual(expected));
  describeOnEspruino(name, () => {
    test("real Espruino", async () => {
      expect(await onEspruino(code, { interpreter })).toEqual(expected);
    });
  });
}

export function testInLua(name: string, code: string, expected: string[]): void {
  test(`${name}: Lua`, () => expect(onLua(code)).toEqual(expected));
}
