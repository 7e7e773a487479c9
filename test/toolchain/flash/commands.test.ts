import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { CLI, runInProcess } from "../../cli/command.js";
import { eventually } from "../../support/scratch.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { temporaryFolder } from "../../support/espruino.js";
import { startEmulatedBoard } from "./emulated-board.js";
import { CONNECT, startSite } from "./rig.js";

beforeEach(withoutThreads);

test("init's files run under sim, build and flash, and are never overwritten", async () => {
  const { folder, broker } = await startSite();
  const { cable } = await startEmulatedBoard();
  const bench = join(folder, "bench.yaml");
  await runInProcess(["init"], folder);
  const edited = readFileSync(bench, "utf8")
    .replace(/# broker: \S+/, `broker: ${broker}`)
    .replace("/dev/ttyUSB0", cable.device);
  writeFileSync(bench, edited);
  const build = `build app.js --board ESP32 --id a --broker ${broker} --out a.js --data data`;
  const commands = ["init", "sim scenario.yaml", build, "flash bench.yaml --data data"];
  const runs = [];
  for (const line of commands) runs.push(await runInProcess(line.split(" "), folder));
  expect(runs, runs.at(-1)?.stderr).toMatchObject(Array(4).fill({ code: 0 }));
  expect(runs[0].stdout).toContain("Kept bench.yaml");
  expect(readFileSync(bench, "utf8")).toBe(edited);
});

test("one board's failure exits 1, and does not stop the others", async () => {
  const { folder, broker } = await startSite();
  const good = await startEmulatedBoard();
  const foreign = await startEmulatedBoard({ files: { ".bootcde": "var mine" } });
  const devices = {
    good: good.cable.device,
    foreign: foreign.cable.device,
    absent: "./ttyNone",
    away: `tcp://127.0.0.1:${await lastingPort()}`,
  };
  const nodes = Object.entries(devices).map(([id, device]) => ({ id, device }));
  writeFileSync(join(folder, "bench.json"), JSON.stringify({ broker, nodes }));
  const { code, stdout, stderr } = await runInProcess(
    ["flash", "bench.json", "--data", "data"],
    folder,
  );
  expect(code).toBe(1);
  expect(stdout).toMatch(/^good \(ESP32\): synced.*\n$/);
  expect(stderr.trimEnd().split("\n")).toEqual(
    [
      /^Boards are given mqtt:.*, this machine's address on eth0/,
      /^error: foreign: .*not driftlock's.*--replace-boot/,
      /^error: absent: There is no port.*driftlock ports/,
      /^error: away: Cannot connect.*ECONNREFUSED/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(foreign.files.get(".bootcde")).toBe("var mine");
});

test("a port that the user may not open names the group to join", () => {
  const path = join(temporaryFolder({ tty: "" }), "tty");
  chmodSync(path, 0);
  // Root may open anything, so the child gives that up once it has loaded its code.
  const script = `const { openLink, loadSerialPort } = await import(process.argv[1]);
    await loadSerialPort();
    if (process.getuid() === 0) process.setuid("nobody");
    await openLink(process.argv[2]).catch((error) => console.log(error.message));`;
  const link = join(CLI, "../../toolchain/flash/console/link.js");
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script, link, path]);
  expect(String(printed)).toMatch(/^No permission to open .*dialout/);
});

test("on a terminal it asks for the password unseen and about boot code, and shows progress", async () => {
  const { folder, broker } = await startSite();
  const board = await startEmulatedBoard({
    files: { ".bootcde": "var mine" },
    wifiPassword: "hunter22",
  });
  writeFileSync(join(folder, "app.js"), CONNECT);
  const flags = `--device ${board.cable.device} --id a --broker ${broker} --ssid shed --data data`;
  // A process of its own needs its own stand-in for this machine's network.
  const network = `require("os").networkInterfaces = () => ({ eth0: [{ family: "IPv4", address: "127.0.0.1", cidr: null }] });`;
  writeFileSync(join(folder, "network.cjs"), network);
  const command = `"${process.execPath}" -r ./network.cjs "${CLI}" flash app.js ${flags}`;
  writeFileSync(join(folder, "run.sh"), command);
  const env = { ...process.env, DRIFTLOCK_WIFI_PASSWORD: undefined };
  const terminal = spawn("socat", ["-", "EXEC:sh run.sh,pty,stderr,setsid,ctty"], {
    cwd: folder,
    env,
  });
  onTestFinished(() => void terminal.kill("SIGKILL"));
  let screen = "";
  terminal.stdout.on("data", (text) => (screen += text));
  await eventually(() => expect(screen).toContain('Wi-Fi password for "shed"'));
  terminal.stdin.write("hunter22\r");
  await eventually(() => expect(screen).toContain("Erase it? [y/N]"));
  terminal.stdin.write("y\r");
  await once(terminal, "close");
  expect(screen).toMatch(/waiting for sync[\s\S]*a \(ESP32\): synced/);
  expect(screen).not.toContain("hunter22");
});

test.each([
  ["bench.yaml --only lamb", 'Did you mean "lamp"?'],
  ["bench.yaml --id x", "--id is for one app"],
  ["bench.yaml", 'Set DRIFTLOCK_WIFI_PASSWORD for "shed"'],
  [
    "a.lua --board NODEMCU_LUA --device ./none --id x --broker mqtt://hub --neighbours y --data data",
    "need sync to be peer",
  ],
  ["app.js --id x", "give --device and --id"],
])("flash %s is bad input", async (line, message) => {
  const bench =
    "broker: mqtt://127.0.0.1:1\nwifi: { ssid: shed }\nnodes: [{ id: lamp, device: ./none }]";
  const run = await runInProcess(
    ["flash", ...line.split(" ")],
    temporaryFolder({ "bench.yaml": bench }),
    { DRIFTLOCK_WIFI_PASSWORD: undefined },
  );
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
