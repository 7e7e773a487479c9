import { readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { DelayLine } from "../../sim/live/delay-line.js";
import { demoScenario } from "../../sim/live/demo-scenario.js";
import { LiveBackend } from "../../sim/live/live-backend.js";
import { Random } from "../../sim/physics/random.js";
import { worstCase } from "../../sim/physics/rate.js";
import { resolveScenario } from "../../sim/scenario/resolve.js";
import { PATIENTLY, runDemo, scratchFolder } from "../web/dashboard/demo-process.js";
import { runInProcess } from "./command.js";
import { listen } from "./listen.js";

const getJson = async (url: string) => (await fetch(url)).json();

function writeApp(code: string) {
  const path = join(scratchFolder(), "app.js");
  writeFileSync(path, code);
  return path;
}

describe("driftlock demo", () => {
  test("syncs its boards on free ports, and leaves nothing behind at Ctrl-C", async () => {
    const [mqttPort, httpPort] = [String(await listen()), String(await listen())];
    const demo = runDemo("--boards", "8", "--port", mqttPort, "--http", httpPort);
    const url = await demo.url();
    const measured = expect.objectContaining({
      status: "synced",
      errorMs: expect.any(Number),
      auditFailures: 0,
    });
    await expect.poll(() => getJson(`${url}api/nodes`), PATIENTLY).toEqual(Array(8).fill(measured));
    expect(readdirSync(demo.temporaryDir)).toHaveLength(1);

    const advice = /driftlock (update app\.js .*)/.exec(demo.output.stderr)![1].split(" ");
    const folder = dirname(writeApp('require("driftlock").connect(); console.log("mine");'));
    expect(await runInProcess([...advice, "--trial", "1s"], folder)).toMatchObject({ code: 0 });
    expect(demo.output.stderr).toContain("tcxo-wired: mine");

    expect(await demo.interrupt()).toBe(0);
    expect(readdirSync(demo.temporaryDir)).toEqual([]);
    expect(demo.output.stdout).toBe(`Dashboard: ${url}\n`);
    expect(demo.output.stderr).toContain(`Port ${mqttPort} is in use`);
    expect(demo.output.stderr).toContain(`Port ${httpPort} is in use`);
    expect(demo.output.stderr).not.toContain("Uncaught");
  });

  test("runs an app through a deep sleep, under a prefix, and keeps a given folder", async () => {
    const app = writeApp(`
      var clock = require("driftlock").connect();
      clock.on("sync", function () {
        console.log("awake");
        clock.close({ sleepMs: 50 }, function () { require("ESP8266").deepSleep(50000); });
      });`);
    const dataDir = scratchFolder();
    const demo = runDemo("--boards", "1", "--app", app, "--prefix", "a/b", "--data", dataDir);
    expect(await getJson(`${await demo.url()}api/status`)).toMatchObject({ prefix: "a/b" });
    await expect
      .poll(() => demo.output.stderr, PATIENTLY)
      .toMatch(/(crystal-power-save: awake\n){2}/);
    expect(await demo.interrupt()).toBe(0);
    expect(readdirSync(dataDir)).toContain("secret.json");
  });

  test.each(["0", "501"])("refuses %s boards", async (count) => {
    expect(await runInProcess(["demo", "--boards", count], ".")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("from 1 to 500"),
    });
  });

  test("refuses an app that is not there, and leaves nothing behind", async () => {
    const TMPDIR = scratchFolder();
    const { code, stderr } = await runInProcess(["demo", "--app", "missing.js"], ".", { TMPDIR });
    expect(stderr).toMatch(/^error: (?!nodes).*missing\.js/);
    expect([code, readdirSync(TMPDIR)]).toEqual([2, []]);
  });

  test("every board's rating covers its oscillator", async () => {
    const { nodes, durationMs } = await demoScenario({ boardCount: 6, intervalMs: 2000 });
    expect(nodes).toHaveLength(6);
    for (const { id, oscillator, rating } of nodes) {
      const worst = worstCase(oscillator.rate, durationMs);
      expect(worst.tolerancePpm, id).toBeLessThanOrEqual(rating.tolerancePpm);
      expect(worst.stabilityPpm, id).toBeLessThanOrEqual(rating.stabilityPpm);
    }
  });
});

describe("the real-time back end", () => {
  async function backendFor(port: number, node = {}) {
    const { nodes } = await resolveScenario({ duration: "1h", nodes: [{ id: "lamp", ...node }] });
    const broker = { host: "127.0.0.1", port };
    const backend = new LiveBackend({ hardware: nodes[0], random: Random.fromSeed(1), broker });
    onTestFinished(() => backend.close());
    return backend;
  }

  test("an alarm on a slow oscillator does not ring early", async () => {
    const backend = await backendFor(0, { oscillator: { offsetPpm: -400_000 } });
    const dueRawMs = backend.rawMs() + 20;
    await new Promise<void>((resolve) => backend.setAlarm(dueRawMs, resolve));
    expect(backend.rawMs()).toBeGreaterThanOrEqual(dueRawMs);
  });

  test("a slow segment holds up the quick ones behind it", async () => {
    let trueMs = 0;
    const delaysMs = [1, 5, 2];
    const line = new DelayLine(
      () => trueMs,
      () => delaysMs.shift(),
    );
    const arrived: string[] = [];
    for (const name of ["first", "slow", "quick"]) line.send(() => arrived.push(name));
    trueMs = 4;
    await expect.poll(() => arrived, PATIENTLY).toEqual(["first"]);
    trueMs = 5;
    await expect.poll(() => arrived, PATIENTLY).toEqual(["first", "slow", "quick"]);
  });

  test("every byte crosses the link unchanged, and the close comes last", async () => {
    const port = await listen((socket) => socket.once("data", (bytes) => socket.end(bytes)));
    const backend = await backendFor(port);
    const sent = String.fromCharCode(...Array(256).keys());
    const received = await new Promise((resolve) => {
      let bytes = "";
      const connection = backend.connect("127.0.0.1", port, {
        opened: () => connection.write(sent),
        received: (more) => (bytes += more),
        closed: () => resolve(bytes),
      });
    });
    expect(received).toBe(sent);
  });

  test("a board reaches nothing but its broker", async () => {
    const backend = await backendFor(await listen());
    const otherPort = await listen();
    const outcome = await new Promise((resolve) =>
      backend.connect("127.0.0.1", otherPort, { opened: () => resolve("opened"), closed: resolve }),
    );
    expect(outcome).toContain("only its broker");
  });
});
