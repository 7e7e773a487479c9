/** Debian's Mosquitto on loopback, set up with nothing but the files of `credentials --mosquitto`. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chmodSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connectAsync, type IClientOptions } from "mqtt";
import { expect, onTestFinished } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { type ClientSettings, connect } from "../../../firmware/client/node.js";
import { issueCredentials, operatorCredentials } from "../../../gateway/data-folder/credentials.js";
import type { OutsideOptions } from "../../../gateway/outside/link.js";
import { mosquittoFiles } from "../../../gateway/outside/mosquitto.js";
import { CLI, spawnCommand } from "../../cli/command.js";
import { startRig } from "../rig.js";
import { eventually, scratchFolder } from "../../support/scratch.js";
import { stopHostClocks } from "../stand-ins.js";
import { closed } from "../../firmware/client/site.js";

const LOOPBACK_WORDS = ["--host", "127.0.0.1", "--http", "0"];

/** For a test that cannot bear a message dropped while a busy machine lets the claim lapse. */
export const LASTING_CLAIM = { leaseMs: 4000 };

interface Layout {
  device?: string;
  /** The command writes the files, where otherwise its function does. */
  runsCommand?: boolean;
  /** The rules of one more user, who is none of ours. */
  stranger?: string;
  /** Gives more settings, with their files in that folder. */
  addSettings?: (folder: string) => string;
}

export async function startMosquitto({
  device = "/dev/none",
  runsCommand,
  stranger,
  addSettings,
}: Layout = {}) {
  const port = await lastingPort();
  const url = `mqtt://127.0.0.1:${port}`;
  const [folder, confDir] = [scratchFolder(), scratchFolder()];
  const dataDir = join(folder, "data");
  const nodes = [{ id: "lamp", device, app: "app.js" }];
  const app = `var clock = require("driftlock").connect();
    clock.subscribe("app/say", function (text) { console.log(text); });`;
  writeFileSync(join(folder, "app.js"), app);
  writeFileSync(join(folder, "bench.yaml"), JSON.stringify({ broker: url, nodes }));
  const gatewayLogin = issueCredentials(dataDir, "driftlock-gateway");
  if (runsCommand) {
    const words = ["credentials", "--mosquitto", "bench.yaml", "door", "--out", confDir];
    expect(await spawnCommand([...words, "--data", dataDir], folder)).toMatchObject({ code: 0 });
  } else {
    const clients = ["lamp", "door"].map((id) => issueCredentials(dataDir, id));
    const operator = operatorCredentials(dataDir, "driftlock")!;
    const site = { prefix: "driftlock", gateway: gatewayLogin, operator, clients, folder: confDir };
    for (const { path, text } of mosquittoFiles({
      ...site,
      listener: `${port} 127.0.0.1`,
      appTopics: "any",
    })) {
      writeFileSync(path, text);
    }
  }
  const confPath = join(confDir, "driftlock.conf");
  if (stranger !== undefined) {
    const { password } = issueCredentials(dataDir, "stranger");
    const passwordsPath = join(confDir, "driftlock.passwords");
    execFileSync("mosquitto_passwd", ["-b", passwordsPath, "stranger", password]);
    appendFileSync(join(confDir, "driftlock.acl"), `user stranger\n${stranger}\n`);
  }
  if (addSettings) appendFileSync(confPath, addSettings(confDir));
  // In place of chgrp: started by root, Mosquitto reads them as its own user.
  for (const name of [".", ...readdirSync(confDir)]) chmodSync(join(confDir, name), 0o755);

  let broker: ChildProcess;
  async function start() {
    broker = spawn("/usr/sbin/mosquitto", ["-c", confPath]);
    let output = "";
    broker.stderr!.on("data", (text) => (output += text));
    await eventually(() => expect(output).toMatch(/mosquitto version .* running/));
  }
  async function kill(signal: NodeJS.Signals = "SIGKILL") {
    broker.kill(signal);
    await once(broker, "close");
  }
  onTestFinished(() => void broker.kill("SIGKILL"));
  await start();

  const startGateway = (outside: Partial<OutsideOptions> = {}, gatewayDir = dataDir) =>
    startRig({
      dataDir: gatewayDir,
      outside: { urls: [url], ...gatewayLogin, leaseMs: 1000, ...outside },
    });

  async function login(name: string, options: IClientOptions = {}) {
    const credentials = issueCredentials(dataDir, name);
    const client = await connectAsync(url, { ...credentials, reconnectPeriod: 0, ...options });
    onTestFinished(() => void client.end(true));
    // A reset is one way of being closed.
    client.on("error", () => {});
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

/**
 * The same, for a test with no board. Time passes only while a gateway starts, and then only as fast
 * as the broker answers. So a claim never lapses, however slow the machine is.
 */
export async function startSteadyMosquitto(layout?: Layout) {
  const site = await startMosquitto(layout);
  const clocks = stopHostClocks();
  const { client } = await site.login("door", { keepalive: 0 });
  let startingCount = 0;
  let passing: Promise<void> | undefined;
  async function passTime() {
    while (startingCount > 0) {
      await clocks.run(100);
      await Promise.all([client.publishAsync("beat", "", { qos: 1 }), sleep(10)]);
    }
    passing = undefined;
  }
  const startGateway: typeof site.startGateway = async (...values) => {
    startingCount += 1;
    passing ??= passTime();
    try {
      return await site.startGateway(...values);
    } finally {
      if (--startingCount === 0) await passing;
    }
  };
  return { ...site, clocks, startGateway };
}

export function spawnGateway(words: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [CLI, "gateway", ...LOOPBACK_WORDS, ...words], {
    env: { ...process.env, ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const gateway = {
    child,
    stdout: "",
    stderr: "",
    exited: once(child, "close").then(([code]) => code as number | null),
    ready: () => eventually(() => expect(gateway.stdout).toContain("Dashboard: ")),
  };
  child.stdout.on("data", (text) => (gateway.stdout += text));
  child.stderr.on("data", (text) => (gateway.stderr += text));
  return gateway;
}
