import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { crc32 } from "node:zlib";
import { Command } from "commander";
import { afterEach, expect, test, vi } from "vitest";
import { defineBuild } from "../../cli/build.js";
import { loadModule } from "../../firmware/toolchain/modules.js";
import { findProfile } from "../../firmware/toolchain/profiles.js";
import { issueCredentials } from "../../gateway/credentials.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../support/espruino.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** A later option overrides an earlier one. */
async function build(folder: string, ...options: string[]) {
  const printed = vi.spyOn(console, "log").mockReturnValue();
  const noted = vi.spyOn(console, "error").mockReturnValue();
  const program = new Command().exitOverride().configureOutput({ writeErr() {} });
  defineBuild(program.command("build"));
  const [app, out, data] = ["app.js", "out.js", "data"].map((name) => join(folder, name));
  const usual = ["--board", "ESP32", "--id", "lamp", "--broker", "mqtt://127.0.0.1"];
  await program.parseAsync(["build", app, ...usual, "--out", out, "--data", data, ...options], {
    from: "user",
  });
  const script = readFileSync(out, "utf8");
  return { script, out, data, printed: printed.mock.calls.join(), noted: noted.mock.calls.join() };
}

function storedBy(script: string) {
  const files: Record<string, string> = {};
  const storage = {
    read: (name: string) => files[name],
    write(name: string, text: string, offset: number) {
      files[name] = (files[name] ?? "").slice(0, offset) + text;
    },
  };
  runInNewContext(script, { require: () => storage, E: { CRC32: crc32 }, echo() {} });
  return { module: files.driftlock, settings: JSON.parse(files["driftlock.json"]) };
}

test("warns that a group will not fit an ESP8266, and only there", async () => {
  const folder = temporaryFolder({ "app.js": 'require("driftlock-group");' });
  expect((await build(folder)).noted).not.toContain("variables");
  expect((await build(folder, "--board", "ESP8266_4MB")).noted).toContain("ESP8266_4MB has 1600");
});

test("stores the module and the board's own login, in a private file", async () => {
  const { script, out, data, printed } = await build(
    temporaryFolder({ "app.js": "", "out.js": "" }),
  );
  const { module, settings } = storedBy(script);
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
  expect(printed).toMatch(/^driftlock +[\d,]+ bytes of 8,000/);
});

test("takes passwords from the environment, and never prints them", async () => {
  vi.stubEnv("DRIFTLOCK_WIFI_PASSWORD", "wifi-secret");
  vi.stubEnv("DRIFTLOCK_MQTT_PASSWORD", "mqtt-secret");
  const options = "--ssid lab --username me --prefix a/b --interval 2s --stability-ppm 7";
  const result = await build(temporaryFolder({ "app.js": "" }), ...options.split(" "));
  expect(storedBy(result.script).settings).toMatchObject({
    ssid: "lab",
    wifiPassword: "wifi-secret",
    username: "me",
    password: "mqtt-secret",
    prefix: "a/b",
    intervalMs: 2000,
    rating: { tolerancePpm: 150, stabilityPpm: 7 },
  });
  expect(result.printed + result.noted).not.toContain("secret");
  expect(result.noted).toContain("A board cannot reach mqtt://127.0.0.1:1883");
  expect(existsSync(result.data)).toBe(false);
});

test.each([
  ["--board esp8266", 'Did you mean "ESP8266_4MB"?'],
  ["--broker 127.0.0.1:1883", "mqtt://HOST:PORT"],
  ["--broker mqtt://127.0.0.1/topic", "mqtt://HOST:PORT"],
  ["--broker mqtts://127.0.0.1", "TLS"],
  ["--broker mqtt://me:pw@127.0.0.1", "DRIFTLOCK_MQTT_PASSWORD"],
  ["--board LINUX --ssid lab", "no Wi-Fi"],
  [`--ssid ${"é".repeat(17)}`, "32 bytes"],
  ["--interval 16", "not a duration"],
  ["--interval 0s", "100ms to 10min"],
  ["--tolerance-ppm x", "above 0"],
  ["--out FOLDER/app.js", "overwrite the app"],
  ["--out FOLDER/gone/out.js", "no folder"],
])("refuses %s before it writes anything", async (options, cause) => {
  const folder = temporaryFolder({ "app.js": "" });
  const words = options.split(" ").map((word) => word.replace("FOLDER", folder));
  await expect(build(folder, ...words)).rejects.toThrow(cause);
  expect(["out.js", "data"].filter((name) => existsSync(join(folder, name)))).toEqual([]);
});

describeOnEspruino("the built script", () => {
  test.each([false, true])("loads driftlock and runs the app (pasted: %s)", async (paste) => {
    const app = `show(typeof require("driftlock").connect);
      function show(text) { if (text) print(text); else print("none"); }`;
    const { script } = await build(temporaryFolder({ "app.js": app }), "--board", "LINUX");
    const lines = await runEspruino(script, { paste });
    expect(lines.filter((line) => !/echo\(0\)|LoopbackA|USB/.test(line))).toEqual(["function"]);
  });
});
