import { beforeEach, expect, test } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { temporaryFolder } from "../../support/espruino.js";
import { startEmulatedBoard } from "./emulated-board.js";
import {
  CONNECT,
  flashedNames,
  CONSOLE_PASSWORD,
  sideBySide,
  siteWithoutGateway,
  startSite,
} from "./rig.js";

beforeEach(withoutThreads);

const noWait = { waitsForSync: false };
const wifi = { bench: { wifi: { ssid: "shed" } }, wifiPassword: "hunter22" };
const ORDER = `${CONNECT}require("driftlock-order").attach(clock);`;
const REPLICA = `${CONNECT}require("driftlock-group").join(require("driftlock-order").attach(clock),"a").replicate("n",0,Math.max);`;

test("over a serial port, an ESP8266 joins, syncs, loses telnet and is rebooted to end SNTP", async () => {
  const { flash, rows, dataDir } = await startSite();
  const board = await startEmulatedBoard({ name: "ESP8266_4MB", wifiPassword: "hunter22" });
  const node = {
    device: await board.cable.pty(),
    rating: { stabilityPpm: 70 },
    config: { pin: "D4" },
  };
  expect(await flash(node, wifi)).toMatchObject({
    ok: true,
    message: expect.stringMatching(/^synced/),
  });
  expect(await rows()).toMatchObject([{ id: "lamp", status: "synced", online: true }]);
  expect(board).toMatchObject({
    isTelnetOn: false,
    isLocked: false,
    isAccessPointOn: false,
    reboots: 1,
  });
  expect(JSON.parse(board.files.get("driftlock.json")!)).toMatchObject({
    ...issueCredentials(dataDir, "lamp"),
    rating: { tolerancePpm: 150, stabilityPpm: 70 },
    packetBytesMax: 1536,
    config: { pin: "D4" },
  });
});

test("only what changed is written, and a module goes when the app stops using it", async () => {
  const { flash } = await siteWithoutGateway();
  const board = await startEmulatedBoard({ files: { notes: "mine" } });
  const { device } = board.cable;
  await flash({ device, app: ORDER }, noWait);
  expect(board).toMatchObject({ isTelnetOn: true, isLocked: true });
  const writes = board.storage.flashWrites;
  expect((await flash({ device, app: ORDER }, noWait)).installed?.written).toEqual([]);
  expect(board.storage.flashWrites).toBe(writes);
  expect((await flash({ device, app: CONNECT }, noWait)).installed?.written).toEqual([
    "driftlock.build",
    "driftlock.app",
  ]);
  expect([...board.files.keys()].sort()).toEqual(flashedNames("driftlock-esp32", "notes"));
});

test("a new app finds the outbox's messages as they were", async () => {
  const { flash } = await siteWithoutGateway();
  const board = await startEmulatedBoard();
  const { device } = board.cable;
  const segment = "10003t#a123456".padEnd(2048, "\xff");
  board.storage.write("driftlock.out1.0", segment);
  for (const app of [ORDER, CONNECT]) await flash({ device, app }, noWait);
  expect(board.files.get("driftlock.out1.0")).toBe(segment);
  // The room that was left can still be written.
  expect(() => board.storage.write("driftlock.out1.0", "+", 14)).not.toThrow();
});

test("noise that makes a line throw is not taken for the board's own error", async () => {
  const { flash } = await siteWithoutGateway();
  const { cable } = await startEmulatedBoard();
  let hitCount = 0;
  cable.tamper = (keys) =>
    hitCount === 0 && keys.includes("E.CRC32(c)") && ++hitCount
      ? keys.replace("CRC32(c)", "CRC3(c)")
      : keys;
  expect(await flash({ device: cable.device, app: CONNECT }, noWait)).toMatchObject({ ok: true });
  expect(hitCount).toBe(1);
});

test("a cut cable and then a noisy one still end in the right bytes", async () => {
  const { flash } = await siteWithoutGateway();
  const [board, reference] = [await startEmulatedBoard(), await startEmulatedBoard()];
  const { device } = board.cable;
  board.cable.cutAfter(16_000);
  expect((await flash({ device }, noWait)).message).toMatch(/was lost/);
  board.start();
  expect(board.isLocked).toBe(true);
  let flips = 0;
  board.cable.tamper = (keys) =>
    keys.replace(/atob\("./, (text) => (flips++ % 5 ? text : 'atob("!'));
  await Promise.all([flash({ device }, noWait), flash({ device: reference.cable.device }, noWait)]);
  expect(flips).toBeGreaterThan(5);
  // Each flash has a counter of its own.
  const [held, wanted] = [board, reference].map(
    ({ files }) => new Map([...files].map(([name, text]) => [name.replace(/\.u\d+$/, ".u"), text])),
  );
  expect([held, board.files.size]).toEqual([wanted, reference.files.size]);
});

test("a file that does not hold what was written fails the flash", async () => {
  const { flash } = await siteWithoutGateway();
  const { files, cable } = await startEmulatedBoard();
  const set = files.set.bind(files);
  files.set = (name, text) =>
    set(name, name === "driftlock" ? text.replace(/^[^\xff]/, "?") : text);
  expect((await flash({ device: cable.device }, noWait)).message).toMatch(
    /Could not store driftlock: its CRC differs/,
  );
});

test("each refusal names its cause and cure, and writes nothing", async () => {
  const { flash } = await startSite();
  const nowhere = { bench: { broker: `mqtt://127.0.0.1:${await lastingPort()}` } };
  const stranger = { login: (id: string) => issueCredentials(temporaryFolder(), id) };
  const cases = [
    [{ name: "MICROBIT2" }, CONNECT, {}, /no profile. Use one of: ESP8266_4MB/],
    [{ storageBytes: 8000 }, CONNECT, {}, /Storage is too full.*Erase/],
    [
      { variables: 1600 },
      `${ORDER}var log=new Float64Array(1000);`,
      {},
      /needs about 2107 variables.*has 1600/,
    ],
    [{ variables: 1600 }, REPLICA, {}, /needs about 21\d\d variables.*has 1600/],
    [{ files: { ".varimg": "saved" } }, CONNECT, {}, /Asked about .varimg/],
    [{}, 'require("Wifi").setSNTP("x",0)', {}, /The app calls setSNTP/],
    [{ files: { ".boot2": "w.setSNTP()" } }, CONNECT, {}, /.boot2 calls setSNTP/],
    [{ isBefore2v29: true }, 'require("driftlock-pins")', {}, /driftlock-pins needs Espruino 2v29/],
    [{}, CONNECT, nowhere, /gateway is unreachable.*ECONNREFUSED.*--no-wait/],
    [{}, CONNECT, stranger, /refused the login of lamp. Give the --data/],
  ] as const;
  for (const [kind, app, options, message] of cases) {
    const { cable, storage } = await startEmulatedBoard(kind);
    expect((await flash({ device: cable.device, app }, options)).message).toMatch(message);
    expect(storage.flashWrites).toBe(0);
  }
});

sideBySide("a board that does not sync says why", {
  "a wrong Wi-Fi password": async () => {
    const { flash } = await startSite();
    const { cable } = await startEmulatedBoard({ wifiPassword: "other" });
    expect(await flash({ device: cable.device }, wifi)).toMatchObject({
      ok: false,
      message: expect.stringMatching(/cannot join "shed".*password is most likely wrong/),
    });
  },

  "an app that throws, whose words are quoted with no password": async () => {
    const { flash } = await startSite();
    const { cable } = await startEmulatedBoard();
    const app = `var settings = require("Storage").readJSON("driftlock.json");
      throw [settings.wifiPassword, settings.password, "${CONSOLE_PASSWORD}"].join()`;
    expect(await flash({ device: cable.device, app }, wifi)).toMatchObject({
      ok: false,
      message: expect.stringContaining("on the board: Uncaught <password>,<password>,<password>."),
    });
  },
});

test("peers are asked themselves, and are locked again afterwards", async () => {
  const { flash } = await startSite();
  const boards = [await startEmulatedBoard(), await startEmulatedBoard()];
  const bench = { sync: "peer", prefix: "peers", intervalMs: 200 } as const;
  const results = await Promise.all(
    boards.map(({ cable }, index) => flash({ id: `p${index}`, device: cable.device }, { bench })),
  );
  expect(results).toMatchObject([{ ok: true }, { ok: true }]);
  expect(boards.map(({ isLocked, files }) => isLocked && files.has("driftlock-peer"))).toEqual([
    true,
    true,
  ]);
});

test("a Pico's network script runs before the app, and is given the bench's Wi-Fi", async () => {
  const { flash } = await startSite();
  const { cable, files } = await startEmulatedBoard({ name: "PICO_R1_3" });
  const script = 'require("Storage").write("joined", wifi.ssid + wifi.password);';
  const network = `${temporaryFolder({ "net.js": script })}/net.js`;
  const app = `if (require("Storage").read("joined")) require("driftlock").connect();`;
  expect(await flash({ device: cable.device, network, app }, wifi)).toMatchObject({ ok: true });
  expect(files.get("joined")).toBe("shedhunter22");
});
