import { expect, test } from "vitest";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { printed, runApp } from "./app.js";

const STATE = "print(ESP32.getState().BLE);";

test.each([
  [{}, "false"],
  [{ bluetooth: true }, "true"],
])("a node with %j has its Bluetooth state through a reboot", async (node, state) => {
  const faults = [{ at: "1s", kind: "reboot" }];
  expect(await printed(STATE, node, { faults })).toEqual([state, state]);
});

test("enableBLE erases the boot code and reboots, so the app never starts again", async () => {
  const { texts, violations } = await runApp('ESP32.enableBLE(true); print("after");');
  expect(texts).not.toContain("after");
  expect(violations).toMatchObject([{ message: expect.stringContaining(".bootcde") }]);
});

test("turning power saving off beside Bluetooth stops the board, and no catch hides it", async () => {
  const code = 'try { require("Wifi").setConfig({ powersave: "none" }); } catch (error) {}';
  expect(await printed(code)).toEqual([]);
  const { violations } = await runApp(code, { bluetooth: true });
  expect(violations).toMatchObject([{ message: expect.stringContaining("ESP-IDF aborts") }]);
});

test("only an ESP32 has Bluetooth", async () => {
  const nodes = [{ id: "a", board: "ESP8266_4MB", bluetooth: true }];
  await expect(resolveScenario({ duration: "1s", nodes })).rejects.toThrow("has no Bluetooth");
});
