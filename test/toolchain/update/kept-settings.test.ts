/** What only `flash` can change is refused, since a success would say that the board has it. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildRelease } from "../../../toolchain/update/espruino.js";
import { APP, appOnly, KEY } from "../../firmware/espruino/update/files.js";
import { UpdatedBoard } from "../../firmware/espruino/update/rig.js";
import { temporaryFolder } from "../../support/espruino.js";

async function plan({ bench = {}, node = {}, ...rest }, isBluetoothOn = false) {
  const lamp = new UpdatedBoard("ESP32");
  lamp.board.isBluetoothOn = isBluetoothOn;
  let inventory;
  lamp.update([], undefined, {
    planFor: (given) => (inventory = given) && { changed: appOnly(APP("new")), unchanged: [] },
  });
  const release = await buildRelease({
    bench: { broker: "mqtt://127.0.0.1:1883", prefix: "driftlock", nodes: [], ...bench },
    node: {
      id: "lamp0001",
      app: join(temporaryFolder({ "app.js": APP("new") }), "app.js"),
      config: {},
      ...node,
    },
    ...rest,
  });
  return release.planFor(inventory, KEY);
}

test("a bench that is as the board was flashed gets a plan", async () => {
  expect((await plan({ bench: { username: "lamp0001" } })).changed).not.toEqual([]);
});

test.each([
  [{ bench: { username: "boards" } }, false, 'login is not "boards"'],
  [{ bench: { username: "lamp0001" }, mqttPassword: "new" }, false, "MQTT password is not"],
  [{ node: { bluetooth: true } }, false, "Bluetooth is off"],
  [{}, true, "Bluetooth is on"],
])("%j is refused", async (target, isBluetoothOn, cause) => {
  await expect(plan(target, isBluetoothOn)).rejects.toThrow(cause);
});
