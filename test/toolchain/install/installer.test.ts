import { expect, test } from "vitest";
import { installerScript } from "../../../toolchain/install/installer.js";
import { loadModule } from "../../../toolchain/install/espruino-modules.js";
import { findProfile } from "../../../toolchain/boards/profiles.js";
import { SETTINGS_FILE, settingsFile } from "../../../toolchain/install/settings.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../support/espruino.js";

const SETTINGS = {
  id: "lamp",
  broker: "mqtt://127.0.0.1:1883",
  prefix: "driftlock",
  rating: findProfile("LINUX").rating,
  intervalMs: 16_000,
  packetBytesMax: 2048,
  config: {},
};

const moduleOf = (answer: number) => ({
  name: "m",
  text: `/*${"\\'\"".repeat(700)}*/exports.answer=${answer}`,
});

test("ASCII settings are plain JSON", () => {
  expect(JSON.parse(settingsFile(SETTINGS))).toEqual({ format: 1, ...SETTINGS });
});

test("no pasted line of the installer is too long for an ESP8266", () => {
  const guarding = { password: "x".repeat(20), closesAccessPoint: true };
  const script = installerScript(
    [{ name: "driftlock", text: loadModule("driftlock") }],
    "",
    guarding,
  );
  expect(Math.max(...script.split("\n").map((line) => line.length))).toBeLessThan(700);
});

describeOnEspruino("the installer", () => {
  const REPORT = 'print(require("m").answer,writes);';
  const COUNT_WRITES = `var writes=0;(function(s,write){s.write=function(n,t,at,size){if(n=="m"&&!at)writes++;return write(n,t,at,size)}})(require("Storage"),require("Storage").write);\n`;

  test.each([false, true])("writes only what changed (pasted: %s)", async (paste) => {
    const options = { folder: temporaryFolder(), paste };
    const install = async (answer: number) =>
      (await runEspruino(COUNT_WRITES + installerScript([moduleOf(answer)], REPORT), options)).at(
        -1,
      );
    expect(await install(1)).toBe("1 1");
    expect(await install(1)).toBe("1 0");
    expect(await install(2)).toBe("2 1");
  });

  test("mends a file that an interrupted run left", async () => {
    const options = { folder: temporaryFolder() };
    const script = COUNT_WRITES + installerScript([moduleOf(1)], REPORT);
    await runEspruino(script.slice(0, script.lastIndexOf("if(driftlockStale)")), options);
    expect((await runEspruino(script, options)).at(-1)).toBe("1 1");
  });

  test("leaves no variable behind but the built-ins that driftlock uses too", async () => {
    const app =
      'E.CRC32(require("Storage").list().join().substr(0));print(Object.keys(global).sort().join(),process.memory().usage);';
    const [bare, installed] = await Promise.all(
      [[], [moduleOf(1)]].map((files) => runEspruino(installerScript(files, app), { paste: true })),
    );
    expect(installed.at(-1)).toMatch(/ \d+$/);
    expect(installed.at(-1)).toBe(bare.at(-1));
  });

  test("settings arrive as UTF-8 bytes", async () => {
    const texts = ["Café ☕", 'pä"ß\\u00e9\n😀', "\x7f\x01"];
    const config = { [texts[0]]: texts[2] };
    const text = settingsFile({ ...SETTINGS, ssid: texts[0], wifiPassword: texts[1], config });
    const app = `var s=require("Storage").readJSON("${SETTINGS_FILE}");
      [s.ssid,s.wifiPassword,s.config[s.ssid]].forEach(function(x){print(x.length,btoa(x))});`;
    expect(text).toMatch(/^[ -~]*\n[ -~]*$/);
    expect(await runEspruino(installerScript([{ name: SETTINGS_FILE, text }], app))).toEqual(
      texts.map((each) => `${Buffer.byteLength(each)} ${Buffer.from(each).toString("base64")}`),
    );
  });
});
