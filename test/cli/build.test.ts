import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadModule } from "../../toolchain/install/espruino-modules.js";
import { findProfile } from "../../toolchain/boards/profiles.js";
import { issueCredentials } from "../../gateway/data-folder/credentials.js";
import { pretendNetwork } from "../support/host-network.js";
import { startEmulatedBoard } from "../toolchain/flash/emulated-board.js";
import { runInProcess } from "./command.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../support/espruino.js";

const USUAL =
  "build app.js --board ESP32 --id lamp --broker mqtt://127.0.0.1 --out out.js --data data";

/** A later option overrides an earlier one. */
const run = (folder: string, options: string, env = {}) =>
  runInProcess(`${USUAL} ${options}`.trim().split(" "), folder, env);

async function build(folder: string, options = "", env = {}) {
  const { code, stdout, stderr } = await run(folder, options, env);
  expect(code, stderr).toBe(0);
  const [out, data] = ["out.js", "data"].map((name) => join(folder, name));
  return { script: readFileSync(out, "utf8"), out, data, stdout, stderr };
}

async function storedBy(script: string) {
  const { files, type } = await startEmulatedBoard();
  for (const line of script.trimEnd().split("\n")) type(line);
  return { module: files.get("driftlock"), settings: JSON.parse(files.get("driftlock.json")!) };
}

test("a board is given this machine's address in place of loopback, and is told so", async () => {
  pretendNetwork({ wlan0: "192.0.2.7/24" });
  const folder = temporaryFolder({ "app.js": "" });
  const { script, stderr } = await build(folder);
  expect((await storedBy(script)).settings.broker).toBe("mqtt://192.0.2.7:1883");
  expect(stderr).toContain(
    "Boards are given mqtt://192.0.2.7:1883, this machine's address on wlan0",
  );
  const linux = await build(folder, "--board LINUX");
  expect((await storedBy(linux.script)).settings.broker).toBe("mqtt://127.0.0.1:1883");
});

test("warns that a replica will not fit an ESP8266, and only there, and not of a lock", async () => {
  const folder = temporaryFolder({ "app.js": 'require("driftlock-group").join().replicate();' });
  expect((await build(folder)).stderr).not.toContain("variables");
  expect((await build(folder, "--board ESP8266_4MB")).stderr).toContain("ESP8266_4MB has 1600");
  const lock = temporaryFolder({ "app.js": 'require("driftlock-group").join().lock();' });
  expect((await build(lock, "--board ESP8266_4MB")).stderr).not.toContain("variables");
});

test("stores the module and the board's own login, in a private file", async () => {
  const { script, out, data, stdout } = await build(
    temporaryFolder({ "app.js": "", "out.js": "" }),
  );
  const { module, settings } = await storedBy(script);
  expect(module).toBe(loadModule("driftlock"));
  expect(settings).toMatchObject({
    id: "lamp",
    broker: "mqtt://127.0.0.1:1883",
    rating: findProfile("ESP32").rating,
    intervalMs: 16_000,
    ...issueCredentials(data, "lamp"),
  });
  expect(settings).not.toHaveProperty("ssid");
  expect(statSync(out).mode & 0o777).toBe(0o600);
  expect(stdout).toMatch(/^driftlock +[\d,]+ bytes of 11,000/m);
});

test("takes passwords from the environment, and never prints them", async () => {
  const env = { DRIFTLOCK_WIFI_PASSWORD: "wifi-secret", DRIFTLOCK_MQTT_PASSWORD: "mqtt-secret" };
  const options = "--ssid lab --username me --prefix a/b --interval 2s --stability-ppm 7";
  const result = await build(temporaryFolder({ "app.js": "" }), options, env);
  expect((await storedBy(result.script)).settings).toMatchObject({
    ssid: "lab",
    wifiPassword: "wifi-secret",
    username: "me",
    password: "mqtt-secret",
    prefix: "a/b",
    intervalMs: 2000,
    rating: { tolerancePpm: 150, stabilityPpm: 7 },
  });
  expect(result.stdout + result.stderr).not.toContain("secret");
  expect(readdirSync(result.data)).toEqual(["console-password.json"]);
});

test.each([
  ["--board esp8266", 'Did you mean "ESP8266_4MB"?'],
  ["--broker 127.0.0.1:1883", "mqtt://HOST:PORT"],
  ["--broker mqtt://127.0.0.1/topic", "mqtt://HOST:PORT"],
  ["--broker mqtt://gateway.local", "cannot find gateway.local"],
  ["--broker mqtts://127.0.0.1", "TLS"],
  ["--broker mqtt://me:pw@127.0.0.1", "DRIFTLOCK_MQTT_PASSWORD"],
  ["--broker mqtt://[::1]", "IPv4"],
  ["--out app.js/out.js", "no folder"],
  ["--board LINUX --ssid lab", "no Wi-Fi"],
  [`--ssid ${"é".repeat(17)}`, "32 bytes"],
  ["--interval 16", "not a duration"],
  ["--interval 0s", "100ms to 10min"],
  ["--tolerance-ppm x", "above 0"],
  ["--out app.js", "overwrite the app"],
  ["--out gone/out.js", "no folder"],
])("refuses %s before it writes anything", async (options, cause) => {
  const folder = temporaryFolder({ "app.js": "" });
  expect(await run(folder, options)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(cause),
  });
  expect(["out.js", "data"].filter((name) => existsSync(join(folder, name)))).toEqual([]);
});

test("a zone that a board cannot hold is refused", async () => {
  const { code, stderr } = await run(
    temporaryFolder({ "app.js": "" }),
    "--timezone Africa/Casablanca",
  );
  expect([code, stderr]).toEqual([
    2,
    expect.stringContaining("cannot represent Africa/Casablanca"),
  ]);
});

describeOnEspruino("the built script", () => {
  test("sets the zone before the app starts", async () => {
    const folder = temporaryFolder({ "app.js": "print(new Date(2026, 0, 1).toISOString());" });
    const { script } = await build(folder, "--board LINUX --timezone Australia/Adelaide");
    expect(await runEspruino(script)).toEqual(["2025-12-31T13:30:00.000Z"]);
  });

  test.each([false, true])("loads driftlock and runs the app (pasted: %s)", async (paste) => {
    const app = `show(typeof require("driftlock").connect);
      function show(text) { if (text) print(text); else print("none"); }`;
    const { script } = await build(temporaryFolder({ "app.js": app }), "--board LINUX");
    const lines = await runEspruino(script, { paste });
    expect(lines.filter((line) => !/echo\(0\)|LoopbackA|USB/.test(line))).toEqual(["function"]);
  });
});

test("refuses an ESP's app that would have SNTP step its clock", async () => {
  const folder = temporaryFolder({ "app.js": 'require("Wifi").setSNTP("hub", "0");' });
  expect(await run(folder, "")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("setSNTP"),
  });
});

test.each([USUAL, "flash app.js --device /dev/null --broker mqtt://127.0.0.1 --data data"])(
  "no board is given the gateway's login: %s",
  async (line) => {
    const folder = temporaryFolder({ "app.js": 'require("driftlock").connect();' });
    const { code, stderr } = await runInProcess(
      `${line} --id driftlock-gateway`.split(" "),
      folder,
    );
    expect([code, stderr]).toEqual([2, expect.stringContaining("is the gateway's login")]);
    expect(existsSync(join(folder, "data"))).toBe(false);
  },
);
