/** Debian's Mosquitto on loopback, set up with nothing but the output of `credentials --mosquitto`. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chmodSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connectAsync, type IClientOptions } from "mqtt";
import { expect, onTestFinished, vi } from "vitest";
import { type ClientSettings, connect } from "../../firmware/host/node.js";
import { issueCredentials } from "../../gateway/credentials.js";
import type { OutsideOptions } from "../../gateway/outside/link.js";
import { CLI, closedPort, driftlock } from "../flash/rig.js";
import { startBench } from "../gateway/bench.js";
import { closed } from "../host/site.js";
import { temporaryFolder } from "../support/espruino.js";

export const soon = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000 });

interface Layout {
  device?: string;
  /** Gives more settings, with their files in that folder. */
  addSettings?: (folder: string) => string;
}

export async function startMosquitto({ device = "/dev/none", addSettings }: Layout = {}) {
  const url = `mqtt://127.0.0.1:${await closedPort()}`;
  const folder = temporaryFolder({ "app.js": 'var clock = require("driftlock").connect();' });
  const dataDir = join(folder, "data");
  const nodes = [{ id: "lamp", device, app: "app.js" }];
  writeFileSync(join(folder, "bench.yaml"), JSON.stringify({ broker: url, nodes }));
  const confDir = temporaryFolder();
  const words = ["credentials", "--mosquitto", "bench.yaml", "door", "--out", confDir];
  expect(await driftlock([...words, "--data", dataDir], folder)).toMatchObject({ code: 0 });
  const confPath = join(confDir, "driftlock.conf");
  if (addSettings) appendFileSync(confPath, addSettings(confDir));
  // In place of chgrp: started by root, Mosquitto reads them as its own user.
  for (const name of [".", ...readdirSync(confDir)]) chmodSync(join(confDir, name), 0o755);

  let broker: ChildProcess;
  async function start() {
    broker = spawn("/usr/sbin/mosquitto", ["-c", confPath]);
    let output = "";
    broker.stderr!.on("data", (text) => (output += text));
    await soon(() => expect(output).toMatch(/mosquitto version .* running/));
  }
  async function kill() {
    broker.kill("SIGKILL");
    await once(broker, "close");
  }
  onTestFinished(() => void broker.kill("SIGKILL"));
  await start();

  const gatewayLogin = issueCredentials(dataDir, "driftlock-gateway");
  const startGateway = (outside: Partial<OutsideOptions> = {}, gatewayDir = dataDir) =>
    startBench({
      dataDir: gatewayDir,
      outside: { url, ...gatewayLogin, leaseMs: 1000, ...outside },
    });

  async function login(name: string, options: IClientOptions = {}) {
    const credentials = issueCredentials(dataDir, name);
    const client = await connectAsync(url, { ...credentials, reconnectPeriod: 0, ...options });
    onTestFinished(() => void client.end(true));
    const inbox: string[] = [];
    client.on("message", (topic, payload) => inbox.push(`${topic} ${payload}`));
    return { client, inbox };
  }

  function startNode(id: string, settings?: Partial<ClientSettings>) {
    const credentials = issueCredentials(dataDir, id);
    const clock = connect({ id, broker: url, dataDir, ...credentials, ...settings });
    onTestFinished(() => closed(clock));
    return clock;
  }
  return { url, folder, dataDir, gatewayLogin, start, kill, startGateway, login, startNode };
}

export function spawnGateway(words: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [CLI, "gateway", "--http", "0", ...words], {
    env: { ...process.env, ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const gateway = {
    child,
    stdout: "",
    stderr: "",
    exited: once(child, "close").then(([code]) => code as number | null),
    ready: () => soon(() => expect(gateway.stdout).toContain("Dashboard: ")),
  };
  child.stdout.on("data", (text) => (gateway.stdout += text));
  child.stderr.on("data", (text) => (gateway.stderr += text));
  return gateway;
}
