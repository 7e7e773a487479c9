/** No console that needs no cable is left open on a board that holds passwords. */
import { beforeEach, expect, test } from "vitest";
import { installerScript } from "../../../toolchain/install/installer.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { eventually } from "../../support/scratch.js";
import { startEmulatedBoard } from "./emulated-board.js";
import { CONSOLE_PASSWORD, sideBySide, siteWithoutGateway, startSite } from "./rig.js";

beforeEach(withoutThreads);

const wifi = { bench: { wifi: { ssid: "shed" } }, wifiPassword: "hunter22" };
const noWait = { ...wifi, waitsForSync: false };
const stock = { wifiPassword: "hunter22" };

sideBySide("an ESP32's Bluetooth", {
  "goes off over a serial port, before any password is stored": async () => {
    const { flash } = await startSite();
    const board = await startEmulatedBoard(stock);
    let wasExposed = false;
    board.cable.tamper = (keys) => {
      wasExposed ||= board.files.has("driftlock.json") && board.openConsoles().length > 0;
      return keys;
    };
    expect(await flash({ device: await board.cable.pty() }, wifi)).toMatchObject({ ok: true });
    expect(board).toMatchObject({ isBluetoothOn: false, isLocked: false, reboots: 1 });
    expect([wasExposed, board.openConsoles()]).toEqual([false, []]);
  },

  "goes off over telnet, and the board comes back to a network that was never saved": async () => {
    const { flash } = await startSite();
    const board = await startEmulatedBoard({ ...stock, isOverTelnet: true });
    expect(await flash({ device: board.cable.device }, wifi)).toMatchObject({ ok: true });
    expect(board).toMatchObject({ isBluetoothOn: false, isLocked: true, reboots: 1 });
    expect([...board.files.keys()].filter((name) => /^\.|rejoin/.test(name))).toEqual([".bootcde"]);
  },

  "leaves the user's saved network and early boot code": async () => {
    const { flash } = await siteWithoutGateway();
    const files = { ".wificfg": '{"ssid":"mine"}', ".boot0": "var mine" };
    const board = await startEmulatedBoard({ ...stock, isOverTelnet: true, files });
    expect(await flash({ device: board.cable.device }, noWait)).toMatchObject({ ok: true });
    expect(Object.fromEntries(board.files)).toMatchObject(files);
  },

  "comes back on for a node that asks, behind a lock, and the board syncs": async () => {
    const { flash } = await startSite();
    const board = await startEmulatedBoard({ ...stock, bluetooth: false });
    const node = { device: await board.cable.pty(), bluetooth: true };
    expect((await flash(node, wifi)).message).toMatch(/^synced/);
    expect(board).toMatchObject({ isBluetoothOn: true, isLocked: true, isTelnetOn: false });
  },

  "cannot be asked of another board": async () => {
    const { flash } = await siteWithoutGateway();
    const { cable, storage } = await startEmulatedBoard({ name: "ESP8266_4MB" });
    const { message } = await flash({ device: cable.device, bluetooth: true }, noWait);
    expect([message, storage.flashWrites]).toEqual([expect.stringMatching(/no Bluetooth/), 0]);
  },
});

const CUTS = [
  "reset()",
  "enableBLE(false)",
  "finishMove=",
  '.write("driftlock.json"',
  "moveNext([",
  "closeGaps()",
];

sideBySide(
  "a board that holds passwords stays closed, and can be flashed, after a cut that follows",
  Object.fromEntries(
    CUTS.map((lastLine) => [
      lastLine,
      async () => {
        const { flash } = await siteWithoutGateway();
        const board = await startEmulatedBoard({ ...stock, isOverTelnet: true });
        const { cable } = board;
        await flash({ device: cable.device, bluetooth: true, config: { old: 1 } }, noWait);
        let typed = "";
        cable.tamper = (keys) => {
          if (typed.includes(lastLine) && typed.endsWith("\n")) return undefined;
          typed += keys;
          return keys;
        };
        expect((await flash({ device: cable.device }, noWait)).message).toMatch(/was lost/);
        board.start();
        expect(board.openConsoles()).toEqual([]);
        cable.tamper = (keys) => keys;
        expect(await flash({ device: cable.device }, noWait)).toMatchObject({ ok: true });
        expect([board.isBluetoothOn, board.openConsoles()]).toEqual([false, []]);
      },
    ]),
  ),
);

test.each([
  [{}, { isLocked: true, isTelnetOn: false }],
  [{ bluetooth: false }, { isLocked: false, isTelnetOn: false }],
  [
    { name: "ESP8266_4MB", isOverTelnet: true },
    { isLocked: true, isTelnetOn: true },
  ],
])("a script from build closes %j, for later starts too", async (kind, state) => {
  const board = await startEmulatedBoard({ ...kind, files: { ".boot0": "var mine" } });
  const guarding = { password: CONSOLE_PASSWORD, closesAccessPoint: false };
  const script = installerScript([{ name: "driftlock.json", text: "{}" }], "", guarding);
  for (const line of script.trimEnd().split("\n")) board.type(line);
  expect(board).toMatchObject(state);
  board.start();
  expect(board).toMatchObject(state);
  expect(board.files.get(".boot0")).toBe("var mine");
});

test("a flash takes over from a script's guard", async () => {
  const { flash } = await siteWithoutGateway();
  const board = await startEmulatedBoard();
  const script = installerScript([], "", { password: CONSOLE_PASSWORD, closesAccessPoint: false });
  for (const line of script.trimEnd().split("\n")) board.type(line);
  expect(await flash({ device: await board.cable.pty() }, noWait)).toMatchObject({ ok: true });
  await eventually(() => expect(board).toMatchObject({ isLocked: false, isTelnetOn: false }));
  expect(board.files.has(".boot0")).toBe(false);
});
