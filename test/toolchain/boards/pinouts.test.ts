import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { chipOf } from "../../../toolchain/boards/chips.js";
import { listPins } from "../../../toolchain/boards/pin-rules.js";
import { BOARD_PROFILES } from "../../../toolchain/boards/profiles.js";
import { packagePath } from "../../../toolchain/package-path.js";
import { whyUnusable } from "../../../toolchain/verify/wiring.js";

const manual = readFileSync(packagePath("docs", "boards.md"), "utf8");

test.each(BOARD_PROFILES)("the manual gives $name's pins", (profile) => {
  const { name, pins, taken, can } = chipOf(profile);
  const free = pins.filter((pin) => !taken[pin]);
  const lacking = [can.write, can.watch].map((able) => free.filter((pin) => !able.has(pin)));
  const cells = [free, ...lacking, can.analog, can.wake].map(listPins);
  expect(manual).toContain(`| \`${name}\` | ${cells.join(" | ")} |`.replaceAll("  ", " "));
});

test.each([
  ["ESP32C3_IDF4", "D12", false, "is wired to the flash chip"],
  ["ESP32C3_IDF4", "D20", false, "carries the serial console"],
  ["ESP32C3_IDF4", "D7", true, undefined],
  ["ESP32", "D34", false, undefined],
  ["ESP32", "D34", true, "cannot be an output"],
  ["ESP8266_BOARD", "D16", false, "cannot be watched"],
  ["PUCKJS", "D30", true, undefined],
])("verify on %s's %s, driving: %s", (board, pin, isDriver, flaw) => {
  expect(whyUnusable(board, pin, isDriver)).toBe(flaw);
});
