/** The built `driftlock` command, as a user runs it: a gateway on loopback, and builds for it. */
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { connectAsync, type MqttClient } from "mqtt";
import { packagePath } from "../../toolchain/package-path.js";
import { issueCredentials } from "../../gateway/data-folder/credentials.js";
import { lastingPort } from "./lasting-port.js";
import { type Rig, waitUntil } from "./rig.js";

const COMMAND = packagePath("dist/cli/main.js");
const LOOPBACK = "127.0.0.1";

export class Site {
  readonly dataDir: string;
  private gateway: ChildProcess | undefined;
  private mqttPort = 0;
  private dashboardUrl = "";

  constructor(private readonly rig: Rig) {
    this.dataDir = rig.makeFolder();
    rig.defer(() => this.killGateway());
  }

  /** A later start keeps the MQTT port and the data folder. */
  async startGateway(): Promise<void> {
    this.mqttPort ||= await lastingPort();
    const ports = ["--host", LOOPBACK, "--port", `${this.mqttPort}`, "--http", "0"];
    const gateway = spawn(process.execPath, [COMMAND, "gateway", ...ports, "--data", this.dataDir]);
    this.gateway = gateway;
    let output = "";
    for (const stream of [gateway.stdout, gateway.stderr]) {
      stream.on("data", (text) => (output += text));
    }
    const address = (): string | undefined => /Dashboard: (\S+)\n/.exec(output)?.[1];
    const describe = (): string => `The gateway did not start: ${output}`;
    await waitUntil(() => address() !== undefined || gateway.exitCode !== null, describe);
    const found = address();
    if (!found) throw new Error(describe());
    this.dashboardUrl = found;
  }

  async killGateway(): Promise<void> {
    if (this.gateway?.kill("SIGKILL")) await once(this.gateway, "close");
  }

  get port(): number {
    return this.mqttPort;
  }

  get pid(): number {
    if (this.gateway?.pid === undefined) throw new Error("The gateway is not running");
    return this.gateway.pid;
  }

  get url(): string {
    return this.dashboardUrl;
  }

  /** A client of the gateway's broker, with a login of its own. */
  async login(id: string): Promise<MqttClient> {
    const options = { ...issueCredentials(this.dataDir, id), reconnectPeriod: 0 };
    const client = await connectAsync(`mqtt://${LOOPBACK}:${this.mqttPort}`, options);
    this.rig.defer(() => client.end(true));
    return client;
  }

  /** `fetch` would do, but it is slower, and some callers time the round trip. */
  async ask<Answer>(path: string): Promise<Answer> {
    const [response] = await once(get(new URL(path, this.dashboardUrl)), "response");
    return (await json(response)) as Answer;
  }

  /** The script that `driftlock build` writes for a file of benchmarks/apps. */
  async build(app: string, id: string, interval?: string): Promise<string> {
    const out = join(this.rig.makeFolder(), "script.js");
    await promisify(execFile)(process.execPath, [
      ...[COMMAND, "build", packagePath("benchmarks/apps", app), "--board", "LINUX", "--id", id],
      ...["--broker", `mqtt://${LOOPBACK}:${this.mqttPort}`, "--data", this.dataDir, "--out", out],
      ...(interval === undefined ? [] : ["--interval", interval]),
    ]);
    return readFileSync(out, "utf8");
  }
}
